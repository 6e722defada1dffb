//! For `ensure`: the KnativeServing to create, and what one still lacks.

use serde_json::{Value, json};

use crate::document::syntax::{Listed, OneLine, Quoted};
use crate::document::{Document, Field};
use crate::finding::Report;
use crate::knative::condition::READY;
use crate::knative::config::network;
use crate::knative::{Kind, Object};
use crate::rules::guards::Policy;
use crate::rules::{Endpoint, Request, Stage, judge};
use crate::world::{Cached, KnativeServing, World};

/// `--set section.key=value`
#[derive(Clone, Debug)]
pub struct Setting {
    pub section: String,
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn is_the_ingress_class(&self) -> bool {
        self.section.trim_start_matches("config-") == "network" && network::INGRESS_CLASS.contains(&&*self.key)
    }
}

/// The object after `/mutate`, and what `/validate` says of it.
pub fn new_serving(
    namespace: &str,
    name: &str,
    settings: &[Setting],
    policy: &Policy,
) -> Result<(Value, Report), Box<dyn std::error::Error + Send + Sync>> {
    let kind = Kind::KnativeServing;
    let mut object = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {"namespace": namespace, "name": name}, "spec": {}});
    for Setting { section, key, value } in settings {
        // One spelling for each section, as the other would hide it.
        object["spec"]["config"][section.strip_prefix("config-").unwrap_or(section)][key] = json!(value);
    }
    let verdict = |object: &Value, endpoint| {
        let document = Document::of(object).unwrap_or_default();
        let request = Request::create(kind, namespace, document.root());
        judge(World::default().lister(), policy, &request, &[Stage::Webhook(endpoint)])
    };
    let defaults = verdict(&object, Endpoint::Mutate).edits;
    json_patch::patch(&mut object, &defaults.to_patch())?;
    let report = verdict(&object, Endpoint::Validate).report;
    Ok((object, report))
}

/// Empty once it is ready, its Deployments are available and `config_maps` hold its settings.
pub fn waiting_for(serving: &Cached<KnativeServing>, world: &World, config_maps: &[Field]) -> Vec<String> {
    if serving.meta.terminating {
        return vec!["a KnativeServing that is not being deleted. Run this again once it has gone".into()];
    }
    let mut lacks = Vec::new();
    let generation = serving.meta.generation;
    if !serving.status.is_ready_at(generation) {
        lacks.push(match serving.status.ready_at(generation) {
            Some(it) => format!("{READY}, which is {:?} ({}: {})", it.state, OneLine(&it.reason), OneLine(&it.message)),
            None => format!("the operator to report on generation {generation}"),
        });
    }
    let deployments = world.lister().deployments_of(&serving.meta);
    let unavailable = Vec::from_iter(deployments.filter(|it| !it.available).map(|it| &it.meta.name));
    if !unavailable.is_empty() {
        lacks.push(format!("Deployments to be available: {}", Listed(&unavailable)));
    }
    let document = serving.document();
    let sections = document.root().spec().get("config");
    for (name, section) in sections.members() {
        let config_map = format!("config-{}", name.strip_prefix("config-").unwrap_or(name));
        if name != config_map && sections.entry(&config_map).exists() {
            continue;
        }
        let live = config_maps.iter().find(|found| found.name() == config_map || found.name() == name);
        let is_held =
            |key: &str, value: Field| live.is_some_and(|live| live.get("data").entry(key).as_str() == value.as_str());
        let missing: Vec<_> =
            section.members().filter(|(key, value)| !is_held(key, *value)).map(|(key, _)| Quoted(key)).collect();
        if !missing.is_empty() {
            lacks.push(format!("the ConfigMap {} to hold {}", Quoted(&config_map), Listed(&missing)));
        }
    }
    lacks
}
