//! The rules: pure functions from a write to findings or edits.
//!
//! `stock` gives Knative's own verdicts. `guards` adds what Knative lacks.

pub mod guards;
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

/// Why an object is being judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Admission,
    /// By `health` or `audit`.
    Stored,
    File,
}

/// One write to the API server, real or imagined.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub occasion: Occasion,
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
    /// The write that would create `object`, which is how a manifest is judged.
    pub fn create(kind: Kind, namespace: &'a str, object: Field<'a>) -> Self {
        let (occasion, operation, old) = (Occasion::File, Operation::Create, Field::absent(object));
        Self { occasion, kind, operation, subresource: "", namespace, user: "", dry_run: false, object, old }
    }

    /// The object that is being written, or deleted.
    pub fn judged(&self) -> Field<'a> {
        if self.operation == Operation::Delete { self.old } else { self.object }
    }

    /// An object that a cluster holds.
    pub fn stored(kind: Kind, namespace: &'a str, object: Field<'a>) -> Self {
        Self { occasion: Occasion::Stored, ..Self::create(kind, namespace, object) }
    }
}
