//! What one kustomization refers to. kustomize has no flag that keeps it off the network, so we look before it runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::kustomization_in;
use crate::sources::program::{Obstacle, without_credentials};
use crate::sources::{Repository, documents_in, documents_of};

pub const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];

// These are in lower case, as Go reads a key in any case.
const RESOURCE_LISTS: [&str; 3] = ["resources", "bases", "components"];
/// Their entries are the settings of kustomize's plugins, which name files in turn.
const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];
const OTHER_REFERENCES: [&str; 9] =
    ["crds", "configurations", "patchesstrategicmerge", "path", "paths", "files", "envs", "env", "targetfilepath"];
/// Their keys are the user's own.
const FREE_MAPS: [&str; 5] = ["commonlabels", "commonannotations", "labels", "annotations", "metadata"];
/// With these, a kustomization can give an object any field.
const EDITS: [&str; 7] =
    ["patches", "patchesstrategicmerge", "patchesjson6902", "replacements", "transformers", "components", "vars"];

/// All paths are real ones, and may be outside the repository.
#[derive(Default)]
pub struct Kustomization {
    pub folder: PathBuf,
    pub file: PathBuf,
    pub written: Value,
    /// The folders that it includes, with its components.
    pub bases: Vec<PathBuf>,
    pub resources: BTreeSet<PathBuf>,
    pub patches: BTreeSet<PathBuf>,
    /// Such as what a generator reads.
    others: BTreeSet<PathBuf>,
    /// The files of plugins' settings that have been looked into. A file can have another use as well.
    scanned: BTreeSet<PathBuf>,
    pub has_edits: bool,
    pub lacks_a_resource: bool,
    pub obstacles: Vec<Obstacle>,
}

impl Kustomization {
    pub(super) fn read(folder: &Path, file: &Path, repository: &Repository) -> Self {
        let real = file.canonicalize().unwrap_or_else(|_| file.into());
        let mut own = Self { folder: folder.into(), file: real, ..Self::default() };
        own.others.insert(own.file.clone());
        if repository.holds(folder) && !repository.holds(&own.file) {
            own.obstacles.push(Obstacle::Outside(repository.name_of(file)));
            return own;
        }
        // kustomize reads only the first document.
        let written = own.documents(file, repository).into_iter().next().unwrap_or_default();
        for (key, value) in written.as_object().into_iter().flatten() {
            let list = folded(key);
            own.has_edits |= EDITS.contains(&&*list) && value.as_array().is_some_and(|it| !it.is_empty());
            own.scan(&list, &list, value, repository);
        }
        Self { written, ..own }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.resources.iter().chain(&self.patches).chain(&self.others)
    }

    /// A component edits the resources of whoever lists it, and cannot be built alone.
    pub fn is_component(&self) -> bool {
        self.written["kind"] == "Component"
    }

