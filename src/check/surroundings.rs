//! The cluster that an environment describes: its settings, and its other objects.

use std::collections::HashSet;

use serde_json::Value;

use super::placeholder::{Placeholders, Unfilled};
use super::{Options, Run};
use crate::document::{Document, yaml};
use crate::finding::{Finding, Report};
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
    /// As the user has named it.
    release: Option<Release>,
    /// Whether a kustomization that was not built may change the settings.
    pub has_unseen_edits: bool,
}

impl Surroundings {
    pub fn of(environment: &Environment, run: &Run) -> Self {
        let (options, release) = (run.options, environment.release.or(run.options.release));
        let (mut world, mut configuring, mut patches) =
            (World::new(&options.knative_namespace, release), Vec::new(), Vec::new());
        let mut unfilled = Unfilled::default();
        if !options.stock_only && environment.members.iter().any(|at| !run.inputs[*at].source.is_made()) {
            unfilled.images.clone_from(&run.deployment.images);
        }
        for input in environment.positions().map(|at| &run.inputs[*at]) {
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
                if is_patch { &mut patches } else { &mut configuring }.push(value);
            }
        }
        patches.into_iter().for_each(|patch| apply_patch(patch, &mut configuring));
        for object in &options.config {
            world.add(Document::of(object).unwrap_or_default().root(), options.namespace());
        }
        // A fault in the inputs' settings is found again when they are judged, with its place.
        world.configure(&configuring);
        world.configure(&options.config);
        let world = options.cluster.clone().unwrap_or(world);
        let has_unseen_edits = options.config.is_empty()
            && (environment.may_have_any_settings || environment.has_unseen_edits && !configuring.is_empty());
        Self { world, unfilled, configuring, release, has_unseen_edits }
    }

    /// A cluster goes on with the settings that it had, where it cannot load a new ConfigMap.
    pub fn keep_refused_settings_of(&mut self, earlier: &Self) {
        for (map, _) in self.world.clone().configure(&self.configuring) {
            let data = Document::build(|root| {
                root.map(earlier.world.settings.values(map).entries(), |slot, text| slot.text(text))
            });
            self.world.settings = self.world.settings.with(map.name(), data.root(), &mut Report::default()).into();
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
        Self { world, unfilled: self.unfilled.clone(), configuring, ..*self }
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
        let mut world = self.world.clone();
        world.settings = world.settings.in_release(release).into();
        Self { world, unfilled: self.unfilled.clone(), configuring: Vec::new(), ..*self }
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
