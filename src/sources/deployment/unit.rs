//! The kustomizations and charts among some files, and their builds.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::shelf::Shelf;
use super::{Environment, Loader};
use crate::sources::files::Entry;
use crate::sources::helm::{self, CHART_FILE, Chart};
use crate::sources::kustomize::{self, Graph, Kustomization};
use crate::sources::program::Obstacle;

const REMOTE_PARTS: &str = "only remote parts could be Knative's. --allow-remote fetches them";

/// Something that is built as a whole.
pub enum Unit<'g> {
    /// With all that it includes, outermost first.
    Kustomization(Vec<&'g Kustomization>),
    /// With its files of values.
    Chart(Chart, &'g [PathBuf]),
}

impl Unit<'_> {
    pub fn folder(&self) -> &Path {
        match self {
            Self::Kustomization(layers) => &layers[0].folder,
            Self::Chart(chart, _) => &chart.folder,
        }
    }

    /// Those that reach a cluster through it, and in no other way.
    pub fn files(&self) -> Vec<&PathBuf> {
        match self {
            Self::Kustomization(layers) => layers.iter().flat_map(|it| it.files()).collect(),
            Self::Chart(chart, values) => {
                let parts = chart.files.iter().filter(|(inner, _)| helm::is_part_of_a_chart(inner));
                parts.map(|(_, real)| real).chain(*values).collect()
            }
        }
    }

    pub fn obstacles(&self) -> Vec<&Obstacle> {
        match self {
            Self::Kustomization(layers) => layers.iter().flat_map(|it| &it.obstacles).collect(),
            Self::Chart(chart, _) => chart.obstacles.iter().collect(),
        }
    }
}

/// An environment before anything is built.
pub struct Draft<'g> {
    pub environment: Environment,
    pub units: Vec<Unit<'g>>,
    /// Real paths.
    pub files: Vec<PathBuf>,
}

impl Draft<'_> {
    pub fn all_files(&self) -> HashSet<&PathBuf> {
        self.units.iter().flat_map(Unit::files).chain(&self.files).collect()
    }
}

pub enum Output {
    /// It shows nothing of Knative's, with a word on what it does not show.
    Irrelevant(Option<&'static str>),
    Unbuilt(Vec<Obstacle>),
    /// Each document, with the file that it came from.
    Built(Vec<(PathBuf, String)>),
}

impl Loader<'_> {
    /// `knatives` are the files that can hold something of Knative's.
    pub(super) fn build_unit(&self, unit: &Unit, knatives: &HashSet<PathBuf>) -> Output {
        let (allowed, refused): (Vec<_>, Vec<_>) =
            unit.obstacles().into_iter().partition(|it| self.allows_remote && matches!(it, Obstacle::Remote(_)));
        let can_hold_knative = match unit {
            Unit::Kustomization(_) => unit.files().iter().any(|file| knatives.contains(*file)),
            Unit::Chart(chart, values) => chart.can_hold_knative(values),
        };
        if !can_hold_knative && allowed.is_empty() && !refused.iter().any(|it| it.may_hide_knative()) {
            // What we do not fetch can hold anything, but a line for each remote base of a repository would be noise.
            let has_remote_parts = refused.iter().any(|it| matches!(it, Obstacle::Remote(_)));
            return Output::Irrelevant(Some(REMOTE_PARTS).filter(|_| has_remote_parts && self.renders));
        }
        let built = match unit {
            _ if !self.renders => return Output::Unbuilt(Vec::new()),
            _ if !refused.is_empty() => return Output::Unbuilt(refused.into_iter().cloned().collect()),
            Unit::Kustomization(layers) => kustomize::build(layers[0], self.allows_remote),
            Unit::Chart(chart, values) => chart.render(values, self.namespace, self.allows_remote),
        };
        built.map_or_else(|obstacle| Output::Unbuilt(vec![obstacle]), Output::Built)
    }
}

/// To name such a file is to ask for its build.
pub fn is_a_recipe(entry: &Entry) -> bool {
    kustomize::is_kustomization(&entry.real_path) || entry.real_path.ends_with(CHART_FILE)
}

/// Sorts files into the units that use them, and the others. A file that the user has named is judged as it is.
///
/// A hook is given the files that have changed, so it `reaches_out` to every overlay that uses one.
pub fn draft<'g, 'e>(
    environment: Environment,
    entries: impl Iterator<Item = &'e Entry> + Clone,
    values: &'g [PathBuf],
    reaches_out: bool,
    graph: &'g Graph,
    shelf: &Shelf,
) -> Draft<'g> {
    let repository = shelf.repository;
    let found = || entries.clone().filter(|it| !it.is_named || is_a_recipe(it)).map(|it| &*it.real_path);
    let listed = found().filter(|file| kustomize::is_kustomization(file)).filter_map(|file| graph.get(file.parent()?));
    let listed = BTreeMap::from_iter(listed.map(|it| (&it.folder, it)));
    let roots = match reaches_out {
        true => BTreeMap::from_iter(found().flat_map(|file| graph.outermost(file)).map(|it| (&it.folder, it))),
        false => {
            let is_included =
                |own: &Path| graph.builders(own).iter().any(|it| it.folder != own && listed.contains_key(&it.folder));
            listed.iter().filter(|(folder, _)| !is_included(folder)).map(|(folder, it)| (*folder, *it)).collect()
        }
    };
    let roots = roots.into_values().filter(|it| !it.is_component());
    let mut units = Vec::from_iter(roots.map(|root| Unit::Kustomization(graph.layers(root))));

    let folders = helm::charts_of(found(), repository);
    let charts = Vec::from_par_iter(folders.into_par_iter().map(|folder| Chart::read(folder, repository)));
    let borrowed = HashSet::<_>::from_iter(charts.iter().flat_map(|chart| chart.borrowed.clone()));
    let charts = charts.into_iter().filter(|chart| !chart.is_library && !borrowed.contains(&chart.folder));
    units.extend(charts.map(|chart| Unit::Chart(chart, values)));

    let used = HashSet::<_>::from_iter(units.iter().flat_map(Unit::files));
    let loose = entries.filter(|it| !used.contains(&it.real_path) || it.is_named && !is_a_recipe(it));
    // Most of a repository's files have nothing that can matter. A declared environment is asked for by any of its own.
    let can_matter = |it: &&Entry| environment.is_declared || shelf.position(&it.real_path).is_some();
    let files = loose.filter(can_matter).map(|entry| entry.real_path.clone()).collect();
    Draft { environment, units, files }
}
