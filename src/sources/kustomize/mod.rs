//! What kustomize will change before a cluster sees it.

mod builds;
mod edit;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub use self::builds::Builds;
use crate::document::yaml::{self, Content, Node};
use crate::sources::files::{Entry, Source};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];

pub fn is_kustomization(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
}

pub struct Kustomized {
    /// Real paths. A patch is part of an object, and no cluster sees it alone.
    pub patches: HashSet<PathBuf>,
    /// The names of the images that are replaced.
    pub images: HashSet<String>,
}

impl Kustomized {
    /// From the kustomizations in and above the sources' folders.
    pub fn around<'s>(sources: impl Iterator<Item = &'s Source>) -> Self {
        let paths = sources.map(|source| &source.entry.real_path).filter(|path| path.is_absolute());
        let folders: BTreeSet<&Path> = paths.flat_map(|path| path.ancestors().skip(1)).collect();
        let (mut patches, mut resources, mut images) = (HashSet::new(), HashSet::new(), HashSet::new());
        for folder in folders {
            let Some(file) = kustomization_in(folder) else { continue };
            read_documents(&file, |root| {
                let files = |list| files_in(root, list).filter_map(|file| folder.join(file).canonicalize().ok());
                patches.extend(patches_of(root, folder));
                resources.extend(files("resources"));
                let replaced =
                    root.at(&["images"]).into_iter().flat_map(Node::items).map(|image| image.text_of("name"));
                images.extend(replaced.filter(|name| !name.is_empty()).map(String::from));
            });
        }
        Self { patches: &patches - &resources, images }
    }
}

/// Real paths.
fn patches_of(kustomization: &Node, folder: &Path) -> Vec<PathBuf> {
    let listed = PATCH_LISTS.into_iter().flat_map(|list| files_in(kustomization, list)).map(String::from);
    let names = listed.chain(edit::patches_of_transformers(kustomization, folder));
    names.filter_map(|name| folder.join(name).canonicalize().ok()).collect()
}

fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// Says whether all of them could be read.
fn read_documents(file: &Path, read: impl FnMut(&Node)) -> bool {
    file.is_file() && Entry::named(file).read().is_ok_and(|source| parse_documents(&source.text, read))
}

fn parse_documents(text: &str, mut read: impl FnMut(&Node)) -> bool {
    let documents = yaml::split(text).into_iter().map(|span| yaml::parse(text, span?).map(|root| read(&root)));
    documents.filter(Result::is_err).count() == 0
}

fn files_in<'n>(kustomization: &'n Node, list: &str) -> impl Iterator<Item = &'n str> {
    let items = kustomization.at(&[list]).into_iter().flat_map(Node::items);
    items.map(|item| if let Content::Text(file) = &item.content { file } else { item.text_of("path") })
}
