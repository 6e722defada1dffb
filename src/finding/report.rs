//! Collects findings.

use std::fmt::{Display, Write};

use super::message::bounded;
use super::{Certainty, Finding, Message, Related, Rule, Severity};
use crate::document::syntax::OneLine;
use crate::document::{Edits, Field};

/// A rule can fault every value of an object. Past this many of one severity, findings are only counted.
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
    pub fn error(&mut self, field: Field, message: impl Into<Message>) {
        self.add(Severity::Error, field, message);
    }

    /// As [`error`](Self::error), for a field that must not be there whatever its value.
    pub fn forbid(&mut self, field: Field, message: impl Into<Message>) -> Details<'_> {
        self.add(Severity::Error, field, message).with(|finding| finding.is_about_key = true)
    }

    /// Something that Knative accepts with a warning.
    pub fn warning(&mut self, field: Field, message: impl Into<Message>) {
        self.add(Severity::Warning, field, message);
    }

    /// What a guard sees. Its severity is decided later. Users' text goes in `Quoted`, or is the `Field` itself.
    pub fn flag(&mut self, field: Field, message: impl Into<Message>) -> Details<'_> {
        self.add(Severity::Warning, field, message).about(field)
    }

    pub fn add(&mut self, severity: Severity, field: Field, message: impl Into<Message>) -> Details<'_> {
        let count = if severity == Severity::Error { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        let finding = (*count <= MAX_KEPT).then(|| Finding::new(Rule::KNATIVE, severity, field.short_path(), message));
        Details(finding.map(|finding| self.findings.push_mut(finding)))
    }

    /// Further warnings are dropped, so a guard whose messages take work can stop.
    pub fn is_full(&self) -> bool {
        self.warnings >= MAX_KEPT
    }

    pub fn append(&mut self, mut other: Self) {
        self.errors = self.errors.max(other.errors);
        self.warnings = self.warnings.max(other.warnings);
        self.waived.append(&mut other.waived);
        if self.findings.is_empty() {
            self.findings = other.findings
        } else {
            self.findings.append(&mut other.findings)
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

/// Says more of the finding that was just made.
pub struct Details<'a>(Option<&'a mut Finding>);

impl Details<'_> {
    fn with(mut self, change: impl FnOnce(&mut Finding)) -> Self {
        self.0.as_deref_mut().map(change);
        self
    }

    pub fn certainty(self, certainty: Certainty) -> Self {
        self.with(|finding| finding.certainty = certainty)
    }

    /// What is at fault, where that is not the field's whole value. An update that keeps it is only warned.
    pub fn about(self, subject: impl Display) -> Self {
        self.with(|finding| finding.subject = bounded(subject))
    }

    /// A fault at that field is the same mistake, and gets no finding of its own.
    pub fn explains(self, field: Field) -> Self {
        self.with(|finding| finding.explains.push(field.short_path()))
    }

    pub fn related(self, object: impl Into<Related>) -> Self {
        self.with(|finding| finding.related.push(object.into()))
    }

    pub fn rests_on(self, config_map: &'static str) -> Self {
        self.with(|finding| finding.config_map = Some(config_map))
    }

    pub fn under(self, rule: Rule) -> Self {
        self.with(|finding| finding.rule = rule)
    }

    /// Only where no one could have meant anything else. Making no edit offers no fix.
    pub fn fix(self, edit: impl FnOnce(&mut Edits)) -> Self {
        self.with(|finding| {
            let mut edits = Edits::default();
            edit(&mut edits);
            finding.fix = (!edits.is_empty()).then_some(edits);
        })
    }
}
