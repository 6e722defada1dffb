//! Knative's ConfigMaps, parsed into one immutable snapshot.
//!
//! Each parser takes a ConfigMap's `data`, reports every fault, and gives what it could read. The same parser serves
//! `/config-validation`, the live settings and the guard `config-invalid`.

pub mod autoscaler;
pub mod bound;
mod checked;
pub mod data;
pub mod defaults;
pub mod domain;
mod embedded;
pub mod features;
pub mod leader_election;
pub mod network;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::autoscaler::Autoscaler;
use self::data::Data;
use self::defaults::Defaults;
use self::domain::Domains;
use self::features::Features;
use self::leader_election::LeaderElection;
use self::network::Network;
use crate::finding::Report;
use crate::json::{Document, Field};

/// The key that holds a ConfigMap's documentation.
pub const EXAMPLE: &str = "_example";

/// The ConfigMaps that Knative's webhook validates.
pub const NAMES: &[&str] = &[
    "config-autoscaler",
    "config-certmanager",
    "config-defaults",
    "config-deployment",
    "config-domain",
    "config-features",
    "config-gc",
    "config-leader-election",
    "config-logging",
    "config-network",
    "config-observability",
];

/// Those whose values end up in [`Settings`].
pub const LIVE: &[&str] = &[
    "config-autoscaler",
    "config-defaults",
    "config-domain",
    "config-features",
    "config-leader-election",
    "config-network",
];

#[derive(Clone)]
pub struct Settings {
    /// The suffix of the cluster's DNS, which no ConfigMap holds.
    pub cluster_domain: Arc<str>,
    pub autoscaler: Arc<Autoscaler>,
    pub defaults: Arc<Defaults>,
    pub domains: Arc<Domains>,
    pub features: Arc<Features>,
    pub leader_election: Arc<LeaderElection>,
    pub network: Arc<Network>,
}

impl Default for Settings {
    /// What empty ConfigMaps give.
    fn default() -> Self {
        let nothing = Document::default();
        let data = &mut Data { fields: nothing.root(), report: &mut Report::default() };
        Self {
            cluster_domain: "cluster.local".into(),
            autoscaler: Arc::new(Autoscaler::parse(data)),
            defaults: Arc::new(Defaults::parse(data)),
            domains: Arc::default(),
            features: Arc::new(Features::parse(data)),
            leader_election: Arc::default(),
            network: Arc::default(),
        }
    }
}

impl Settings {
    /// These settings, with one ConfigMap's replaced by `data`. Of use only if no error was reported.
    pub fn with(&self, name: &str, data: Field, report: &mut Report) -> Self {
        let (mut next, data) = (self.clone(), &mut Data { fields: data, report });
        match name {
            "config-autoscaler" => next.autoscaler = Arc::new(Autoscaler::parse(data)),
            "config-defaults" => next.defaults = Arc::new(Defaults::parse(data)),
            "config-domain" => next.domains = Arc::new(Domains::parse(data)),
            "config-features" => next.features = Arc::new(Features::parse(data)),
            "config-leader-election" => next.leader_election = Arc::new(LeaderElection::parse(data)),
            "config-network" => next.network = Arc::new(Network::parse(data)),
            "config-certmanager" => checked::certmanager(data),
            "config-deployment" => checked::deployment(data),
            "config-gc" => checked::gc(data),
            "config-logging" => checked::logging(data),
            "config-observability" => checked::observability(data),
            _ => {}
        }
        next
    }
}

/// The section of a KnativeServing that the operator lays over a ConfigMap: `config-X`, even empty, hides `X`.
pub fn section_of<'a>(serving: Field<'a>, config_map: &'static str) -> Field<'a> {
    let config = serving.get("spec").get("config");
    config.get(config_map).present().unwrap_or_else(|| config.get(config_map.trim_start_matches("config-")))
}
