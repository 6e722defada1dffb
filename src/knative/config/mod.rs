//! Knative's ConfigMaps, parsed into immutable settings.
//!
//! ```text
//! table ──▶ validate ──▶ /config-validation, and the guards on settings
//!   └─────▶ Settings::get ──▶ any key's value, and its origin
//!                └──▶ autoscaler, defaults, domain, features, network: what every review reads, parsed once
//! ```

pub mod annotation;
pub mod autoscaler;
pub mod bound;
mod constraints;
pub mod defaults;
pub mod detection;
pub mod domain;
pub mod embedded;
pub mod features;
pub mod form;
pub mod gateways;
pub mod key;
pub mod leader_election;
mod map;
pub mod network;
mod operator;
mod plugins;
pub mod setting;
pub mod table;
#[cfg(test)]
mod tests;
mod validate;

use std::sync::Arc;

pub use self::annotation::Annotation;
use self::autoscaler::Autoscaler;
use self::defaults::Defaults;
use self::detection::ReleaseSources;
use self::domain::Domains;
use self::features::Features;
pub use self::key::Key;
use self::leader_election::LeaderElection;
pub use self::map::{ConfigMap, NAMES};
use self::network::Network;
pub use self::operator::{laid_over, section_of};
use self::setting::{Entries, Setting, Values};
pub use self::validate::validate;
use crate::document::Field;
use crate::finding::Report;
use crate::knative::release::Release;

/// The key that holds a ConfigMap's documentation.
pub const EXAMPLE: &str = "_example";

/// In the order of [`ConfigMap`].
type Maps = [Option<Arc<Entries>>; ConfigMap::ALL.len()];

#[derive(Clone)]
pub struct Settings {
    /// The release whose rules apply. Always one that we know.
    pub release: Release,
    /// Set while Knative's release is not one that we know.
    pub release_warning: Option<Arc<str>>,
    sources: ReleaseSources,
    maps: Maps,
    /// The suffix of the cluster's DNS, which no ConfigMap holds.
    pub cluster_domain: Arc<str>,
    pub autoscaler: Arc<Autoscaler>,
    pub defaults: Arc<Defaults>,
    pub domains: Arc<Domains>,
    pub features: Arc<Features>,
    pub gateways: Arc<[gateways::Gateway]>,
    pub leader_election: Arc<LeaderElection>,
    pub network: Arc<Network>,
}

impl Default for Settings {
    /// The newest release, with no ConfigMap seen.
    fn default() -> Self {
        Self::new(ReleaseSources::default(), Maps::default(), "cluster.local".into())
    }
}

impl Settings {
    /// With no ConfigMap seen yet. `flag` is `--knative-version`.
    pub fn of_flag(flag: Option<Release>) -> Self {
        Self::default().with_sources(|sources| sources.flag = flag)
    }

    fn new(sources: ReleaseSources, maps: Maps, cluster_domain: Arc<str>) -> Self {
        let release = sources.detected().release.nearest_known();
        let values = |map: ConfigMap| Values { entries: maps[map as usize].as_deref(), release };
        Self {
            autoscaler: Arc::new(Autoscaler::new(values(ConfigMap::Autoscaler))),
            defaults: Arc::new(Defaults::new(values(ConfigMap::Defaults))),
            domains: Arc::new(Domains::new(values(ConfigMap::Domain))),
            features: Arc::new(Features::new(values(ConfigMap::Features))),
            gateways: gateways::read(values).into(),
            leader_election: Arc::new(LeaderElection::new(values(ConfigMap::LeaderElection))),
            network: Arc::new(Network::new(values(ConfigMap::Network))),
            release,
            release_warning: sources.detected().warning().map(Arc::from),
            sources,
            maps,
            cluster_domain,
        }
    }

    /// As [`with_data`](Self::with_data), and reports the faults in `data`.
    pub fn with(&self, name: &str, data: Field, report: &mut Report) -> Self {
        let Some(map) = ConfigMap::named(name) else { return self.clone() };
        validate(map, data, self.release, report);
        self.with_data(map, data)
    }

    /// These settings, with one ConfigMap's replaced by `data`. A key at fault has its default.
    pub fn with_data(&self, map: ConfigMap, data: Field) -> Self {
        let mut next = self.clone();
        next.maps[map as usize] = Some(Arc::new(setting::entries(data.members())));
        let values = next.values(map);
        match map {
            ConfigMap::Autoscaler => next.autoscaler = Arc::new(Autoscaler::new(values)),
            ConfigMap::Defaults => next.defaults = Arc::new(Defaults::new(values)),
            ConfigMap::Domain => next.domains = Arc::new(Domains::new(values)),
            ConfigMap::Features => next.features = Arc::new(Features::new(values)),
            ConfigMap::LeaderElection => next.leader_election = Arc::new(LeaderElection::new(values)),
            ConfigMap::Network => next.network = Arc::new(Network::new(values)),
            ConfigMap::Istio | ConfigMap::Contour | ConfigMap::Gateway => {
                next.gateways = gateways::read(|map| next.values(map)).into()
            }
            _ => {}
        }
        next
    }

    /// The same ConfigMaps, as the release that the changed sources point to reads them.
    pub fn with_sources(&self, change: impl FnOnce(&mut ReleaseSources)) -> Self {
        let mut sources = self.sources.clone();
        change(&mut sources);
        if sources.detected().release.nearest_known() == self.release {
            return Self { release_warning: sources.detected().warning().map(Arc::from), sources, ..self.clone() };
        }
        Self::new(sources, self.maps.clone(), self.cluster_domain.clone())
    }

    /// Whether no verdict can differ.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.release, &self.maps) == (other.release, &other.maps)
    }

    pub fn in_release(&self, release: Release) -> Self {
        self.with_sources(|sources| sources.flag = Some(release))
    }

    pub fn detected(&self) -> detection::Detected {
        self.sources.detected()
    }

    /// The value in effect.
    pub fn get(&self, key: &'static Key) -> Setting<'_> {
        self.values(key.map).get(key)
    }

    pub fn values(&self, map: ConfigMap) -> Values<'_> {
        Values { entries: self.maps[map as usize].as_deref(), release: self.release }
    }

    /// Whether the cluster or the files have it. If not, its defaults are only assumed.
    pub fn has_seen(&self, map: ConfigMap) -> bool {
        self.maps[map as usize].is_some()
    }
}
