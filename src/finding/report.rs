//! Collects findings.

use std::fmt::Display;

use super::{Finding, Level, Rule, Severity};
use crate::json::Field;

/// Knative's rules can fault every value of an object. Past this many of one severity they are only counted.
const MAX_KEPT: usize = 1000;

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    errors: usize,
    warnings: usize,
}

impl Report {
    /// A fault for which Knative refuses the object.
    pub fn error(&mut self, field: Field, message: impl Display) {
        self.errors += 1;
        if self.errors <= MAX_KEPT {
            self.push(None, Severity::Error, field, message);
        }
    }

    /// Something that Knative accepts with a warning.
    pub fn warning(&mut self, field: Field, message: impl Display) {
        self.warnings += 1;
        if self.warnings <= MAX_KEPT {
            self.push(None, Severity::Warning, field, message);
        }
    }

    /// A guard's finding, as severe as its rule is by default.
    pub fn flag(&mut self, rule: Rule, field: Field, message: impl Display) {
        let severity = if rule.default_level() == Level::Warn { Severity::Warning } else { Severity::Error };
        self.push(Some(rule), severity, field, message);
    }

    /// A guard's finding that is no certain mistake, so by default only a warning.
    pub fn caution(&mut self, rule: Rule, field: Field, message: impl Display) {
        self.push(Some(rule), Severity::Warning, field, message);
    }

    fn push(&mut self, rule: Option<Rule>, severity: Severity, field: Field, message: impl Display) {
        self.findings.push(Finding { rule, severity, path: field.path(), message: message.to_string() });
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
}
