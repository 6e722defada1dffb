//! Keeps the cache's settings up with Knative's ConfigMaps. One that is missing or invalid leaves the last good ones.

use super::{Cache, Notice};
use crate::knative::config::ConfigMap;

/// After news of that ConfigMap or, without one, of the KnativeServing.
pub(super) fn renew(map: Option<ConfigMap>, cache: &Cache) {
    let before = cache.settings();
    let invalid = cache.update(|world| world.read_settings());
    if let Some(map) = map {
        let (name, faults) = (map.name(), invalid.iter().find(|(other, _)| *other == map));
        let is_missing = cache.world().config_maps.get(&cache.knative_namespace, name).is_none();
        if let Some(fault) = faults.and_then(|(_, report)| report.findings.iter().find(|it| it.is_error())) {
            let at = fault.path.to_string();
            tracing::warn!(
                configmap = name,
                at,
                "invalid. Keeping the last good settings, or the defaults. `kn-usher check` explains the fault"
            );
        } else if is_missing && map.is_essential() {
            tracing::warn!(configmap = name, "missing. Keeping the last good settings, or the defaults");
        }
        if map.is_essential() {
            cache.metrics.config_valid(name).set((faults.is_none() && !is_missing).into());
        }
    }
    if !before.is_same_as(&cache.settings()) {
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
