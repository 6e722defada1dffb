//! The cluster that an environment describes: its settings, and its other objects.

use std::collections::HashSet;

use serde_json::Value;

use super::placeholder::{Placeholders, Unfilled};
use super::{Options, Run};
use crate::document::{Document, yaml};
use crate::finding::Finding;
use crate::knative::config::{ConfigMap, Settings};
use crate::knative::release::Release;
use crate::report::Skipped;
use crate::sources::deployment::Environment;
use crate::world::World;

#[derive(Clone, Default)]
pub struct Surroundings {
    pub world: World,
    pub unfilled: Unfilled,
    /// The inputs that the settings come from.
    configuring: Vec<Value>,
    /// Those among them that Knative could not load.
    refused: Vec<ConfigMap>,
    /// As the user has named it.
    release: Option<Release>,
    /// Whether a kustomization that was not built may change the settings.
    pub has_unseen_edits: bool,
}

impl Surroundings {
    pub fn of(environment: &Environment, run: &Run) -> Self {
        let (options, release) = (run.options, environment.release.or(run.options.release));
        let mut own = Self { world: World::new(&options.knative_namespace, release), release, ..Self::default() };
        if !options.stock_only && environment.members.iter().any(|at| !run.inputs[*at].source.is_made()) {
            own.unfilled.images.clone_from(&run.deployment.images);
        }
        own = own.adding(environment.positions(), run);
        let has_unseen_edits = options.config.is_empty()
            && (environment.may_have_any_settings || environment.has_unseen_edits && !own.configuring.is_empty());
        Self { world: options.cluster.clone().unwrap_or(own.world), has_unseen_edits, ..own }
    }

    /// Of two objects with one name, the last counts. Those of `--config` win over all.
    pub fn adding<'p>(mut self, positions: impl IntoIterator<Item = &'p usize>, run: &Run) -> Self {
        let Self { world, unfilled, configuring, refused, release, .. } = &mut self;
        let (options, mut patches) = (run.options, Vec::new());
        for input in positions.into_iter().map(|at| &run.inputs[*at]) {
            let is_patch = input.unfinished == Some(Skipped::KustomizePatches);
            for resident in input.residents().filter(|_| is_patch || !input.is_skipped()) {
                let object = &resident.object;
                unfilled.note(object);
                if !is_patch && (input.source.entry.is_named || run.unfitness(&resident).is_none()) {
                    object.read(|object| world.add(object, options.namespace())).unwrap_or_default();
                }
                if !options.is_configured_by(object) {
                    continue;
                }
                let mut value = object.to_value();
                if !options.stock_only {
                    Placeholders::of(object.node, &HashSet::new()).remove_from(&mut value);
                }
                if is_patch { patches.push(value) } else { configuring.push(value) }
            }
        }
        patches.into_iter().for_each(|patch| apply_patch(patch, configuring));
        for object in &options.config {
            world.add(Document::of(object).unwrap_or_default().root(), options.namespace());
        }
        world.settings = Settings::of_flag(*release).into();
        // A fault in the inputs' settings is found again when they are judged, with its place.
        *refused = world.configure(configuring).into_iter().map(|(map, _)| map).collect();
        world.configure(&options.config);
        self
    }

    /// With the same settings, and no objects.
    pub fn emptied(&self) -> Self {
        let mut world = World::new(self.world.knative_namespace(), None);
        world.settings = self.world.settings.clone();
        Self { world, ..Self::default() }
    }

    /// A cluster goes on with the settings that it had, where it cannot load a new ConfigMap.
    pub fn keep_refused_settings_of(&mut self, earlier: &Self) {
        for &map in &self.refused {
            let data = Document::build(|root| {
                root.map(earlier.world.settings.values(map).entries(), |slot, text| slot.text(text))
            });
            self.world.settings = self.world.settings.with_data(map, data.root()).into();
        }
    }

    /// As they would be once those ConfigMaps and KnativeServings were applied.
    pub fn with<'v>(&self, applied: impl Iterator<Item = &'v Value>, options: &Options) -> Self {
        let (mut world, mut configuring) = (self.world.clone(), [&*self.configuring, &options.config].concat());
        for object in applied {
            world.add(Document::of(object).unwrap_or_default().root(), options.namespace());
            let (text, mut known) = (object.to_string(), object.clone());
            if let Ok(root) = yaml::parse(&text, 0..text.len()) {
                Placeholders::of(&root, &HashSet::new()).remove_from(&mut known);
            }
            configuring.push(known);
        }
        world.settings = Settings::of_flag(self.release).into();
        world.configure(&configuring);
        Self { world, unfilled: self.unfilled.clone(), configuring, refused: Vec::new(), ..*self }
    }

    /// A cluster of which nothing is known but this object.
    pub fn alone(object: &yaml::Object, options: &Options) -> Self {
        let (mut world, configuring) =
            (World::new(&options.knative_namespace, options.release), vec![object.to_value()]);
        object.read(|object| world.add(object, options.namespace())).unwrap_or_default();
        world.configure(&configuring);
        Self { world, configuring, release: options.release, ..Self::default() }
    }

    pub fn under(&self, release: Release) -> Self {
        let mut other = self.clone();
        other.world.settings = self.world.settings.in_release(release).into();
        other
    }

    /// For a denial of Knative's that a setting could lift.
    pub fn assumption_behind(&self, finding: &Finding) -> Option<String> {
        let name = ConfigMap::named(finding.config_map?)?;
        if self.has_unseen_edits && self.configuring.is_empty() {
            return Some(format!(
                "The repository has several sets of settings. Say whose {name} counts, with [[environments]]"
            ));
        } else if self.has_unseen_edits {
            return Some(format!("A kustomization that was not built may change {name}"));
        }
        (!self.world.settings.has_seen(name)).then(|| {
            format!("The inputs have no {name}, so Knative's defaults were assumed. Give your cluster's with --config")
        })
    }
}

/// Where a kustomization is not built, its patch is not judged, but a feature that it turns on is on.
fn apply_patch(patch: Value, objects: &mut Vec<Value>) {
    let is_its_target =
        |it: &&mut Value| it["kind"] == patch["kind"] && it["metadata"]["name"] == patch["metadata"]["name"];
    match objects.iter_mut().rev().find(is_its_target) {
        Some(target) => json_patch::merge(target, &patch),
        None => objects.push(patch),
    }
}
