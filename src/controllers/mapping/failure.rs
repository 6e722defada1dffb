//! Why a step of a pass failed.

use jiff::{SignedDuration, Timestamp};

use crate::knative::condition::Condition;
use crate::world::{Cached, DomainMapping};

/// The API server's words for a refusal can differ each time, and to write each would bring on the next attempt at once.
const REFUSAL_STANDS_FOR: SignedDuration = SignedDuration::from_mins(5);

pub enum Failure {
    /// The mapping, or another object, is at fault.
    Fault(Condition),
    /// The API server refused a child, in these words.
    Refusal(Condition, Box<str>),
}

impl From<Condition> for Failure {
    fn from(condition: Condition) -> Self {
        Self::Fault(condition)
    }
}

impl Failure {
    pub fn into_condition(self, mapping: &Cached<DomainMapping>, now: Timestamp) -> Condition {
        let (ours, words) = match self {
            Self::Fault(condition) => return condition,
            Self::Refusal(condition, words) => (condition, words),
        };
        let is_recent = |it: &&Condition| it.last_transition_time.is_some_and(|time| now < time + REFUSAL_STANDS_FOR);
        let is_the_same = |it: &&Condition| it.reason == ours.reason && it.message.starts_with(&*ours.message);
        let stored = mapping.status.conditions.get(&ours.kind).filter(is_recent).filter(is_the_same);
        stored.cloned().unwrap_or_else(|| Condition { message: format!("{}: {words}", ours.message).into(), ..ours })
    }
}
