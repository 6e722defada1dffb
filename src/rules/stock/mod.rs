//! Knative Serving's own defaulting and validation.

use super::Write;
use crate::api::Kind;
use crate::config::Settings;
use crate::finding::Report;
use crate::json::Edits;

/// The kinds that Knative's webhook defaults and validates.
pub const KINDS: &[Kind] = &[
    Kind::Service,
    Kind::Configuration,
    Kind::Route,
    Kind::Revision,
    Kind::DomainMapping,
    Kind::PodAutoscaler,
    Kind::Metric,
    Kind::Ingress,
    Kind::Certificate,
    Kind::ServerlessService,
];

pub fn apply_defaults(_write: &Write, _settings: &Settings, _edits: &mut Edits, _report: &mut Report) {}

pub fn validate(_write: &Write, _settings: &Settings, _report: &mut Report) {}

pub fn validate_config_map(_write: &Write, _settings: &Settings, _report: &mut Report) {}

pub fn dry_run_pod(_write: &Write, _settings: &Settings) -> Option<serde_json::Value> {
    None
}
