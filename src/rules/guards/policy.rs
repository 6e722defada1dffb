//! What the operator of kn-usher, and an object's author, have said about the guards.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;
use std::sync::Arc;

use super::namespace::namespace_limit;
use super::prelude::or_did_you_mean;
use super::{Guard, Need};
use crate::document::Field;
use crate::document::syntax::resemblance::nearest;
use crate::document::syntax::{Parsed, Quoted};
use crate::finding::{Finding, Level, Severity};
use crate::knative::release::Release;
use crate::knative::{Kind, Object, keys};
use crate::rules::Origin;
use crate::rules::namespaces::{Checked, NamespacePolicy};
use crate::world::Lister;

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
    /// The first that covers a namespace counts.
    pub namespaces: Arc<[Checked]>,
    /// The entry that [`in_namespace`](Self::in_namespace) chose.
    pub local: Option<Arc<NamespacePolicy>>,
}

impl Policy {
    /// The policy for one namespace. Where its labels are not in sight, no selector matches. Of a stored object that
    /// would be a guess, so it gets no entry at all.
    pub fn in_namespace(&self, world: Lister, namespace: &str, origin: Origin) -> Cow<'_, Self> {
        for entry in self.namespaces.iter().filter(|_| !namespace.is_empty()) {
            match entry.0.covers(world, namespace) {
                Some(true) => return Cow::Owned(self.under(entry)),
                None if origin == Origin::Cluster => break,
                _ => {}
            }
        }
        Cow::Borrowed(self)
    }

    fn under(&self, entry: &Checked) -> Self {
        Self { local: Some(entry.0.clone()), ..self.clone() }
    }

    /// Whether the namespace's entry depends on labels that are not in sight.
    pub fn lacks_labels_of(&self, world: Lister, namespace: &str) -> bool {
        let mut answers = self.namespaces.iter().map(|entry| entry.0.covers(world, namespace));
        self.has_selectors()
            && !namespace.is_empty()
            && world.find(Kind::Namespace, "", namespace).found().is_none()
            && answers.find(|answer| *answer != Some(false)) == Some(None)
    }

    pub fn has_selectors(&self) -> bool {
        self.namespaces.iter().any(|entry| entry.0.has_selector())
    }

    /// A namespace's choice wins over the cluster's. A rule that is off is turned on only by its own id.
    pub fn chosen_for(&self, guard: &Guard) -> Option<Level> {
        let local = self.local.as_ref().map(|local| &local.rules).filter(|rules| !rules.is_empty());
        if self.levels.is_empty() && local.is_none() {
            return None;
        }
        let selectors = [Selector::Id(guard.id), Selector::Group(guard.group()), Selector::All];
        let reaching = |level: Level| selectors[..if level == Level::Off { 1 } else { selectors.len() }].iter();
        let everywhere = reaching(guard.level).find_map(|selector| self.levels.get(selector).copied());
        let here = reaching(everywhere.unwrap_or(guard.level)).find_map(|it| Some(local?.get(&Parsed(*it))?.0));
        here.or(everywhere)
    }

    pub fn is_on(&self, guard: &Guard) -> bool {
        self.chosen_for(guard).unwrap_or(guard.level) != Level::Off
            && (self.upgrade_to.is_some() || !guard.needs.contains(&Need::Upgrade))
            && (self.local.is_some() || !guard.needs.contains(&Need::Policy))
    }

    pub fn is_on_anywhere(&self, guard: &Guard) -> bool {
        self.is_on(guard) || self.namespaces.iter().any(|entry| self.under(entry).is_on(guard))
    }

    pub fn may_waive(&self, id: &str) -> bool {
        let allowed = self.local.as_ref().and_then(|local| local.waivers.as_ref());
        allowed.map_or(id != namespace_limit::GUARD.id, |allowed| allowed.iter().any(|rule| rule.0.0 == id))
    }

    /// Whether the rule is on, and the object does not waive it.
    pub fn applies(&self, guard: &Guard, object: Field) -> bool {
        self.is_on(guard) && !(waivers(object).any(|id| id == guard.id) && self.may_waive(guard.id))
    }

    /// Gives a finding the guard's rule, at the level that the user chose or else at the finding's own severity.
    /// Returns `None` if the guard is off or the object waives it.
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
        let guards = Guard::all().filter(|guard| self.is_on_anywhere(guard) && !guard.needs.contains(&Need::Stored));
        guards.flat_map(|guard| guard.reads).copied().chain(Kind::SETTINGS).collect()
    }

    /// The guards that `health` and `audit` run.
    pub fn guards_of_stored_objects(&self) -> impl Iterator<Item = &'static Guard> {
        Guard::all().filter(|guard| self.is_on_anywhere(guard) && guard.judges_stored_objects())
    }
}
