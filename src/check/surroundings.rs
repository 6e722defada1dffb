//! The cluster that the inputs describe: its settings, and its other objects.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::creation::Cluster;
use super::input::Input;
use super::placeholder::{Placeholders, Unfilled};
use super::{Found, Options};
use crate::document::yaml;
use crate::document::{Document, Field, Path, Step};
use crate::finding::{Finding, Severity};
use crate::knative::config::{self, ConfigMap, Settings};
use crate::knative::release::Release;
use crate::knative::{Kind, Object};
use crate::report::{Diagnostic, Skipped, Subject};
use crate::rules::Context;
use crate::rules::guards::Policy;
use crate::rules::guards::files::config_duplicate;
use crate::sources::{identity, triage};
use crate::world::World;

pub struct Surroundings {
    pub world: World,
    pub unfilled: Unfilled,
    /// The inputs that the settings come from.
    configuring: Vec<Value>,
}

impl Surroundings {
    /// With the settings that contradict an earlier one, for each input.
    pub fn of(inputs: &[Input], images: HashSet<String>, options: &Options) -> (Self, Vec<Found>) {
        let mut unfilled = Unfilled::new(if options.stock_only { HashSet::new() } else { images });
        let (mut world, mut configuring, mut patches) =
            (World::new(&options.knative_namespace, options.release), Vec::new(), Vec::new());
        let mut namesakes = Namesakes { options, last: HashMap::new() };
        let mut duplicates = Vec::from_iter(inputs.iter().map(|_| Found::new()));
        for (input, duplicates) in inputs.iter().zip(&mut duplicates) {
            let is_patch = input.unfinished == Some(Skipped::KustomizePatches);
            let may_hold_placeholders = input.source.text.contains('$') || input.source.text.contains("{{");
            for object in input.objects().filter(|_| is_patch || !input.is_skipped()) {
                if may_hold_placeholders {
                    unfilled.note(object.node);
                }
                if !is_patch && (input.source.entry.is_named || !triage::is_cloud_runs(&object)) {
                    object.read(|object| world.add(object, options.namespace())).unwrap_or_default();
                }
                if !super::is_a_setting(object.kind)
                    || !matches!(identity::of(&object, &options.knative_namespace), Some(Ok(_)))
                {
                    continue;
                }
                let mut value = object.to_value();
                if !options.stock_only {
                    Placeholders::of(object.node, &HashSet::new()).remove_from(&mut value);
                }
                if is_patch {
                    patches.push(value);
                } else {
                    duplicates.extend(namesakes.contradiction(&object, &value, input));
                    configuring.push(value);
                }
            }
        }
        patches.into_iter().for_each(|patch| apply_patch(patch, &mut configuring));
        for object in &options.config {
            world.add(Document::of(object).unwrap_or_default().root(), options.namespace());
        }
        // A fault in the inputs' settings is found again when they are judged, with its place.
        world.configure(&configuring);
        world.configure(&options.config);
        (Self { world, unfilled, configuring }, duplicates)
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
        world.settings = Settings::of_flag(options.release).into();
        world.configure(&configuring);
        Self { world, unfilled: self.unfilled.clone(), configuring }
    }

    /// A cluster of which nothing is known but this object.
    pub fn alone(object: &yaml::Object, release: Option<Release>, options: &Options) -> Self {
        let (mut world, configuring) = (World::new(&options.knative_namespace, release), vec![object.to_value()]);
        object.read(|object| world.add(object, options.namespace())).unwrap_or_default();
        world.configure(&configuring);
        Self { world, unfilled: Unfilled::new(HashSet::new()), configuring }
    }

    pub fn under(&self, release: Release) -> Self {
        let mut world = self.world.clone();
        world.settings = world.settings.in_release(release).into();
        Self { world, unfilled: self.unfilled.clone(), configuring: Vec::new() }
    }

    pub fn cluster<'c>(&'c self, policy: &'c Policy, options: &'c Options) -> Cluster<'c> {
        Cluster {
            context: Context { policy, world: &self.world },
            has_guards: !options.stock_only,
            namespace: options.namespace(),
            knows_namespace: options.namespace.is_some(),
            unfilled: &self.unfilled,
        }
    }

    /// For a denial of Knative's that a setting could lift.
    pub fn assumption_behind(&self, finding: &Finding) -> Option<String> {
        let name = ConfigMap::named(finding.config_map?).filter(|map| !self.world.settings.has_seen(*map))?;
        Some(format!(
            "The inputs have no {name}, so Knative's defaults were assumed. Give your cluster's with --config"
        ))
    }
}

fn configures(object: &Value, name: &'static str) -> bool {
    let document = Document::of(object).unwrap_or_default();
    match document.root().kind() {
        Some(Kind::ConfigMap) => document.root().name() == name,
        Some(Kind::KnativeServing) if name == Kind::KnativeServing.name() => true,
        Some(Kind::KnativeServing) => config::section_of(document.root(), name).exists(),
        _ => false,
    }
}

/// A patch is not judged, but a feature that it turns on is on.
fn apply_patch(patch: Value, objects: &mut Vec<Value>) {
    let is_its_target =
        |it: &&mut Value| it["kind"] == patch["kind"] && it["metadata"]["name"] == patch["metadata"]["name"];
    match objects.iter_mut().rev().find(is_its_target) {
        Some(target) => json_patch::merge(target, &patch),
        None => objects.push(patch),
    }
}

struct Namesakes<'o> {
    options: &'o Options,
    /// The settings and the file of the last ConfigMap of each name, and of the last KnativeServing.
    last: HashMap<&'static str, (Value, String)>,
}

impl Namesakes<'_> {
    fn contradiction(
        &mut self,
        object: &yaml::Object,
        value: &Value,
        input: &Input,
    ) -> Option<(yaml::Span, Diagnostic)> {
        let (name, data) = if object.kind == Kind::KnativeServing.name() {
            let config = value["spec"]["config"].as_object().cloned().unwrap_or_default();
            (Kind::KnativeServing.name(), json!([config, value["spec"]["version"]]))
        } else {
            let mut data = value["data"].as_object().cloned().unwrap_or_default();
            data.remove(config::EXAMPLE);
            (*config::NAMES.iter().find(|name| **name == object.metadata("name"))?, data.into())
        };
        let here = input.source.name();
        let (_, there) =
            self.last.insert(name, (data.clone(), here.clone())).filter(|(earlier, _)| *earlier != data)?;
        if self.options.config.iter().any(|object| configures(object, name)) {
            return None;
        }
        let message = say!(
            "{name} in {here} differs from the one before it, in {there}, and the last one wins",
            "Check each \
             environment in a run of its own, or choose one with --config"
        );
        let path = Path(["metadata", "name"].map(|key| Step::Key(key.into())).into());
        let grade = |written: Field| {
            let finding = Finding::new(config_duplicate::GUARD.rule(), Severity::Warning, path.clone(), message);
            self.options.policy.grade(&config_duplicate::GUARD, finding, written)
        };
        let finding = object.read(grade).ok().flatten().filter(|_| !self.options.stock_only)?;
        Some((object.node.span_of(&path), Diagnostic::of(&finding).about(&Subject::written(object), &path)))
    }
}
