//! What the operator of kn-usher, and an object's author, have said about the guards.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use super::prelude::or_did_you_mean;
use super::{Guard, Need};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::document::syntax::resemblance::nearest;
use crate::finding::{Finding, Level, Severity};
use crate::knative::release::Release;
use crate::knative::{Kind, Object, keys};

/// The left side of `--rule`. An id wins over its group, and a group over `all`, in whichever order they are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selector {
    All,
    Group(&'static str),
    Id(&'static str),
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Guard::all().map(Guard::group).find(|group| *group == text) {
            _ if text == "all" => Ok(Self::All),
            Some(group) => Ok(Self::Group(group)),
            None => Guard::with_id(text).map(|guard| Self::Id(guard.id)),
        }
    }
}

impl Guard {
    pub fn with_id(id: &str) -> Result<&'static Self, String> {
        let unknown = || format!("there is no rule {}. {}", Quoted(id), Self::advice_on(id));
        Self::all().find(|guard| guard.id == id).ok_or_else(unknown)
    }

    /// For an id that no guard has.
    pub fn advice_on(id: &str) -> String {
        or_did_you_mean(nearest(id, Self::all().map(|guard| guard.id)), "`kn-usher rules` lists them")
    }
}

/// The ids of the guards that an object opts out of.
pub fn waivers(object: Field<'_>) -> impl Iterator<Item = &str> {
    object.annotations().get(keys::WAIVER).text().split(',').map(str::trim).filter(|id| !id.is_empty())
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub levels: BTreeMap<Selector, Level>,
    pub warn_only: bool,
    pub default_ingress_class: Option<String>,
    /// `audit --upgrade-to`.
    pub upgrade_to: Option<Release>,
}

impl Policy {
    /// A rule that is off by default enforces a house style, so only its own id turns it on.
    fn chosen_for(&self, guard: &Guard) -> Option<Level> {
        if self.levels.is_empty() {
            return None;
        }
        let selectors = [Selector::Id(guard.id), Selector::Group(guard.group()), Selector::All];
        let reach = if guard.level == Level::Off { 1 } else { selectors.len() };
        selectors[..reach].iter().find_map(|selector| self.levels.get(selector).copied())
    }

    pub fn is_on(&self, guard: &Guard) -> bool {
        self.chosen_for(guard).unwrap_or(guard.level) != Level::Off
            && (self.upgrade_to.is_some() || !guard.needs.contains(&Need::Upgrade))
    }

    /// Whether the rule is on, and the object does not waive it.
    pub fn applies(&self, guard: &Guard, object: Field) -> bool {
        self.is_on(guard) && !waivers(object).any(|id| id == guard.id)
    }

    /// Makes a finding that guard's, at the level that the user chose. It comes with the severity for no choice.
    pub fn grade(&self, guard: &Guard, finding: Finding, object: Field) -> Option<Finding> {
        let severity = self.severity(guard, finding.severity);
        self.applies(guard, object).then(|| Finding { rule: guard.rule(), severity, ..finding })
    }

    pub fn severity(&self, guard: &Guard, by_default: Severity) -> Severity {
        match self.chosen_for(guard) {
            _ if self.warn_only || guard.mutates => Severity::Warning,
            Some(Level::Deny) => Severity::Error,
            Some(_) => Severity::Warning,
            None => by_default,
        }
    }

    /// What must be watched for the guards that run at admission.
    pub fn kinds_read_at_admission(&self) -> BTreeSet<Kind> {
        let guards = Guard::all().filter(|guard| self.is_on(guard) && !guard.needs.contains(&Need::Stored));
        // The settings come from these two.
        guards.flat_map(|guard| guard.reads).copied().chain([Kind::ConfigMap, Kind::KnativeServing]).collect()
    }

    /// The guards that `health` and `audit` run.
    pub fn guards_of_stored_objects(&self) -> impl Iterator<Item = &'static Guard> {
        Guard::all().filter(|guard| self.is_on(guard) && guard.judges_stored_objects())
    }
}
