//! What the rules have to say about an object. Findings stay data until an edge renders them.

mod report;
mod rule;

use std::fmt;

pub use report::{MAX_KEPT, Report};
pub use rule::{Level, Rule};

use crate::document::{Edits, Field, Path};

/// Of a message or a subject. With the limits on a path's keys and on the number of findings, it bounds a report.
const MAX_TEXT_BYTES: usize = 4096;
const USUAL_TEXT_BYTES: usize = 128;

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
    pub fix: Option<Edits>,
}

impl Finding {
    pub fn new(severity: Severity, field: Field, message: impl fmt::Display) -> Self {
        let (path, message) = (field.short_path(), bounded(message));
        Self { rule: None, severity, path, message, subject: String::new(), fix: None }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Stops writing at the limit, so a text of any length costs the same.
pub fn bounded(text: impl fmt::Display) -> String {
    struct Bounded(String);
    impl fmt::Write for Bounded {
        fn write_str(&mut self, part: &str) -> fmt::Result {
            let fits = part.floor_char_boundary(MAX_TEXT_BYTES - self.0.len());
            self.0.push_str(&part[..fits]);
            if fits == part.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }
    let mut out = Bounded(String::with_capacity(USUAL_TEXT_BYTES));
    if fmt::write(&mut out, format_args!("{text}")).is_err() {
        out.0.push_str("...");
    }
    out.0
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
