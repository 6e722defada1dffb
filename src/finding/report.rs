//! Collects findings.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::{Finding, Level, Rule, Severity};
use crate::json::Field;
use crate::syntax::OneLine;

/// A rule can fault every value of an object. Past this many of one severity, Knative's findings are only counted. A
/// guard stops at this many.
const MAX_KEPT: usize = 1000;

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    errors: usize,
    warnings: usize,
    by_guard: BTreeMap<Rule, usize>,
}

impl Report {
    /// A fault for which Knative refuses the object.
    pub fn error(&mut self, field: Field, message: impl Display) {
        self.errors += 1;
        if self.errors <= MAX_KEPT {
            self.push(None, Severity::Error, field, "", message);
        }
    }

    /// Something that Knative accepts with a warning.
    pub fn warning(&mut self, field: Field, message: impl Display) {
        self.warnings += 1;
        if self.warnings <= MAX_KEPT {
            self.push(None, Severity::Warning, field, "", message);
        }
    }

    /// A guard's finding, as severe as its rule is by default.
    pub fn flag(&mut self, rule: Rule, field: Field, message: impl Display) {
        self.flag_about(rule, field, field, message);
    }

    /// As [`flag`](Self::flag), where the fault is not the field's whole value.
    pub fn flag_about(&mut self, rule: Rule, field: Field, subject: impl Display, message: impl Display) {
        let severity = if rule.default_level() == Level::Warn { Severity::Warning } else { Severity::Error };
        self.push(Some(rule), severity, field, subject, message);
    }

    /// A guard's finding that is no certain mistake, so by default only a warning.
    pub fn caution(&mut self, rule: Rule, field: Field, message: impl Display) {
        self.push(Some(rule), Severity::Warning, field, field, message);
    }

    fn push(
        &mut self,
        rule: Option<Rule>,
        severity: Severity,
        field: Field,
        subject: impl Display,
        message: impl Display,
    ) {
        let count = rule.map(|rule| *self.by_guard.entry(rule).and_modify(|count| *count += 1).or_insert(1));
        if count > Some(MAX_KEPT) {
            return;
        }
        let (subject, message) = (subject.to_string(), message.to_string());
        self.findings.push(Finding { rule, severity, path: field.path(), message, subject, fix: None });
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
        let mut lines = Vec::new();
        for finding in self.findings.iter().filter(|finding| finding.severity == severity) {
            let line = OneLine(&finding.to_string()).to_string();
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
