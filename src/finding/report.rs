//! Collects findings.

use std::fmt::{Display, Write};

use super::{Finding, Rule, Severity};
use crate::document::Field;
use crate::document::syntax::OneLine;

/// A rule can fault every value of an object. Past this many of one severity, Knative's findings are only counted. A
/// guard stops at this many.
pub const MAX_KEPT: usize = 1000;

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// The guards that would have spoken but for the object's waiver.
    pub waived: Vec<Rule>,
    errors: usize,
    warnings: usize,
}

impl Report {
    /// A fault for which Knative refuses the object.
    pub fn error(&mut self, field: Field, message: impl Display) {
        self.errors += 1;
        if self.errors <= MAX_KEPT {
            self.findings.push(Finding::new(Severity::Error, field, message));
        }
    }

    /// Something that Knative accepts with a warning.
    pub fn warning(&mut self, field: Field, message: impl Display) {
        self.warnings += 1;
        if self.warnings <= MAX_KEPT {
            self.findings.push(Finding::new(Severity::Warning, field, message));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// How many findings of that severity were counted but not kept.
    pub fn omitted(&self, severity: Severity) -> usize {
        match severity {
            Severity::Error => self.errors.saturating_sub(MAX_KEPT),
            Severity::Warning => self.warnings.saturating_sub(MAX_KEPT),
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count() + self.omitted(severity)
    }

    /// One line for each finding of that severity, as far as `budget` bytes go, and a last one that counts the rest.
    pub fn lines(&self, severity: Severity, mut budget: usize) -> Vec<String> {
        let (mut lines, mut text) = (Vec::new(), String::new());
        for finding in self.findings.iter().filter(|finding| finding.severity == severity) {
            text.clear();
            write!(text, "{finding}").unwrap_or_default();
            let line = OneLine(&text).to_string();
            if line.len() > budget {
                if lines.is_empty() {
                    lines.push(format!("{}...", &line[..line.floor_char_boundary(budget)]));
                }
                break;
            }
            budget -= line.len();
            lines.push(line);
        }
        if let more @ 1.. = self.count(severity) - lines.len() {
            lines.push(format!("and {more} more"));
        }
        lines
    }
}
