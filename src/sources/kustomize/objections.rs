//! Whether a change to a file would change what the kustomizations that use it make of it.
//!
//! It goes by their text and not by a build, so it also holds for overlays that are not checked or cannot be built.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::edit::{Edit, edits_of, maps_changed_by};
use super::{Graph, folders_above, folders_under};
use crate::document::{Edits, yaml};
use crate::sources::Repository;
use crate::sources::files::Entry;

/// An overlay lies beside its base, often outside the paths that the user gave. So the whole repository is searched,
/// though only once something is to be changed.
#[derive(Default)]
pub struct Builds {
    inputs: Vec<PathBuf>,
    found: OnceLock<Found>,
}

struct Found {
    repository: Repository,
    graph: Graph,
    /// By the folder of their kustomization.
    edits: HashMap<PathBuf, OnceLock<Vec<Edit>>>,
}

impl Builds {
    pub fn around<'e>(entries: impl Iterator<Item = &'e Entry>) -> Self {
        let paths = entries.map(|entry| &entry.real_path).filter(|path| path.is_absolute());
        Self { inputs: paths.cloned().collect(), found: OnceLock::new() }
    }

    fn found(&self) -> &Found {
        self.found.get_or_init(|| {
            let above = folders_above(self.inputs.iter().map(PathBuf::as_path));
            let working = Path::new(".").canonicalize().unwrap_or_default();
            // Outside a work tree, an overlay may be beside the working folder's files or beside a base.
            let in_a_work_tree = |it: &Path| it.ancestors().any(|above| above.join(".git").exists());
            let beside = above.iter().filter(|it| !in_a_work_tree(it)).filter_map(|it| it.parent());
            let own = BTreeSet::from_iter(self.inputs.iter().filter_map(|it| it.parent()));
            let working = own.iter().any(|it| it.starts_with(&working)).then_some(&*working);
            let repository =
                Repository::around(own.into_iter().filter(|it| in_a_work_tree(it)).chain(beside).chain(working));
            let under = Vec::from_iter(repository.roots().iter().flat_map(|root| folders_under(root)));
            let graph = Graph::of(above.into_iter().chain(under), &repository);
            Found { repository, edits: graph.all().map(|it| (it.folder.clone(), OnceLock::new())).collect(), graph }
        })
    }

    pub fn is_patch(&self, file: &Entry) -> bool {
        self.found().graph.is_patch(&file.real_path)
    }

    /// The folders of the outermost kustomizations that use the file.
    pub fn outermost(&self, file: &Entry) -> impl Iterator<Item = &PathBuf> {
        self.found().graph.outermost(&file.real_path).map(|it| &it.folder)
    }

    pub fn objection_to_fix(&self, file: &Entry, object: &yaml::Object, fix: &Edits) -> Option<String> {
        let maps = maps_changed_by(&fix.to_patch());
        let kustomization = self.editor(file, object, |edit| edit.touches(&maps))?;
        Some(format!("{kustomization} changes or reads this part of the object. Edit both by hand"))
    }

    /// A patch names a version, or fields that move, and kustomize passes over one that no longer fits.
    pub fn objection_to_migration(&self, file: &Entry, object: &yaml::Object) -> Option<String> {
        let kustomization = self.editor(file, object, |edit| edit.depends_on_version_of(object))?;
        Some(format!(
            "{kustomization} would then build this object differently. Change both by hand: `kn-usher migrate FILE` \
             prints the new form of a file"
        ))
    }

    /// The name of a kustomization that has such an edit for the object.
    fn editor(&self, file: &Entry, object: &yaml::Object, matters: impl Fn(&Edit) -> bool) -> Option<String> {
        let Found { repository, graph, edits } = self.found();
        let editors = super::reach(graph.builders(&file.real_path), |it| {
            it.bases.iter().filter_map(|folder| graph.get(folder)).filter(|base| base.is_component())
        });
        let is_renamed =
            editors.iter().any(|it| it.written["namePrefix"].is_string() || it.written["nameSuffix"].is_string());
        let is_in_the_way = |edit: &Edit| edit.may_select(object, is_renamed) && matters(edit);
        let found = editors
            .into_iter()
            .find(|it| edits[&it.folder].get_or_init(|| edits_of(it, repository)).iter().any(is_in_the_way))?;
        Some(repository.name_of(&found.file))
    }
}
