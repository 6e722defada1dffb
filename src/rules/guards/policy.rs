//! What the operator of kn-usher, and an object's author, have said about the guards.

use std::collections::BTreeMap;

use crate::api::{Object, keys};
use crate::finding::{Finding, Level, Rule, Severity};
use crate::json::Field;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub levels: BTreeMap<Rule, Level>,
    pub warn_only: bool,
    pub default_ingress_class: Option<String>,
    /// Where Knative's controller runs, whose garbage collection must pass.
    pub knative_namespace: String,
}

impl Policy {
    pub fn is_on(&self, rule: Rule) -> bool {
        self.levels.get(&rule).copied().unwrap_or(rule.default_level()) != Level::Off
    }

    /// Whether the rule is on, and the object does not waive it.
    pub fn applies(&self, rule: Rule, object: Field) -> bool {
        self.is_on(rule) && !object.annotations().get(keys::WAIVER).text().split(',').any(|id| id.trim() == rule.id())
    }

    pub fn grade(&self, finding: Finding, object: Field) -> Option<Finding> {
        let rule = finding.rule.filter(|rule| self.applies(*rule, object))?;
        let severity = match self.levels.get(&rule) {
            _ if self.warn_only => Severity::Warning,
            Some(Level::Deny) => Severity::Error,
            Some(_) => Severity::Warning,
            None => finding.severity,
        };
        Some(Finding { severity, ..finding })
    }
}
