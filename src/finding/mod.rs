//! What the rules have to say about an object. Findings stay data until an edge renders them.

mod report;
mod rule;

use std::fmt;

pub use report::Report;
pub use rule::{Level, Rule};

use crate::json::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The guard that speaks, or `None` for Knative's own validation.
    pub rule: Option<Rule>,
    pub severity: Severity,
    pub path: Path,
    /// What is wrong or would have happened, then the fix. One line, with users' text quoted.
    pub message: String,
    /// What a guard found at the path. With the rule and the path, it tells one fault from another.
    pub subject: String,
    /// Puts the object right, where that is certain. It removes and adds members of maps, never items of lists.
    pub fix: Option<json_patch::Patch>,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.path.0.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)?;
        self.rule.map_or(Ok(()), |rule| write!(f, " [{rule}]"))
    }
}
