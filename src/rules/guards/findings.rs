//! Where a guard puts what it sees.

use std::fmt::Display;

use super::{Guard, Policy};
use crate::document::{Edits, Field};
use crate::finding::{Finding, MAX_KEPT, Severity, bounded};

/// How far a finding may go. The rule's level and the user's policy decide the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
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

impl Weight {
    /// For the two guards of references that have always denied at admission when `--rule` names them.
    pub fn transient_unless_named(guard: &Guard, policy: &Policy) -> Self {
        if policy.names(guard) { Self::Likely } else { Self::Transient }
    }
}

#[derive(Debug)]
pub struct Flag {
    pub finding: Finding,
    pub weight: Weight,
}

/// One guard's, on one object.
pub struct Findings {
    pub(super) guard: &'static Guard,
    pub(super) flags: Vec<Flag>,
}

impl Findings {
    /// Further findings are dropped, so a guard whose messages take work can stop.
    pub fn is_full(&self) -> bool {
        self.flags.len() >= MAX_KEPT
    }

    /// The message says what would happen, and then the fix. Users' text goes in `Quoted`, or is the `Field` itself.
    pub fn flag(&mut self, field: Field, message: impl Display) -> FindingBuilder<'_> {
        let is_fixable = self.guard.fixable;
        if self.is_full() {
            return FindingBuilder { flag: None, is_fixable };
        }
        let finding = Finding::new(Severity::Warning, field, message);
        let finding = Finding { rule: Some(self.guard.rule()), subject: bounded(field), ..finding };
        FindingBuilder { flag: Some(self.flags.push_mut(Flag { finding, weight: Weight::Certain })), is_fixable }
    }
}

/// Says more of the finding that was just made.
pub struct FindingBuilder<'a> {
    flag: Option<&'a mut Flag>,
    is_fixable: bool,
}

impl FindingBuilder<'_> {
    fn with(mut self, change: impl FnOnce(&mut Flag)) -> Self {
        self.flag.as_deref_mut().map(change);
        self
    }

    pub fn weigh(self, weight: Weight) -> Self {
        self.with(|flag| flag.weight = weight)
    }

    /// What is at fault, where that is not the field's whole value. An update that keeps it is only warned.
    pub fn about(self, subject: impl Display) -> Self {
        self.with(|flag| flag.finding.subject = bounded(subject))
    }

    /// Only where no one could have meant anything else. Making no edit offers no fix.
    pub fn fix(self, edit: impl FnOnce(&mut Edits)) -> Self {
        debug_assert!(self.is_fixable, "a guard offered a fix. Declare it with `fixable: true`");
        self.with(|flag| {
            let mut edits = Edits::default();
            edit(&mut edits);
            flag.finding.fix = (!edits.is_empty()).then_some(edits);
        })
    }
}

/// The end of a message about a name that matches nothing.
pub fn or_did_you_mean(nearest: Option<impl Display>, otherwise: impl Display) -> String {
    nearest.map_or_else(|| otherwise.to_string(), |meant| format!("Did you mean {meant}?"))
}
