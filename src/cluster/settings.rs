//! Follows Knative's ConfigMaps. One that is missing or invalid leaves the last good settings, or the defaults.

use std::sync::Arc;
use std::sync::atomic::Ordering::AcqRel;

use kube::Client;

use super::watch::{Watch, WatchEvent, named};
use super::{Cache, Notice, api, resource};
use crate::config;
use crate::finding::Report;
use crate::json::Field;

pub fn follow(client: &Client, namespace: &str, cache: &Arc<Cache>) {
    cache.unread_config_maps.fetch_add(config::LIVE.len(), AcqRel);
    for name in config::LIVE {
        let api = api(client, &resource("v1", "ConfigMap", "configmaps"), namespace);
        tokio::spawn(follow_one(Watch { api, config: named(name), kind: "ConfigMap" }, name, cache.clone()));
    }
}

async fn follow_one(watch: Watch, name: &'static str, cache: Arc<Cache>) {
    let (mut is_listed, mut is_unread) = (false, true);
    let missing = || {
        cache.metrics.config_valid(name).set(0);
        tracing::warn!(configmap = name, "missing. Keeping the last good settings, or the defaults");
    };
    let mut on = |event: WatchEvent| match event {
        WatchEvent::ListBegins => is_listed = false,
        WatchEvent::Listed(config_map) | WatchEvent::Applied(config_map) => {
            is_listed = true;
            adopt(name, config_map.get("data"), &cache);
        }
        WatchEvent::ListEnds => {
            if !is_listed {
                missing();
            }
            if std::mem::take(&mut is_unread) {
                cache.unread_config_maps.fetch_sub(1, AcqRel);
            }
        }
        WatchEvent::Deleted(_) => missing(),
        WatchEvent::NotInstalled | WatchEvent::Forbidden => {}
    };
    watch.run(&cache, &mut on).await;
}

fn adopt(name: &'static str, data: Field, cache: &Cache) {
    let mut report = Report::default();
    cache.settings.rcu(|current| {
        report = Report::default();
        let next = current.with(name, data, &mut report);
        if report.has_errors() { current.clone() } else { Arc::new(next) }
    });
    cache.metrics.config_valid(name).set((!report.has_errors()).into());
    match report.findings.iter().find(|finding| finding.is_error()) {
        Some(fault) => {
            let at = fault.path.to_string();
            tracing::warn!(
                configmap = name,
                at,
                "invalid. Keeping the last good settings, or the defaults. `kn-usher check` explains the fault"
            );
        }
        None => cache.announce(&Notice::Resync),
    }
}
