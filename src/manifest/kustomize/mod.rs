//! What kustomize will change before a cluster sees it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::files::{Entry, Source};
use crate::yaml::{self, Content, Node};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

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
            let file = FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file());
            let Some(source) = file.and_then(|file| Entry::named(&file).read().ok()) else { continue };
            let documents = yaml::split(&source.text).into_iter().flatten();
            for root in documents.filter_map(|span| yaml::parse(&source.text, span).ok()) {
                let files = |list| files_in(&root, list).filter_map(|file| folder.join(file).canonicalize().ok());
                patches.extend(["patches", "patchesStrategicMerge", "patchesJson6902"].into_iter().flat_map(files));
                resources.extend(files("resources"));
                let replaced =
                    root.at(&["images"]).into_iter().flat_map(Node::items).map(|image| image.text_of("name"));
                images.extend(replaced.filter(|name| !name.is_empty()).map(String::from));
            }
        }
        Self { patches: &patches - &resources, images }
    }
}

fn files_in<'n>(kustomization: &'n Node, list: &str) -> impl Iterator<Item = &'n str> {
    let items = kustomization.at(&[list]).into_iter().flat_map(Node::items);
    items.map(|item| if let Content::Text(file) = &item.content { file } else { item.text_of("path") })
}
