//! The rules: pure functions from a write to findings or edits.
//!
//! [`judge`] runs them. `stock` gives Knative's own verdicts. `guards` adds what Knative lacks.

pub mod effects;
mod endpoint;
pub mod guards;
mod judge;
pub mod metadata;
pub mod namespaces;
pub mod stock;

pub use self::endpoint::Endpoint;
use self::guards::Policy;
pub use self::judge::{Stage, Verdict, judge};
use crate::document::Field;
use crate::finding::Finding;
use crate::knative::Kind;
use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// Where the object that is being judged comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Review,
    /// It is stored there, and `health`, `audit` or `explain` is looking.
    Cluster,
    File,
}

/// What a review or a planner goes by.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub world: &'a World,
    pub policy: &'a Policy,
}

/// One write to the API server, real or imagined.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub origin: Origin,
    pub kind: Kind,
    pub operation: Operation,
    /// Such as `status`; empty for the object itself.
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub user: &'a str,
    pub dry_run: bool,
    /// Absent on delete.
    pub object: Field<'a>,
    /// `object`, before any stage gave it defaults.
    pub written: Field<'a>,
    /// The stored object. Absent on create.
    pub old: Field<'a>,
    /// Whether a finding is about a value that a later step fills in, as in a template.
    pub is_excused: &'a dyn Fn(&Finding) -> bool,
}

impl<'a> Request<'a> {
    /// The write that would create `object`, which is how a manifest is judged.
    pub fn create(kind: Kind, namespace: &'a str, object: Field<'a>) -> Self {
        let (origin, operation, old) = (Origin::File, Operation::Create, Field::absent(object));
        Self {
            origin,
            kind,
            operation,
            subresource: "",
            namespace,
            user: "",
            dry_run: false,
            object,
            written: object,
            old,
            is_excused: &|_| false,
        }
    }

    /// The object that is being written, or deleted.
    pub fn judged(&self) -> Field<'a> {
        if self.operation == Operation::Delete { self.old } else { self.object }
    }

    /// An object that a cluster holds.
    pub fn stored(kind: Kind, namespace: &'a str, object: Field<'a>) -> Self {
        Self { origin: Origin::Cluster, ..Self::create(kind, namespace, object) }
    }
}
