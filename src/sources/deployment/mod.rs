//! From the paths that a user gives to what is deployed: builds of kustomizations and charts, and the other files.

mod shelf;
mod unit;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use rayon::prelude::*;

use self::shelf::Shelf;
use self::unit::{Draft, Output, Unit, draft, is_a_recipe};
use super::files::{self, Entry, Role, Search, Source};
use super::kustomize::{self, Graph, Kustomization};
use super::{Builds, Repository, triage};
use crate::knative::release::Release;

/// An entry of `[[environments]]`.
#[derive(Clone, Default)]
pub struct Declared {
    pub name: String,
    pub paths: Vec<PathBuf>,
    pub values: Vec<PathBuf>,
    pub release: Option<Release>,
}

/// What goes to one cluster.
#[derive(Clone, Default)]
pub struct Environment {
    /// As declared, or the folder that is built. Empty for the files that belong to neither.
    pub name: String,
    pub is_declared: bool,
    /// Whether `--environment` has left it out, and it is here only for its settings.
    pub only_lends: bool,
    /// Positions among the sources: those that are judged, and those that only stand around them.
    pub members: Vec<usize>,
    pub context: Vec<usize>,
    pub release: Option<Release>,
    /// Whether it has a kustomization that was not built, and that may change any setting.
    pub has_unseen_edits: bool,
    /// Whether it has no settings of its own, and the repository has several sets.
    pub may_have_any_settings: bool,
    /// Whether it has the files of a kustomization or a chart in the place of a build.
    pub is_unbuilt: bool,
}

impl Environment {
    /// The context comes first, so that a member wins over its namesake there.
    pub fn positions(&self) -> impl Iterator<Item = &usize> {
        self.context.iter().chain(&self.members)
    }
}

#[derive(Default)]
pub struct Deployment {
    /// Files in the order of the paths, and then what builds have read and made.
    pub sources: Vec<Source>,
    pub environments: Vec<Environment>,
    pub builds: Builds,
    /// The folders of the kustomizations that stand for an environment.
    pub roots: HashSet<PathBuf>,
    /// Whether a declared environment is left out.
    pub is_partial: bool,
    /// The names of the images that kustomizations replace.
    pub images: HashSet<String>,
    /// Each folder that was not built or file that was not read, with the cause.
    pub unread: Vec<(String, String)>,
    /// Whether a kustomization or a chart that can hold something of Knative's was not built.
    pub has_unbuilt: bool,
    /// The names of the kustomizations that name a resource which does not exist.
    pub incomplete: BTreeSet<String>,
    /// Whether a kustomization or a chart was not built as its program is missing or has failed.
    pub has_failed_builds: bool,
    /// The real paths of the files that several environments use, not all of which were built and judged.
    pub half_seen: HashSet<PathBuf>,
    /// Each template of Knative's objects in a chart that was rendered, and whether any values made it give something.
    pub templates: HashMap<PathBuf, bool>,
    pub linked_folders: usize,
    pub errors: Vec<Error>,
}

pub struct Loader<'l> {
    pub search: &'l Search,
    /// That of `kn-usher.toml`, or else the working folder.
    pub project_folder: &'l Path,
    pub declared: &'l [Declared],
    /// `--environment`
    pub only: Option<&'l str>,
    /// Whether it is no error if there is no such environment.
    pub may_be_absent: bool,
    pub namespace: &'l str,
    pub renders: bool,
    pub allows_remote: bool,
}

