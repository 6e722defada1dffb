//! Knative Serving's own defaulting and validation.
//!
//! ```text
//! /defaulting            types ─▶ Go's form ─▶ defaults ─▶ creator and modifier
//! /resource-validation   types ─▶ serving | internal ─▶ metadata, traffic, autoscaling, pod ─▶ dry run
//! /config-validation     types ─▶ the parsers of `config`
//! ```
//!
//! Fields and their types are in `schema`, and feature flags in `config::features`.

mod annotations;
pub mod config_map;
mod defaults;
mod dry_run;
mod expect;
mod internal;
mod metadata;
mod pod;
mod serving;
#[cfg(test)]
mod tests;
mod traffic;

use serde_json::Value;

pub use self::config_map::validate as validate_config_map;
use super::{Operation, Request};
use crate::api::{Kind, Object};
use crate::config::Settings;
use crate::finding::{Report, Severity};
use crate::json::{Document, Edits, Field};
use crate::schema::{self, Keys, Shape, history};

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

pub fn apply_defaults(request: &Request, settings: &Settings, edits: &mut Edits, report: &mut Report) {
    if_decodable(request, settings, report, |decoded, spec, _| {
        shape_of(request.kind).normalise(decoded.object, edits);
        defaults::apply(decoded, settings, edits);
        // Last, so that this copy and those of the defaults are not in memory together. The patch still has it first.
        if spec == Spec::Rewritten {
            edits.set(request.object.spec(), decoded.object.spec().to_value());
        }
    });
}

pub fn validate(request: &Request, settings: &Settings, report: &mut Report) {
    if_decodable(request, settings, report, |request, _, report| match request.kind {
        Kind::Service => serving::service(request, settings, report),
        Kind::Configuration => serving::configuration(request, settings, report),
        Kind::Route => serving::route(request, report),
        Kind::Revision => serving::revision(request, settings, report),
        Kind::DomainMapping => serving::domain_mapping(request, settings, report),
        Kind::PodAutoscaler => internal::pod_autoscaler(request.object, settings, report),
        Kind::Metric => internal::metric(request.object, settings, report),
        Kind::Ingress => internal::ingress(request.object, report),
        Kind::Certificate => internal::certificate(request.object, report),
        Kind::ServerlessService => internal::serverless_service(request.object, report),
        _ => {}
    });
}

pub use self::dry_run::{foresee as foresee_dry_run, pod as dry_run_pod};

/// Whether Go decodes the spec into another than was written.
#[derive(Clone, Copy, PartialEq)]
enum Spec {
    AsWritten,
    Rewritten,
}

/// Runs the rules on the write as Go decodes it. A value of a wrong type would read as absent and mislead them, so it
/// is reported in their place. Knative has no rule for a deletion.
fn if_decodable(
    request: &Request,
    settings: &Settings,
    report: &mut Report,
    rules: impl FnOnce(&Request, Spec, &mut Report),
) {
    if request.operation == Operation::Delete {
        return;
    }
    let Some(known) = history::without_later_fields(request.kind, request.object, settings.release) else {
        return if_well_typed(request, Spec::AsWritten, report, rules);
    };
    let document = Document::of(&known).unwrap_or_default();
    if_well_typed(&Request { object: document.root(), ..*request }, Spec::Rewritten, report, rules);
}

fn if_well_typed(request: &Request, spec: Spec, report: &mut Report, rules: impl FnOnce(&Request, Spec, &mut Report)) {
    let earlier = report.count(Severity::Error);
    let keys = schema::wrong_types(request.kind, request.object, report);
    if report.count(Severity::Error) > earlier {
        return;
    }
    // Only in a spec does the API server let a miscased key through.
    if keys == Keys::Exact || !request.object.spec().is_map() {
        return rules(request, spec, report);
    }
    match Document::parse(&respelt(request)) {
        Ok(document) => rules(&Request { object: document.root(), ..*request }, Spec::Rewritten, report),
        Err(cause) => report.error(request.object, cause),
    }
}

/// As text, which is far smaller than the tree while the rules run.
fn respelt(request: &Request) -> String {
    let shape = spec_shape(request.kind);
    let member = |(key, value): (_, Field)| (key, if key == "spec" { shape.respelt(value) } else { value.to_value() });
    Value::from_iter(request.object.members().map(member)).to_string()
}

fn shape_of(kind: Kind) -> Shape {
    schema::kinds::of(kind).unwrap_or(Shape::Struct(&[]))
}

fn spec_shape(kind: Kind) -> Shape {
    shape_of(kind).member("spec").map_or(Shape::Struct(&[]), |spec| spec.shape)
}
