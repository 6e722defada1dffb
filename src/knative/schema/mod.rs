//! The fields of each kind and their types, as Knative's Go code and its CRDs know them.
//!
//! `kinds`, `pod`, `operator` and `embedded` are the newest release's tables, and `history` says how older ones differ.
//! The other files walk an object beside a table.

mod compare;
mod decode;
pub mod embedded;
mod encode;
pub mod history;
pub mod kinds;
mod operator;
pub mod pod;
mod crd;
mod respell;
mod table;
#[cfg(test)]
mod tests;

pub use compare::Empty;
pub use decode::{Keys, quantity_text};
pub use table::{Mark, Shape};

use crate::document::Field;
use crate::finding::Report;
use crate::knative::Kind;
use crate::knative::release::Release;

/// What Knative's webhook cannot decode. Unknown fields pass.
pub fn wrong_types(kind: Kind, object: Field, report: &mut Report) -> Keys {
    kinds::of(kind).map_or(Keys::Exact, |shape| shape.wrong_types(object, report))
}

/// What `kubectl create` meets before any default is applied: unknown fields and wrong types.
pub fn strict(kind: Kind, object: Field, report: &mut Report) {
    if let Some(shape) = kinds::of(kind) {
        shape.unknown_fields(object, report);
        // No webhook decodes a KnativeServing, and the API server drops a new one's status before it looks at types.
        let is_decoded = |member: &&table::Member| kind != Kind::KnativeServing || member.name != "status";
        for member in shape.members().iter().filter(is_decoded) {
            member.shape.wrong_types(object.get(member.name), report);
        }
    }
}

/// What the CRD demands of the defaulted object: required fields, distinct keys in lists such as `env`, and
/// none of the nulls and fractions that Knative's webhook rewrites in the kinds that it defaults.
pub fn required(kind: Kind, object: Field, release: Release, report: &mut Report) {
    // The API server drops the status of a new object before it looks.
    if let Some(spec) = kinds::of(kind).and_then(|shape| shape.member("spec")) {
        spec.shape.unmet_requirements(object.get("spec"), report);
    }
    if kind == Kind::KnativeServing {
        operator::constraints(object.get("spec"), report);
        report.findings.retain(|finding| history::is_demanded(&finding.path, release));
        history::warn_of_later_operator_fields(object.get("spec"), release, report);
    }
}
