//! Kustomizations: what each refers to, which include which, and their builds by the real kustomize.

mod build;
mod edit;
mod kustomization;
mod objections;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

pub use self::build::build;
pub use self::edit::may_select;
pub use self::kustomization::{Kustomization, PATCH_LISTS};
pub use self::objections::Builds;
use super::{Repository, files};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Outside a Git work tree, overlays are looked for this far down.
const MAX_DEPTH: usize = 4;

pub fn is_kustomization(path: &Path) -> bool {
    path.file_name().is_some_and(|own| FILE_NAMES.iter().any(|name| own == *name))
}

fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// The folders at or above those files that have a kustomization.
pub fn folders_above<'p>(files: impl Iterator<Item = &'p Path>) -> BTreeSet<PathBuf> {
    files::folders_above(files)
        .into_iter()
        .filter(|folder| kustomization_in(folder).is_some())
        .map(Path::to_owned)
        .collect()
}

pub fn folders_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = files::all_under(folder, (!folder.join(".git").exists()).then_some(MAX_DEPTH));
    files.filter(|file| is_kustomization(file)).filter_map(|file| Some(file.parent()?.to_owned()))
}

/// All paths are real ones.
#[derive(Default)]
pub struct Graph {
    by_folder: BTreeMap<PathBuf, Kustomization>,
    /// The folders of those that refer to each file or folder.
    users: HashMap<PathBuf, Vec<PathBuf>>,
}

impl Graph {
    /// The kustomizations in those folders, and all in the repository that they include.
    pub fn of(folders: impl IntoIterator<Item = PathBuf>, repository: &Repository) -> Self {
        let (mut graph, mut open) = (Self::default(), Vec::from_iter(folders));
        while let Some(folder) = open.pop() {
            let Some(file) = kustomization_in(&folder).filter(|_| graph.get(&folder).is_none()) else { continue };
            let kustomization = Kustomization::read(&folder, &file, repository);
            open.extend(kustomization.bases.iter().filter(|base| repository.holds(base)).cloned());
            for used in kustomization.bases.iter().chain(kustomization.files()) {
                graph.users.entry(used.clone()).or_default().push(folder.clone());
            }
            graph.by_folder.insert(folder, kustomization);
        }
        graph
    }

    pub fn get(&self, folder: &Path) -> Option<&Kustomization> {
        self.by_folder.get(folder)
    }

    pub fn all(&self) -> impl Iterator<Item = &Kustomization> {
        self.by_folder.values()
    }

    pub fn users(&self, used: &Path) -> impl Iterator<Item = &Kustomization> + use<'_> {
        self.users.get(used).into_iter().flatten().filter_map(|folder| self.get(folder))
    }

    /// The kustomization and all that it includes, outermost first.
    pub fn layers<'g>(&'g self, root: &'g Kustomization) -> Vec<&'g Kustomization> {
        reach([root], |it| it.bases.iter().rev().filter_map(|folder| self.get(folder)))
    }

    /// Those that use the file or folder, and all that include those.
    pub fn builders(&self, used: &Path) -> Vec<&Kustomization> {
        reach(self.users(used), |it| self.users(&it.folder))
    }

    /// The builders that no other includes. Each stands for an environment.
    pub fn outermost(&self, used: &Path) -> impl Iterator<Item = &Kustomization> + use<'_> {
        self.builders(used).into_iter().filter(|it| self.users(&it.folder).next().is_none())
    }

    /// A patch is part of an object, and no cluster sees it alone.
    pub fn is_patch(&self, file: &Path) -> bool {
        self.users(file).any(|it| it.patches.contains(file)) && !self.users(file).any(|it| it.resources.contains(file))
    }
}

fn reach<'g, Next: Iterator<Item = &'g Kustomization>>(
    start: impl IntoIterator<Item = &'g Kustomization>,
    next: impl Fn(&'g Kustomization) -> Next,
) -> Vec<&'g Kustomization> {
    let mut seen = BTreeSet::new();
    let (mut reached, mut done) = (Vec::from_iter(start.into_iter().filter(|it| seen.insert(&it.folder))), 0);
    while let Some(current) = reached.get(done) {
        reached.extend(next(current).filter(|it| seen.insert(&it.folder)));
        done += 1;
    }
    reached
}