    /// The names of those that it replaces.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.written["images"].as_array().into_iter().flatten().filter_map(|image| image["name"].as_str())
    }

    fn documents(&mut self, file: &Path, repository: &Repository) -> Vec<Value> {
        documents_in(file).unwrap_or_else(|| {
            self.obstacles.push(Obstacle::Refused(format!("{} is not valid YAML", repository.name_of(file))));
            Vec::new()
        })
    }

    /// `value` is written under `key`, somewhere in the kustomization's member `list`.
    fn scan(&mut self, list: &str, key: &str, value: &Value, repository: &Repository) {
        match value {
            _ if FREE_MAPS.contains(&key) => {}
            Value::Array(items) if key.starts_with("helmchart") && !items.is_empty() => {
                let chart = Vec::from_iter(["repo", "name"].iter().filter_map(|key| items[0][key].as_str())).join("/");
                let chart = without_credentials(&chart);
                self.obstacles.push(Obstacle::Refused(format!("it would have kustomize run Helm, for {chart:?}")));
            }
            Value::Array(items) => items.iter().for_each(|item| self.scan(list, key, item, repository)),
            Value::Object(members) => {
                members.iter().for_each(|(key, it)| self.scan(list, &folded(key), it, repository))
            }
            Value::String(text) if PLUGIN_LISTS.contains(&key) => self.scan_plugin(list, text, repository),
            Value::String(text) if RESOURCE_LISTS.contains(&key) || OTHER_REFERENCES.contains(&key) => {
                let name = text.split_once('=').filter(|_| key == "files").map_or(&**text, |(_, name)| name);
                let Some(path) = self.resolve(name, repository) else {
                    return self.lacks_a_resource |= RESOURCE_LISTS.contains(&key) && !is_remote(name, false);
                };
                match (RESOURCE_LISTS.contains(&key), path.is_dir()) {
                    (true, true) => self.bases.push(path),
                    (true, false) => _ = self.resources.insert(path),
                    (false, true) => {}
                    _ if list.starts_with("patches") || list == "transformers" => _ = self.patches.insert(path),
                    _ => _ = self.others.insert(path),
                }
            }
            _ => {}
        }
    }

    /// The entry is a plugin's settings, or names a file or a kustomization that has them.
    fn scan_plugin(&mut self, list: &str, entry: &str, repository: &Repository) {
        let inline = documents_of(entry).filter(|all| all.iter().any(Value::is_object));
        if inline.is_none() && entry.contains(['\n', '{']) {
            self.obstacles.push(Obstacle::Refused(format!("an entry of its {list} is not valid YAML")));
        }
        inline.iter().flatten().for_each(|settings| self.scan(list, "", settings, repository));
        let mut open = Vec::from_iter(inline.is_none().then(|| self.resolve(entry, repository)).flatten());
        while let Some(path) = open.pop() {
            if !repository.holds(&path) || !self.scanned.insert(path.clone()) {
                continue;
            }
            self.others.insert(path.clone());
            let Some(file) = kustomization_in(&path) else {
                self.documents(&path, repository).iter().for_each(|it| self.scan(list, "", it, repository));
                continue;
            };
            // Any other member could rewrite a path in those settings.
            let is_plain = |key: &String| ["apiVersion", "kind", "resources", "bases"].contains(&key.as_str());
            let is_inside = file.canonicalize().is_ok_and(|it| repository.holds(&it));
            let written = documents_in(&file).filter(|_| is_inside).unwrap_or_default();
            if matches!(&written[..], [Value::Object(only)] if only.keys().all(is_plain)) {
                let inner = Self::read(&path, &file, repository);
                open.extend(inner.bases.into_iter().chain(inner.resources));
                self.obstacles.extend(inner.obstacles);
            } else {
                let name = repository.name_of(&file);
                self.obstacles
                    .push(Obstacle::Refused(format!("{name} changes its {list}, so what they read is unknown")));
            }
        }
    }

    /// `None` for what is not on this machine. kustomize has its own words for a file that is missing.
    fn resolve(&mut self, name: &str, repository: &Repository) -> Option<PathBuf> {
        let path = self.folder.join(name).canonicalize().ok();
        if name.to_lowercase().trim_start_matches("git::").starts_with("file:") {
            self.obstacles.push(Obstacle::Outside(name.into()));
        } else if is_remote(name, path.is_some()) {
            self.obstacles.push(Obstacle::Remote(name.into()));
        } else if [&path, &cleaned(&self.folder, name)].into_iter().flatten().any(|it| !repository.holds(it)) {
            self.obstacles.push(Obstacle::Outside(name.into()));
        }
        path
    }
}

/// Go takes `a/..` out of a path before it looks at the disk, where `a` may be a link or absent.
fn cleaned(folder: &Path, name: &str) -> Option<PathBuf> {
    name.contains("..").then(|| crate::sources::files::joined(folder, Path::new(name)).canonicalize().ok())?
}

fn folded(key: &str) -> String {
    key.to_uppercase().to_lowercase()
}

/// A URL, or one of Git's shorter forms.
fn is_remote(name: &str, exists: bool) -> bool {
    let (first, rest) = name.split_at(name.find(['/', ':']).unwrap_or(name.len()));
    let is_a_host = first.contains('.') && !first.starts_with('.');
    !first.contains(char::is_whitespace)
        && !rest.is_empty()
        && (rest.starts_with("://")
            || rest.starts_with("::")
            || first.contains('@')
            || first.eq_ignore_ascii_case("github.com")
            || is_a_host && !exists && !rest.contains(char::is_whitespace))
}
