//! What the rules have to say about an object. Findings stay data until an edge renders them.

#[macro_use]
mod message;
mod report;
mod rule;

use std::fmt;

pub use message::Message;
pub use report::{Details, MAX_KEPT, Report};
pub use rule::{Level, Rule};

use crate::document::{Edits, Path};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

/// How far a guard's finding may go. The rule's level and the user's policy decide the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// As severe as its rule's level.
    Certain,
    /// A warning, unless the user has asked for the rule to deny.
    Likely,
    /// Another object can yet put it right, as objects that are applied together arrive in any order. Like `Likely`,
    /// but it never denies at admission, and `health` waits out the grace period.
    Transient,
    /// Never more than a warning.
    Advisory,
}

/// Another object that a finding rests on. Only commands show it, as they read with their user's own rights.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Related {
    pub kind: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub certainty: Certainty,
    pub path: Path,
    pub message: Message,
    /// What a guard found at the path. With the rule and the path, it tells one fault from another.
    pub subject: String,
    /// Whether the fault is that the field is there at all, whatever its value.
    pub is_about_key: bool,
    /// Other fields whose faults follow from this one.
    pub explains: Vec<Path>,
    pub related: Vec<Related>,
    /// The ConfigMap whose settings could lift a denial of Knative's.
    pub config_map: Option<&'static str>,
    /// Puts the object right, where that is certain. It removes and adds members of maps, never items of lists.
    pub fix: Option<Edits>,
}

impl Finding {
    pub fn new(rule: Rule, severity: Severity, path: Path, message: impl Into<Message>) -> Self {
        let (message, certainty, (subject, is_about_key, explains, related, config_map, fix)) =
            (message.into(), Certainty::Certain, Default::default());
        Self { rule, severity, certainty, path, message, subject, is_about_key, explains, related, config_map, fix }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.path.0.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        write!(f, "{}", self.message.line())?;
        if self.rule.is_a_guards() { write!(f, " [{}]", self.rule) } else { Ok(()) }
    }
}
