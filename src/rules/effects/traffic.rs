//! Effects on where requests go: targets that are lost, and traffic that moves.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{Change, Edit, Effect, State, What};
use crate::document::Field;
use crate::document::syntax::OneLine;
use crate::finding::Related;
use crate::knative::condition::{READY, State as Truth};
use crate::knative::{Kind, Object};
use crate::world::Target;
use crate::world::model::revision_name;

const LATEST: &str = "the latest Revision";

/// What an object sends requests to: the field with a name, and the kinds that would answer to it.
pub fn targets_of(object: Field<'_>) -> impl Iterator<Item = (Field<'_>, &'static [Kind])> {
    let reference = object.spec().get("ref");
    // A Service makes a Route, a Configuration and a Kubernetes Service of its own name.
    let mapped: Option<&[Kind]> = match reference.kind() {
        Some(Kind::Service) => Some(&[Kind::Service]),
        Some(Kind::Route) => Some(&[Kind::Route, Kind::Service]),
        Some(Kind::CoreService) => Some(&[Kind::CoreService, Kind::Service, Kind::Route]),
        _ => None,
    };
    let routed = object.spec().get("traffic").items().filter_map(|target| target.find("configurationName"));
    let routed = routed.map(|name| (name, &[Kind::Configuration, Kind::Service][..]));
    mapped.map(|kinds| (reference.get("name"), kinds)).into_iter().chain(routed)
}

/// The percent that each destination gets.
pub(super) fn shares(object: Field) -> BTreeMap<String, i64> {
    let (targets, mut shares) = (object.spec().get("traffic").items().map(Target::read), BTreeMap::<_, i64>::new());
    for Target { revision, configuration, percent, .. } in targets.filter(|it| it.percent > 0) {
        let latest = || configuration.map_or(LATEST.into(), |name| format!("{LATEST} of {name}"));
        let share = shares.entry(revision.map_or_else(latest, String::from)).or_default();
        *share = share.saturating_add(percent);
    }
    if object.spec().get("traffic").is_empty() { [(LATEST.into(), 100)].into() } else { shares }
}

pub(super) fn share_of_latest(service: Field) -> i64 {
    let shares = shares(service);
    let named = [LATEST, service.spec().get("template").name()].map(|it| shares.get(it).copied().unwrap_or(0));
    named[0].saturating_add(named[1])
}

/// The first tag that leads elsewhere than it did, with where it leads now.
fn moved_tag<'a>(old: Field<'a>, new: Field<'a>) -> Option<(&'a str, &'a str)> {
    let tagged = |target: Field<'a>| {
        let text = |key| target.get(key).as_str().filter(|text| !text.is_empty());
        Some((text("tag")?, text("revisionName").or(text("configurationName")).unwrap_or(LATEST)))
    };
    let before = BTreeMap::from_iter(old.items().filter_map(tagged));
    new.items().filter_map(tagged).find(|(tag, to)| before.get(tag).is_some_and(|from| from != to))
}

impl Change<'_> {
    pub(super) fn of_traffic(self, effects: &mut Vec<Effect>) {
        if !self.is_update() {
            return;
        }
        effects.extend(self.lost_target());
        let [old, new] = [self.old, self.new].map(|it| it.object.spec().get("traffic"));
        if self.kind == Kind::DomainMapping || old.equals(new) {
            return;
        }
        let [before, after] = [self.old.object, self.new.object].map(shares);
        let effect = |what, words| self.effect(what, [json!(before), json!(after)], words, self.edit_of(old, new));
        let named = BTreeSet::from_iter(old.items().map(|it| it.get("revisionName").text()));
        let is_news = |name: &&str| !named.contains(name) || after.get(*name) > before.get(*name);
        let revisions = new.items().filter_map(|it| it.get("revisionName").as_str()).filter(|it| !it.is_empty());
        if let Some((name, (what, fault))) = revisions.filter(is_news).find_map(|it| Some((it, self.fault_of(it)?))) {
            let percent = after.get(name).unwrap_or(&0);
            effects.push(effect(what, format!("sends {percent}% of its traffic to {}, which {fault}", OneLine(name))));
        } else if before != after {
            let parts =
                Vec::from_iter(after.iter().take(5).map(|(to, percent)| format!("{percent}% to {}", OneLine(to))));
            effects.push(effect(What::TrafficMoves, format!("moves its traffic: {}", parts.join(", "))));
        } else if let Some((tag, to)) = moved_tag(old, new) {
            effects.push(effect(What::TrafficMoves, format!("moves its tag {} to {}", OneLine(tag), OneLine(to))));
        }
    }

    fn lost_target(self) -> Option<Effect> {
        let found = |state: State, name: &str, kinds: &[Kind]| {
            kinds.iter().copied().find(|kind| state.world.has_applicable(*kind, self.namespace, name))
        };
        let had_one = || targets_of(self.old.object).any(|(name, kinds)| found(self.old, name.text(), kinds).is_some());
        let named = BTreeSet::from_iter(targets_of(self.old.object).map(|(name, _)| name.text()));
        let mut missing =
            targets_of(self.new.object).filter(|(name, kinds)| found(self.new, name.text(), kinds).is_none());
        missing.find_map(|(field, kinds)| {
            let name = field.text();
            let is_mistyped = || !named.contains(name) && self.new.world.lacks_all(kinds, self.namespace, name);
            let (kind, edit) = match found(self.old, name, kinds) {
                Some(kind) => {
                    let target = Related { kind: kind.name(), namespace: self.namespace.into(), name: name.into() };
                    (kind, Edit::of_object(target, "is deleted"))
                }
                None if is_mistyped() && had_one() => {
                    (kinds[0], self.edit_of(self.old.object.at(&field.path()), field))
                }
                None => return None,
            };
            let words = format!("loses its target, as there is then no {kind} {}", OneLine(name));
            Some(self.effect(What::TargetLost, [Some(name), None], words, edit))
        })
    }

    fn fault_of(self, revision: &str) -> Option<(What, &'static str)> {
        let find = |name: &str| self.new.world.find(Kind::Revision, self.namespace, name);
        if let Some(found) = find(revision).found() {
            let has_failed = found.status?.conditions.get(READY)?.state == Truth::False;
            return has_failed.then_some((What::RevisionFailed, "has failed"));
        }
        // A template makes the Revision of its name, or else the one after the last.
        let owners = revision.match_indices('-').take(32).map(|(at, _)| &revision[..at]);
        let is_made_by = |kind, owner: &str| {
            let is_own = self.kind == kind && self.new.object.name() == owner;
            let [old, new] = [self.old, self.new]
                .map(|it| it.world.find(kind, self.namespace, owner).found().map(|it| it.document()));
            let [old, new] = match is_own {
                true => [self.old.object, self.new.object].map(Some),
                false => [&old, &new].map(|it| it.as_ref().map(|document| document.root())),
            };
            let Some(new) = new else { return false };
            match (new.spec().get("template").name(), revision[owner.len() + 1..].parse::<u32>()) {
                ("", Ok(1)) => old.is_none(),
                ("", Ok(next @ 2..)) => {
                    let is_edited = old.is_some_and(|old| self.template_edits(old, new, 1).len() == 1);
                    (is_edited || !is_own) && find(&revision_name(owner, next - 1)).found().is_some()
                }
                (named, _) => named == revision,
            }
        };
        let is_made =
            || owners.clone().any(|owner| [Kind::Service, Kind::Configuration].iter().any(|it| is_made_by(*it, owner)));
        (find(revision).is_absent() && !is_made()).then_some((What::RevisionAbsent, "does not exist"))
    }
}
