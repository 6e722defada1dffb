//! Effects of the settings themselves: what changes, how many Services it reaches, and what it restarts or collects.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::{Edit, Effect, Site, What};
use crate::document::Field;
use crate::document::syntax::quantity::Quantity;
use crate::finding::Related;
use crate::knative::config::annotation::Place;
use crate::knative::config::detection::Source;
use crate::knative::config::form::Form;
use crate::knative::config::table::{deployment, features, gc, logging, network, observability};
use crate::knative::config::{Annotation, ConfigMap, Key, Settings};
use crate::knative::release::V1_19;
use crate::knative::{Kind, Object};
use crate::world::model::domain_for;
use crate::world::{Coverage, Lister, Revision, Service};

/// Of the keys that share a prefix, such as domains. Each takes a pass over the Services.
const MAX_ENTRIES: usize = 100;

/// The ConfigMaps that Knative's validation of an object reads.
pub(super) const READ_BY_VALIDATION: [ConfigMap; 3] = [ConfigMap::Features, ConfigMap::Defaults, ConfigMap::Autoscaler];

/// By value, so that another spelling, or the default written out, is no change.
pub(super) fn differs(key: &'static Key, before: &Settings, after: &Settings) -> bool {
    let (old, new) = (before.get(key), after.get(key));
    old.value != new.value
        && match key.form(after.release) {
            Form::Quantity => {
                Quantity::parse(old.text).map(Quantity::milli) != Quantity::parse(new.text).map(Quantity::milli)
            }
            Form::Yaml(_) => old.yaml() != new.yaml(),
            Form::List => BTreeSet::from_iter(old.list()) != BTreeSet::from_iter(new.list()),
            _ => old.text != new.text,
        }
}

pub(super) fn changed_keys(map: ConfigMap, before: &Settings, after: &Settings) -> impl Iterator<Item = &'static Key> {
    let keys = map.keys_in(after.release).filter(|key| key.prefix().is_none() && key.releases.contains(before.release));
    keys.filter(|key| differs(key, before, after))
}

fn is_edited(map: ConfigMap, before: &Settings, after: &Settings) -> bool {
    before.values(map).entries().ne(after.values(map).entries())
}

/// Whether anything differs that Knative's validation reads.
pub(super) fn may_refuse(before: &Settings, after: &Settings) -> bool {
    before.release != after.release || READ_BY_VALIDATION.into_iter().any(|map| is_edited(map, before, after))
}

/// Whether the change can have an effect on an object that stays as it is.
pub fn reach_objects(before: &Settings, after: &Settings) -> bool {
    before.domains.iter().ne(after.domains.iter())
        || changed_keys(ConfigMap::Network, before, after).next().is_some()
        || may_refuse(before, after)
}

pub(super) fn upgrade(before: &Settings, after: &Settings) -> Edit {
    let words = format!("Knative's release changes from {} to {}", before.detected().release, after.detected().release);
    Edit { site: Site::Release, words }
}

/// Whether Knative's controller writes the key into each Revision's Pod, so that a change rolls its Deployment.
fn is_in_pods(key: &'static Key, before: &Settings, after: &Settings) -> bool {
    use deployment::{ALWAYS_SCHEDULABLE, DIGEST_TIMEOUT, PROGRESS_DEADLINE, SKIPPED_REGISTRIES};
    use features::{AUTODETECT_HTTP2, MOUNT_POD_INFO, SIDECAR_PROBES, SIDECAR_RESOURCE_DEFAULTS};
    use observability::{METRICS_BACKEND, METRICS_PERIOD, OPENCENSUS_TLS, REVISION_URL};
    match key.map {
        ConfigMap::Deployment => {
            ![ALWAYS_SCHEDULABLE, DIGEST_TIMEOUT, PROGRESS_DEADLINE, SKIPPED_REGISTRIES].contains(&key)
        }
        ConfigMap::Features => {
            [AUTODETECT_HTTP2, MOUNT_POD_INFO, SIDECAR_PROBES, SIDECAR_RESOURCE_DEFAULTS].contains(&key)
                && before.get(key).is_on() != after.get(key).is_on()
        }
        // Since 1.19, the sidecar gets the whole of it.
        ConfigMap::Observability => {
            after.release >= V1_19 || ![METRICS_BACKEND, METRICS_PERIOD, OPENCENSUS_TLS, REVISION_URL].contains(&key)
        }
        ConfigMap::Tracing => true,
        _ => [logging::LOGGER, network::SYSTEM_INTERNAL_TLS].contains(&key),
    }
}

