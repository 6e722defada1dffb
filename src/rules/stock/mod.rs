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
mod newer_release;
mod pod;
mod serving;
#[cfg(test)]
mod tests;
mod traffic;

pub use self::config_map::validate as validate_config_map;
pub use self::dry_run::{Pod, foresee as foresee_dry_run, pod as dry_run_pod};
pub use self::newer_release::allow_for_newer_release;
use super::{Operation, Request};
use crate::document::{Document, Edits};
use crate::finding::{Report, Severity};
use crate::knative::config::Settings;
use crate::knative::schema::{self, Keys, Shape, history};
use crate::knative::{Kind, Object};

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
    if_decodable(request, settings, report, |decoded, _| {
        shape_of(request.kind).normalise(decoded.object, edits);
        defaults::apply(decoded, settings, edits);
        // Go decoded another spec than was written. It is set last, so that the defaults were compared with the spec
        // that they were made for, but it comes first in the patch.
        if !decoded.object.is(request.object) {
            edits.set(request.object.spec(), decoded.object.spec());
        }
    });
}

pub fn validate(request: &Request, settings: &Settings, report: &mut Report) {
    if_decodable(request, settings, report, |request, report| match request.kind {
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

/// Runs the rules on the write as Go decodes it. A value of a wrong type would read as absent and mislead them, so it
/// is reported in their place. Knative has no rule for a deletion.
fn if_decodable(
    request: &Request,
    settings: &Settings,
    report: &mut Report,
    rules: impl FnOnce(&Request, &mut Report),
) {
    if request.operation == Operation::Delete {
        return;
    }
    let mut later = Edits::default();
    history::drop_later_fields(request.kind, request.object, settings.release, &mut later);
    if let Err(cause) = later.check_size() {
        return report.error(request.object, cause);
    }
    later.applied_to(request.object).read(|object| if_well_typed(&Request { object, ..*request }, report, rules));
}

fn if_well_typed(request: &Request, report: &mut Report, rules: impl FnOnce(&Request, &mut Report)) {
    let earlier = report.count(Severity::Error);
    let keys = schema::wrong_types(request.kind, request.object, report);
    if report.count(Severity::Error) > earlier {
        return;
    }
    // Only in a spec does the API server let a miscased key through.
    if keys == Keys::Exact || !request.object.spec().is_map() {
        return rules(request, report);
    }
    let respelt = Document::build(|copy| {
        copy.map(request.object.members(), |copy, member| match member.key() {
            "spec" => spec_shape(request.kind).respell(member, copy),
            _ => copy.copy(member),
        });
    });
    rules(&Request { object: respelt.root(), ..*request }, report);
}

fn shape_of(kind: Kind) -> Shape {
    schema::kinds::of(kind).unwrap_or(Shape::Struct(&[]))
}

fn spec_shape(kind: Kind) -> Shape {
    shape_of(kind).member("spec").map_or(Shape::Struct(&[]), |spec| spec.shape)
}
