//! Knative's ConfigMaps, parsed into one immutable snapshot.
//!
//! Each parser takes a ConfigMap's `data`, reports every fault, and gives what it could read. The same parser serves
//! `/config-validation`, the live settings and the guard `config-invalid`.

mod data;
pub mod domain;
pub mod leader_election;
pub mod network;

use std::sync::Arc;

use self::data::Data;
use self::domain::Domains;
use self::leader_election::LeaderElection;
use self::network::Network;
use crate::finding::Report;
use crate::json::Field;

/// The ConfigMaps that Knative's webhook validates.
pub const NAMES: &[&str] = &["config-domain", "config-leader-election", "config-network"];

#[derive(Clone)]
pub struct Settings {
    /// The suffix of the cluster's DNS, which no ConfigMap holds.
    pub cluster_domain: Arc<str>,
    pub domains: Arc<Domains>,
    pub leader_election: Arc<LeaderElection>,
    pub network: Arc<Network>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cluster_domain: "cluster.local".into(),
            domains: Arc::default(),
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
            "config-domain" => next.domains = Arc::new(Domains::parse(data)),
            "config-leader-election" => next.leader_election = Arc::new(LeaderElection::parse(data)),
            "config-network" => next.network = Arc::new(Network::parse(data)),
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
