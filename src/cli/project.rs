//! `kn-usher.toml`: a repository's settings, named as the flags are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Deserializer, de};

use super::flags;
use crate::document::syntax::Parsed;
use crate::finding::Level;
use crate::knative::release::Release;
use crate::rules::guards::{Policy, Selector};
use crate::rules::namespaces::Checked;
use crate::sources::Repository;
use crate::sources::deployment::Declared;
use crate::sources::files::{self, Entry, Search, Source};

const FILE_NAME: &str = "kn-usher.toml";

/// Its paths are ready for use from the working folder.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Project {
    #[serde(deserialize_with = "one_or_more")]
    exclude: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub config: Vec<PathBuf>,
    #[serde(deserialize_with = "release")]
    pub knative_version: Option<Release>,
    pub namespace: Option<String>,
    pub baseline: Option<PathBuf>,
    rules: BTreeMap<Parsed<Selector>, Parsed<Level>>,
    namespaces: Vec<Checked>,
    environments: Vec<Environment>,
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Environment {
    name: String,
    #[serde(deserialize_with = "one_or_more")]
    paths: Vec<PathBuf>,
    #[serde(default, deserialize_with = "one_or_more")]
    values: Vec<PathBuf>,
    #[serde(default, deserialize_with = "release")]
    knative_version: Option<Release>,
}

impl Project {
    /// The nearest at or above the working folder.
    pub fn find() -> Result<Self> {
        let depth = std::env::current_dir().context("cannot find the working folder")?.ancestors().count();
        let mut folders = (0..depth).map(|up| PathBuf::from(format!("./{}", "../".repeat(up))));
        match folders.find(|folder| folder.join(FILE_NAME).is_file()) {
            Some(folder) => Self::read(folder),
            None => Ok(Self { folder: ".".into(), ..Self::default() }),
        }
    }

    fn read(folder: PathBuf) -> Result<Self> {
        let mut project = Self::parse(&Entry::named(&folder.join(FILE_NAME)).read()?)?;
        project.config.iter_mut().chain(&mut project.baseline).for_each(|path| *path = folder.join(&path));
        // A pull request can change this file, and an error would show what it names.
        let repository = Repository::around([&*folder]);
        for path in project.config.iter().chain(&project.baseline) {
            let (name, is_inside) =
                (files::name_of(path), path.canonicalize().ok().is_none_or(|it| repository.holds(&it)));
            ensure!(is_inside, "{FILE_NAME} names {name}, which is outside the repository. Give it as a flag");
        }
        Ok(Self { folder, ..project })
    }

    pub fn parse(source: &Source) -> Result<Self> {
        toml::from_str(&source.text).map_err(|error| {
            let before = source.text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
            anyhow!("{}:{}: {}", source.name(), before.matches('\n').count() + 1, error.message())
        })
    }

    /// The file at the same place from the working folder. Without one, these settings stand, but not the policy.
    pub fn earlier(&self) -> Result<Self> {
        if self.folder.join(FILE_NAME).is_file() {
            return Self::read(self.folder.clone());
        }
        Ok(Self { rules: BTreeMap::new(), namespaces: Vec::new(), ..self.clone() })
    }

    pub fn leave_out(&mut self, real_path: &Path) {
        let inner = self.folder.canonicalize().ok().and_then(|folder| real_path.strip_prefix(folder).ok());
        let escaped = |it: char| if "\\*?[]{} ".contains(it) { format!("\\{it}") } else { it.into() };
        self.exclude
            .extend(inner.map(|path| format!("/{}", String::from_iter(files::name_of(path).chars().map(escaped)))));
    }

    pub fn environments(&self) -> Result<Vec<Declared>> {
        let (file, mut names) = (files::name_of(&self.folder.join(FILE_NAME)), BTreeSet::new());
        let declare = |Environment { name, paths, values, knative_version }: &Environment| {
            ensure!(!name.is_empty() && names.insert(name.clone()), "{file}: give each environment a name of its own");
            ensure!(!paths.is_empty(), "{file}: the environment {name:?} has no paths");
            let [paths, values] = [paths, values].map(|all| all.iter().map(|path| self.folder.join(path)).collect());
            Ok(Declared { name: name.clone(), paths, values, release: *knative_version })
        };
        self.environments.iter().map(declare).collect()
    }

    /// A flag's level wins over that of `[rules]`.
    pub fn policy(&self, flags: Policy) -> Policy {
        let levels = self.rules.iter().map(|(rule, level)| (rule.0, level.0)).chain(flags.levels).collect();
        Policy { levels, namespaces: self.namespaces.as_slice().into(), ..flags }
    }
}

/// As a number, 1.20 would be 1.2.
fn release<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Release>, D::Error> {
    let text = String::deserialize(deserializer).map_err(|_| de::Error::custom("put the release in quotes"))?;
    flags::release(&text).map(Some).map_err(de::Error::custom)
}

fn one_or_more<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Written<T> {
        One(T),
        More(Vec<T>),
    }
    Ok(match Written::deserialize(deserializer)? {
        Written::One(one) => vec![one],
        Written::More(more) => more,
    })
}

/// Which files `check` and `migrate` read.
#[derive(clap::Args)]
pub struct SearchFlags {
    /// Leave out what matches this line of a .gitignore, beside what kn-usher.toml leaves out. Repeatable
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Read files that a .gitignore names too
    #[arg(long)]
    no_ignore: bool,

    /// Treat named files as if found in a folder, and skip those that are excluded or not Knative's. For hooks
    #[arg(long)]
    pub skip_unrelated: bool,
}

impl SearchFlags {
    pub fn search(&self, project: &Project) -> Result<Search> {
        let mut search =
            Search { honours_gitignore: !self.no_ignore, sifts_named: self.skip_unrelated, excluded: Vec::new() };
        search
            .exclude(&project.folder, &project.exclude)
            .with_context(|| files::name_of(&project.folder.join(FILE_NAME)))?;
        search.exclude(Path::new("."), &self.exclude)?;
        Ok(search)
    }
}
