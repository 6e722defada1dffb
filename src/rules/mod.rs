//! The rules: pure functions from a write to findings or edits.
//!
//! `stock` gives Knative's own verdicts. `guards` adds what Knative lacks.

pub mod guards;
pub mod leftovers;
pub mod metadata;
pub mod stock;

use crate::api::Kind;
use crate::json::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// One write to the API server, real or imagined.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub kind: Kind,
    pub operation: Operation,
    /// Such as `status`; empty for the object itself.
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub user: &'a str,
    pub dry_run: bool,
    /// Absent on delete.
    pub object: Field<'a>,
    /// The stored object. Absent on create.
    pub old: Field<'a>,
}

impl<'a> Request<'a> {
    /// The write that would create `object`, which is how manifests and stored objects are judged.
    pub fn create(kind: Kind, namespace: &'a str, object: Field<'a>) -> Self {
        let old = Field::absent(object);
        Self { kind, operation: Operation::Create, subresource: "", namespace, user: "", dry_run: false, object, old }
    }
}
