//! Planners: pure functions from what is observed, and the time, to the writes that should follow.
//!
//! ```text
//! Change ──affected()──▶ Key ──plan()──▶ Plan: actions, in order, each conditional on what the planner saw
//! ```
//!
//! Caches lag, so every write carries the resourceVersion that it was planned on. The first action that fails ends the
//! pass, and the key is planned afresh.

mod action;
pub mod converter;
pub mod election;
pub mod health;
pub mod installation;
pub mod labeler;
pub mod mapping;
pub mod registration;
pub mod rotation;

use jiff::Timestamp;

pub use action::{Action, Reference};

use crate::finding::{Rule, Severity};
use crate::knative::Kind;
use crate::world::Meta;

/// The object that one pass is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub kind: Kind,
    pub namespace: Box<str>,
    pub name: Box<str>,
}

impl Key {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    fn of(meta: &Meta) -> Self {
        Self::new(meta.kind, &meta.namespace, &meta.name)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    pub actions: Vec<Action>,
    /// When to look again even if nothing changes.
    pub again_at: Option<Timestamp>,
    /// Since when a fault has been seen that may yet pass by itself. The next pass gets this back.
    pub pending_since: Option<Timestamp>,
    /// Whether it holds something back until a kind is listed.
    pub is_waiting: bool,
    /// What the guards found, for the metrics.
    pub findings: Vec<(Rule, Severity)>,
}

impl From<Vec<Action>> for Plan {
    fn from(actions: Vec<Action>) -> Self {
        Self { actions, ..Self::default() }
    }
}
