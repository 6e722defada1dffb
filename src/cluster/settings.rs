//! Follows Knative's ConfigMaps, and its release. A ConfigMap that is missing or invalid leaves the last good
//! settings, or the defaults.

use std::sync::Arc;
use std::sync::atomic::Ordering::AcqRel;

use kube::Client;
use kube::runtime::watcher::Config;

use super::watch::{Watch, WatchEvent, named};
use super::{Cache, Notice, api_of};
use crate::document::Field;
use crate::finding::Report;
use crate::knative::Kind;
use crate::knative::config::ConfigMap;
use crate::knative::config::detection::ReleaseSources;

/// Knative's own account may not see a KnativeServing, and its webhook reads none of the other ConfigMaps.
pub fn follow(client: &Client, namespace: &str, has_guards: bool, cache: &Arc<Cache>) {
    let maps = ConfigMap::SERVING.iter().filter(|map| has_guards || map.is_essential());
    cache.unread_config_maps.fetch_add(maps.clone().count() + usize::from(has_guards), AcqRel);
    for map in maps.copied() {
        let api = api_of(client, Kind::ConfigMap, namespace);
        let watch = Watch { api, config: named(map.name()), kind: "ConfigMap" };
        tokio::spawn(follow_one(watch, map.is_essential(), cache.clone(), move |object, cache| {
            adopt(map, object, cache)
        }));
    }
    if has_guards {
        let kind = Kind::KnativeServing;
        let api = api_of(client, kind, namespace);
        let watch = Watch { api, config: Config::default(), kind: kind.name() };
        tokio::spawn(follow_one(watch, false, cache.clone(), adopt_version));
    }
}

/// `adopt` gets `None` when there is no such object. We are not ready until an essential one is listed.
async fn follow_one(watch: Watch, is_essential: bool, cache: Arc<Cache>, adopt: impl Fn(Option<Field>, &Cache) + Sync) {
    let (mut is_listed, mut is_unread) = (false, true);
    let mut on = |event: WatchEvent| {
        let is_settled = match event {
            WatchEvent::ListEnds => true,
            WatchEvent::NotInstalled | WatchEvent::Forbidden => !is_essential,
            _ => false,
        };
        match event {
            WatchEvent::ListBegins => is_listed = false,
            WatchEvent::Listed(object) | WatchEvent::Applied(object) => {
                is_listed = true;
                adopt(Some(object), &cache);
            }
            WatchEvent::ListEnds if !is_listed => adopt(None, &cache),
            WatchEvent::Deleted(_) => adopt(None, &cache),
            _ => {}
        }
        if is_settled && std::mem::take(&mut is_unread) {
            cache.unread_config_maps.fetch_sub(1, AcqRel);
        }
        if cache.has_settings() {
            report_release(&cache);
        }
    };
    watch.run_as(!is_essential, &cache, &mut on).await;
}

fn adopt(map: ConfigMap, object: Option<Field>, cache: &Cache) {
    let name = map.name();
    let Some(object) = object else {
        if map.is_essential() {
            cache.metrics.config_valid(name).set(0);
            tracing::warn!(configmap = name, "missing. Keeping the last good settings, or the defaults");
        }
        return;
    };
    let mut report = Report::default();
    cache.settings.rcu(|current| {
        report = Report::default();
        let current = current.with_sources(|sources| sources.read_config_map(map, object));
        let next = current.with(name, object.get("data"), &mut report);
        if report.has_errors() { current } else { next }
    });
    if map.is_essential() {
        cache.metrics.config_valid(name).set((!report.has_errors()).into());
    }
    if let Some(fault) = report.findings.iter().find(|finding| finding.is_error()) {
        let at = fault.path.to_string();
        tracing::warn!(
            configmap = name,
            at,
            "invalid. Keeping the last good settings, or the defaults. `kn-usher check` explains the fault"
        );
    }
    cache.announce(&Notice::Resync);
}

fn adopt_version(knative_serving: Option<Field>, cache: &Cache) {
    let version = knative_serving.and_then(ReleaseSources::version_of);
    let before = cache.settings.rcu(|current| current.with_sources(|sources| sources.knative_serving = version));
    if before.release != cache.settings().release {
        cache.announce(&Notice::Resync);
    }
}

/// In the metrics, and in the log if it is news.
pub fn report_release(cache: &Cache) {
    let detected = cache.settings().detected();
    let (used, found) = (detected.release.nearest_known(), detected.release);
    if cache.metrics.set_release(used.to_string(), found.to_string(), detected.source.name()) {
        tracing::info!(release = %used, source = detected.source.name(), "following {detected}");
        detected.warning().inspect(|warning| tracing::warn!("{warning}"));
    }
}