impl Loader<'_> {
    pub fn load(&self, paths: &[PathBuf]) -> Result<Deployment> {
        // A hook's files are a tool's choice, and vouch for nothing.
        let given = paths.iter().map(PathBuf::as_path).filter(|path| !self.search.sifts_named || !path.is_symlink());
        let repository = Repository::around(given.chain([self.project_folder]));
        let mut shelf = Shelf { repository: &repository, deployment: Deployment::default(), positions: HashMap::new() };
        let asked = shelf.add_listing(self.search.list(paths));
        let mut declared = Vec::new();
        for environment in self.declared {
            let values =
                self.check_paths(environment).with_context(|| format!("in the environment {:?}", environment.name))?;
            let mut listing = self.search.list(&environment.paths);
            listing.entries.iter_mut().flatten().for_each(|entry| entry.is_named = false);
            declared.push((environment, shelf.add_listing(listing), values));
        }
        let listed = asked.iter().chain(declared.iter().flat_map(|(_, entries, _)| entries));
        let mut folders = kustomize::folders_above(listed.map(|entry| &*entry.real_path));
        if !folders.is_empty() {
            folders.extend(repository.roots().iter().flat_map(|root| kustomize::folders_under(root)));
        }
        let graph = Graph::of(folders, &repository);

        let mut drafts = Vec::from_iter(declared.iter().map(|(Declared { name, release, .. }, entries, values)| {
            let environment =
                Environment { name: name.clone(), is_declared: true, release: *release, ..Environment::default() };
            draft(environment, entries.iter(), values, false, &graph, &shelf)
        }));
        let taken = HashSet::<_>::from_iter(drafts.iter().flat_map(Draft::all_files));
        let is_direct = |file: &PathBuf| drafts.iter().any(|it| it.files.contains(file));
        let is_left = |it: &&Entry| {
            !taken.contains(&it.real_path) || it.is_named && !is_direct(&it.real_path) && !is_a_recipe(it)
        };
        let left = asked.iter().filter(is_left);
        let mut rest = draft(Environment::default(), left, &[], self.search.sifts_named, &graph, &shelf);
        let is_taken = |unit: &Unit| drafts.iter().flat_map(|it| &it.units).any(|it| it.folder() == unit.folder());
        rest.units.retain(|unit| !is_taken(unit));
        for unit in std::mem::take(&mut rest.units) {
            let environment = Environment { name: repository.name_of(unit.folder()), ..Environment::default() };
            drafts.push(Draft { environment, units: vec![unit], files: Vec::new() });
        }
        let mut users = HashMap::<PathBuf, usize>::new();
        drafts.iter().flat_map(Draft::all_files).for_each(|file| *users.entry(file.clone()).or_default() += 1);
        self.choose(&mut drafts, rest, &asked, &shelf)?;
        shelf.deployment.is_partial = self.only.is_some() && self.declared.len() > 1;

        let seen = self.build(drafts, &asked, &mut shelf);
        let is_half_seen = |file: &&PathBuf| {
            let all = graph.outermost(file).count().max(users.get(*file).copied().unwrap_or(0));
            all > 1 && seen.get(*file).copied().unwrap_or(0) < all
        };
        let mut deployment = shelf.deployment;
        let files = deployment.sources.iter().map(|source| &source.entry.real_path);
        deployment.half_seen = files.filter(is_half_seen).cloned().collect();
        deployment.sources.iter_mut().for_each(|source| settle_role(source, &graph));
        deployment.images = graph.all().flat_map(Kustomization::images).map(String::from).collect();
        deployment.builds = Builds::around(deployment.sources.iter().map(|source| &source.entry));
        deployment.unread.sort();
        deployment.unread.dedup();
        Ok(deployment)
    }

    /// Gives the real paths of its values. `kn-usher.toml` is the repository's text too.
    fn check_paths(&self, environment: &Declared) -> Result<Vec<PathBuf>> {
        let repository = Repository::around([self.project_folder]);
        let real = |path: &PathBuf| {
            let name = files::name_of(path);
            let real = path.canonicalize().with_context(|| format!("cannot read {name}"))?;
            ensure!(repository.holds(&real), "{name} is outside the repository");
            Ok(real)
        };
        environment.paths.iter().try_for_each(|path| real(path).map(drop))?;
        environment.values.iter().map(real).collect()
    }

    /// The others stay only if they may have settings to lend.
    fn choose<'g>(
        &self,
        drafts: &mut Vec<Draft<'g>>,
        mut rest: Draft<'g>,
        asked: &[Entry],
        shelf: &Shelf,
    ) -> Result<()> {
        if let Some(only) = self.only.map(|name| name.trim_end_matches('/')) {
            let names = Vec::from_iter(drafts.iter().map(|it| format!("{:?}", it.environment.name))).join(", ");
            let known =
                if names.is_empty() { "Declare it in kn-usher.toml".into() } else { format!("Use one of {names}") };
            let chosen = drafts.iter_mut().find(|it| it.environment.name == only);
            ensure!(chosen.is_some() || self.may_be_absent, "there is no environment {only:?}. {known}");
            let named = HashSet::<_>::from_iter(asked.iter().filter(|it| it.is_named).map(|it| &it.real_path));
            let named = Vec::from_iter(rest.files.extract_if(.., |file| named.contains(file)));
            chosen.into_iter().for_each(|it| it.files.extend(named.clone()));
            drafts.iter_mut().chain([&mut rest]).for_each(|it| it.environment.only_lends = it.environment.name != only);
        }
        drafts.push(rest);
        let has_settings = |file: &PathBuf| shelf.source(file).is_some_and(|it| triage::can_hold_settings(&it.text));
        drafts.retain(|it| !it.environment.only_lends || it.all_files().into_iter().any(has_settings));
        Ok(())
    }

    /// Gives the number of environments in which each file was built, or is judged as it is.
    fn build(&self, drafts: Vec<Draft>, asked: &[Entry], shelf: &mut Shelf) -> HashMap<PathBuf, usize> {
        let asked = HashSet::<_>::from_iter(asked.iter().map(|entry| entry.real_path.as_os_str()));
        let is_listed = |file: &PathBuf| asked.contains(file.as_os_str());
        let is_asked = |unit: &Unit| unit.files().into_iter().any(is_listed);
        let is_wanted = |it: &Draft| it.units.iter().any(is_asked) || it.files.iter().any(is_listed);
        let (drafts, unwanted): (Vec<_>, Vec<_>) = drafts.into_iter().partition(is_wanted);
        shelf.deployment.is_partial |= unwanted.iter().any(|it| it.environment.is_declared);
        let units = Vec::from_iter(drafts.iter().flat_map(|draft| &draft.units));
        let files = units.iter().filter(|unit| matches!(unit, Unit::Kustomization(_))).flat_map(|unit| unit.files());
        shelf.read(files);
        let knatives = shelf.deployment.sources.par_iter().filter(|it| triage::can_hold_knative(&it.text));
        let knatives = HashSet::<_>::from_par_iter(knatives.map(|source| source.entry.real_path.clone()));
        let outputs = units.par_iter().with_max_len(1).map(|unit| self.build_unit(unit, &knatives));
        let mut outputs = Vec::from_par_iter(outputs).into_iter();

        let mut uses = HashMap::new();
        for Draft { mut environment, units, files } in drafts {
            let mut parts = Vec::from_iter(files.iter().filter_map(|it| Some((shelf.position(it)?, is_listed(it)))));
            let mut whole = HashSet::<_>::from_iter(files.iter().filter(|_| environment.is_declared));
            for (unit, output) in units.iter().zip(&mut outputs) {
                whole.extend(unit.files().into_iter().filter(|_| matches!(output, Output::Built(_)) && is_asked(unit)));
                if !environment.only_lends {
                    shelf.account_for(unit, &output);
                }
                let (positions, is_asked) = (shelf.add_output(unit, output, &mut environment), is_asked(unit));
                let is_excluded = |at: usize| self.search.excludes(&shelf.deployment.sources[at].entry.real_path);
                parts.extend(positions.into_iter().map(|at| (at, is_asked && !is_excluded(at))));
            }
            if !environment.only_lends {
                whole.into_iter().for_each(|file| *uses.entry(file.clone()).or_default() += 1);
            }
            let mut seen = HashSet::new();
            for (position, is_judged) in parts.into_iter().filter(|(at, _)| seen.insert(*at)) {
                if is_judged { &mut environment.members } else { &mut environment.context }.push(position);
            }
            let is_kept = !environment.members.is_empty() || environment.is_unbuilt;
            shelf.deployment.environments.extend(is_kept.then_some(environment));
        }
        uses
    }
}

/// Tells patches and bases from plain manifests.
fn settle_role(Source { entry, role, .. }: &mut Source, graph: &Graph) {
    let may_be_edited = || graph.builders(&entry.real_path).iter().enumerate().any(|(up, it)| up > 0 || it.has_edits);
    match role {
        Role::Manifest if graph.is_patch(&entry.real_path) => *role = Role::Patch,
        Role::Manifest if !entry.is_named && may_be_edited() => *role = Role::Base,
        Role::Built { layers, is_base } => {
            *is_base &= layers[0].parent().is_some_and(|it| graph.users(it).next().is_some())
        }
        _ => {}
    }
}