/// Whether the key now keeps fewer Revisions. Where all are in sight, some Configuration must have enough to lose one.
fn collects(key: &'static Key, before: &Settings, after: &Settings, world: Lister) -> bool {
    let limit = |settings: &Settings, key| {
        let setting = settings.get(key);
        setting.integer().or(setting.duration().map(|it| it.as_secs())).unwrap_or(i64::MAX)
    };
    let has_enough = || {
        let mut unused = HashMap::<_, i64>::new();
        for revision in world.all::<Revision>().filter(|it| it.routing_state.as_deref() == Some("reserve")) {
            let owner = (&revision.meta.namespace, revision.meta.controlled_by(Kind::Configuration));
            *unused.entry(owner).or_default() += 1;
        }
        let spared = limit(after, if key == gc::MAX_REVISIONS { key } else { gc::MIN_REVISIONS });
        unused.values().any(|count| *count > spared)
    };
    key.map == ConfigMap::Gc
        && limit(after, key) < limit(before, key)
        && (world.coverage(Kind::Revision) < Coverage::All || has_enough())
}

fn overrides(service: Field, row: &Annotation) -> bool {
    let holder = if row.place() == Place::Annotations { service } else { service.spec().get("template") };
    holder.annotations().first_of(row).is_some_and(|it| !it.text().is_empty())
}

/// One for each setting in effect that changes. `world` has the Services that they reach.
pub fn of_settings(before: &Settings, after: &Settings, world: Lister) -> Vec<Effect> {
    let count = |is_reached: &dyn Fn(Field) -> bool| {
        world.all::<Service>().filter(|it| is_reached(it.document().root())).count()
    };
    let all = || world.all::<Service>().count();
    let effect = |what, map: ConfigMap, values: [Option<&str>; 2], reach, edit| {
        let consequence = match what {
            What::PodsRestart => "restarts the Pods of every Revision",
            What::RevisionsCollected => "keeps fewer Revisions, so some are collected",
            _ => "changes a setting",
        };
        let object =
            Related { kind: "ConfigMap", namespace: world.knative_namespace().into(), name: map.name().into() };
        let [before, after] = values.map(Value::from);
        Effect { what, object, before, after, consequence: consequence.into(), reach, edit }
    };
    let mut effects = Vec::new();
    for map in ConfigMap::ALL.iter().copied().filter(|map| is_edited(*map, before, after)) {
        for key in changed_keys(map, before, after) {
            let what = match key {
                _ if is_in_pods(key, before, after) => What::PodsRestart,
                _ if collects(key, before, after, world) => What::RevisionsCollected,
                _ => What::SettingChanges,
            };
            let reach = match Annotation::all().find(|row| row.setting == Some(key)) {
                Some(row) => Some(count(&|service| !overrides(service, row))),
                None => (map != ConfigMap::LeaderElection).then(all),
            };
            let texts = [before, after].map(|it| Some(it.get(key).text));
            effects.push(effect(what, map, texts, reach, Edit::of_key(key, before, after)));
        }
        let entries = [before, after].map(|it| HashMap::<_, _>::from_iter(it.values(map).entries()));
        let names =
            entries.iter().flat_map(HashMap::keys).copied().filter(|it| entries[0].get(it) != entries[1].get(it));
        let names = BTreeSet::from_iter(names.filter(|name| map.key(name).is_some_and(|key| key.prefix().is_some())));
        for name in names.into_iter().take(MAX_ENTRIES) {
            let texts = entries.each_ref().map(|it| it.get(name).copied());
            let has_it =
                |service: Field| [before, after].iter().any(|it| domain_for(service.labels(), it) == Some(name));
            let (what, reach) = match map {
                ConfigMap::Domain if before.domains.selector(name) == after.domains.selector(name) => continue,
                ConfigMap::Domain => (What::SettingChanges, Some(count(&has_it))),
                _ if name == "loglevel.queueproxy" => (What::PodsRestart, Some(all())),
                _ => (What::SettingChanges, None),
            };
            effects.push(effect(what, map, texts, reach, Edit::of_entry(map, name, before, after)));
        }
    }
    // Each release has a sidecar of its own. A release that only a flag or a default names says nothing of a cluster.
    let releases = [before, after].map(Settings::detected);
    let is_installed = releases.iter().all(|it| matches!(it.source, Source::Label(_) | Source::KnativeServing));
    if is_installed && releases[0].release != releases[1].release {
        let texts = releases.map(|it| it.release.to_string());
        let texts = texts.each_ref().map(|it| Some(it.as_str()));
        effects.push(effect(What::PodsRestart, ConfigMap::Deployment, texts, Some(all()), upgrade(before, after)));
    }
    effects
}
