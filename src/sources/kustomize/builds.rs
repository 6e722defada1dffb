//! Which kustomizations build a file, and whether a change to it would change what they make of it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use json_patch::Patch;

use super::edit::{Edit, edits_of, maps_changed_by};
use super::{files_in, is_kustomization, kustomization_in, patches_of, read_documents};
use crate::document::yaml;
use crate::sources::files::{self, Entry};

/// Outside a repository, overlays are looked for this far below the folder that holds their base.
const SIBLING_DEPTH: usize = 4;

/// An overlay lies beside its base, often outside the paths that the user gave. So the whole repository is searched,
/// though only once something is to be changed.
pub struct Builds {
    inputs: Vec<PathBuf>,
    graph: OnceLock<Graph>,
}

struct Kustomization {
    file: PathBuf,
    folder: PathBuf,
    components: Vec<PathBuf>,
    edits: Vec<Edit>,
    changes_names: bool,
}

#[derive(Default)]
struct Graph {
    kustomizations: Vec<Kustomization>,
    by_folder: HashMap<PathBuf, usize>,
    /// Who lists each file or folder as a resource, a base or a component.
    users: HashMap<PathBuf, Vec<usize>>,
    patch_users: HashMap<PathBuf, Vec<usize>>,
    /// The outermost kustomizations that build every input that any builds.
    complete: BTreeSet<usize>,
    has_loose_inputs: bool,
}

impl Builds {
    pub fn around<'e>(entries: impl Iterator<Item = &'e Entry>) -> Self {
        let paths = entries.map(|entry| &entry.real_path).filter(|path| path.is_absolute() && !is_kustomization(path));
        Self { inputs: paths.cloned().collect(), graph: OnceLock::new() }
    }

    fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| Graph::around(&self.inputs))
    }

    pub fn is_patch(&self, file: &Entry) -> bool {
        let graph = self.graph();
        graph.patch_users.contains_key(&file.real_path) && !graph.users.contains_key(&file.real_path)
    }

    /// Whether some build of the file lacks another input, or is one of several that `--config` cannot all stand for.
    pub fn is_among_other_environments(&self, file: &Entry, has_config: bool) -> bool {
        let graph = self.graph();
        let environments = graph.outermost(&file.real_path);
        !environments.is_subset(&graph.complete) || environments.len() > 1 && (has_config || graph.has_loose_inputs)
    }

    pub fn objection_to_fix(&self, file: &Entry, object: &yaml::Object, fix: &Patch) -> Option<String> {
        let maps = maps_changed_by(fix);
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
        let graph = self.graph();
        let builders = graph.builders(&file.real_path);
        // A component edits the resources of whoever lists it.
        let editors = reach(builders, |at| {
            let components = graph.kustomizations[at].components.iter();
            components.filter_map(|folder| graph.by_folder.get(folder).copied()).collect()
        });
        let editors = Vec::from_iter(editors.into_iter().map(|at| &graph.kustomizations[at]));
        let is_renamed = editors.iter().any(|it| it.changes_names);
        let is_in_the_way = |edit: &Edit| edit.may_select(object, is_renamed) && matters(edit);
        let found = &editors.into_iter().find(|it| it.edits.iter().any(is_in_the_way))?.file;
        let working = Path::new(".").canonicalize().unwrap_or_default();
        Some(files::name_of(found.strip_prefix(working).unwrap_or(found)))
    }
}

impl Graph {
    fn around(inputs: &[PathBuf]) -> Self {
        let mut graph = Self::default();
        kustomizations_around(inputs).into_iter().for_each(|file| graph.add(file));
        let (loose, built): (Vec<_>, Vec<_>) =
            inputs.iter().map(|it| graph.outermost(it)).partition(BTreeSet::is_empty);
        let complete = built.into_iter().reduce(|all, own| &all & &own).unwrap_or_default();
        Self { complete, has_loose_inputs: !loose.is_empty(), ..graph }
    }

    fn add(&mut self, file: PathBuf) {
        let (at, folder) = (self.kustomizations.len(), file.parent().unwrap_or(&file).to_owned());
        let (mut components, mut edits, mut changes_names) = (Vec::new(), Vec::new(), false);
        read_documents(&file, |root| {
            let paths = |list| files_in(root, list).filter_map(|name| folder.join(name).canonicalize().ok());
            for path in ["resources", "bases", "components"].into_iter().flat_map(paths) {
                self.users.entry(path).or_default().push(at);
            }
            for path in patches_of(root, &folder) {
                self.patch_users.entry(path).or_default().push(at);
            }
            components.extend(paths("components"));
            edits.extend(edits_of(&root.to_value(), &folder));
            changes_names |= ["namePrefix", "nameSuffix"].iter().any(|key| root.member(key).is_some());
        });
        self.by_folder.insert(folder.clone(), at);
        self.kustomizations.push(Kustomization { file, folder, components, edits, changes_names });
    }

    fn users_of(&self, kustomization: usize) -> Vec<usize> {
        self.users.get(&self.kustomizations[kustomization].folder).cloned().unwrap_or_default()
    }

    fn builders(&self, file: &Path) -> BTreeSet<usize> {
        let direct = [&self.users, &self.patch_users].into_iter().filter_map(|users| users.get(file));
        reach(direct.flatten().copied().collect(), |at| self.users_of(at))
    }

    /// Each stands for an environment.
    fn outermost(&self, file: &Path) -> BTreeSet<usize> {
        self.builders(file).into_iter().filter(|at| self.users_of(*at).is_empty()).collect()
    }
}

fn reach(mut reached: BTreeSet<usize>, next: impl Fn(usize) -> Vec<usize>) -> BTreeSet<usize> {
    let mut open = Vec::from_iter(reached.iter().copied());
    while let Some(at) = open.pop() {
        open.extend(next(at).into_iter().filter(|found| reached.insert(*found)));
    }
    reached
}

fn kustomizations_around(inputs: &[PathBuf]) -> BTreeSet<PathBuf> {
    let folders: BTreeSet<&Path> = inputs.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let mut found = BTreeSet::from_iter(folders.iter().filter_map(|folder| kustomization_in(folder)));
    let repositories = Vec::from_iter(folders.iter().copied().filter(|folder| folder.join(".git").exists()));
    let is_outside = |folder: &&Path| !repositories.iter().any(|repository| folder.starts_with(repository));
    let working = Path::new(".").canonicalize().unwrap_or_default();
    let above_bases = found.iter().filter_map(|file| file.parent().filter(is_outside)?.parent());
    let working = folders.get(&*working).copied().filter(is_outside);
    let nearby = BTreeSet::from_iter(above_bases.chain(working).map(Path::to_owned));

    let searches =
        repositories.iter().map(|it| (*it, None)).chain(nearby.iter().map(|it| (&**it, Some(SIBLING_DEPTH))));
    found
        .extend(searches.flat_map(|(folder, depth)| files::all_under(folder, depth)).filter(|it| is_kustomization(it)));
    found
}
