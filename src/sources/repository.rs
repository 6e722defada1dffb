//! The folders that `check` may read on a repository's word. A file in it can name any path, or be a link to one.

use std::path::{Path, PathBuf};

use super::files::{self, Entry};

pub struct Repository {
    /// Real paths.
    roots: Vec<PathBuf>,
    working: PathBuf,
}

impl Repository {
    /// The Git work tree of each path that the user gave, or without one the path itself.
    pub fn around<'p>(paths: impl IntoIterator<Item = &'p Path>) -> Self {
        let root = |path: PathBuf| path.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&path).to_owned();
        let mut roots = Vec::from_iter(paths.into_iter().filter_map(|path| path.canonicalize().ok()).map(root));
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        Self { roots, working: Path::new(".").canonicalize().unwrap_or_default() }
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    pub fn holds(&self, real_path: &Path) -> bool {
        self.roots.iter().any(|root| real_path.starts_with(root))
    }

    pub fn entry(&self, real_path: &Path) -> Entry {
        Entry { path: files::relative(&self.working, real_path), real_path: real_path.into(), is_named: false }
    }

    pub fn name_of(&self, real_path: &Path) -> String {
        Some(files::name_of(&self.entry(real_path).path)).filter(|name| !name.is_empty()).unwrap_or(".".into())
    }
}
