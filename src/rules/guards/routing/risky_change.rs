use std::collections::BTreeMap;

use super::ingress_class_typo;
use crate::rules::effects::{self, Change, Effect, Site, State, What};
use crate::rules::guards::prelude::*;
use crate::world::{Route, Service};

guard! {
    /// An update takes away a host, TLS or a target, or disturbs what is running
    ///
    /// These are the risky effects that `kn-usher plan` lists, as far as the caches show them. A host goes away or changes
    /// hands, TLS or its redirect is lost, the ingress class changes, or traffic moves to a Revision that has failed. A
    /// change of settings can also restart every Revision's Pods, have Revisions collected, or get stored objects refused,
    /// and its warning counts the objects that it reaches. `becomes-public` and `target-missing` speak of the rest.
    id: "risky-change",
    judges: &[ConfigMap, KnativeServing, Service, Route, DomainMapping],
    reads: READS,
    needs: &[Update],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata: {name: cart}
 spec:
   traffic: [{configurationName: cart, percent: 100, tag: stable}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata: {name: cart}
 spec:
-  traffic: [{configurationName: cart, percent: 100}]
+  traffic: [{configurationName: cart, percent: 100, tag: stable}]
",
}

pub(super) const READS: &[Kind] = {
    use Kind::*;
    &[ConfigMap, KnativeServing, Service, Route, Configuration, Revision, DomainMapping, CoreService]
};

fn check(subject: &Subject, report: &mut Report) {
    let is_ours =
        |what: What| what.is_risky() && ![What::BecomesPublic, What::TargetLost, What::RevisionAbsent].contains(&what);
    warn(subject, is_ours, "If that is not meant, undo the change", report);
}

/// `ingress-class-typo` speaks of a misspelt class, and to correct one is no risk.
fn is_news(effect: &Effect) -> bool {
    let mut classes = [&effect.before, &effect.after].into_iter().filter_map(|it| it.as_str());
    effect.what != What::ClassChanges || classes.all(|class| ingress_class_typo::fault_in(class).is_none())
}

/// Flags the update's effects of those kinds.
pub(super) fn warn(subject: &Subject, is_wanted: impl Fn(What) -> bool, advice: &str, report: &mut Report) {
    if matches!(subject.kind, Kind::ConfigMap | Kind::KnativeServing) {
        return warn_of_settings(subject, is_wanted, advice, report);
    }
    let parts = |it| [Object::labels(it), Object::annotations(it), Field::get(Object::spec(it), "traffic")];
    let is_same = parts(subject.old).into_iter().zip(parts(subject.object)).all(|(old, new)| old.equals(new));
    if is_same && subject.kind != Kind::DomainMapping {
        return;
    }
    let [old, new] = [subject.old, subject.object].map(|object| State {
        object,
        settings: subject.settings(),
        world: subject.world,
    });
    let effects = Change { kind: subject.kind, namespace: subject.namespace, old, new }.of_routing();
    for Effect { consequence, edit, .. } in effects.into_iter().filter(|it| is_wanted(it.what) && is_news(it)) {
        let field = if let Site::Object(_, path) = &edit.site { subject.object.at(path) } else { subject.object };
        report.flag(field, say!(("with this change, the {} {consequence}", subject.kind), "{advice}"));
    }
}

/// It counts objects and names none, as they are in other namespaces.
fn warn_of_settings(subject: &Subject, is_wanted: impl Fn(What) -> bool, advice: &str, report: &mut Report) {
    let (earlier, world) = (subject.reversed(), subject.world);
    let is_edited = |map: &ConfigMap| match (earlier.settings_for(map.name()), subject.settings_for(map.name())) {
        (Some(old), Some(new)) => !old.equals(new),
        _ => false,
    };
    let maps = Vec::from_iter(ConfigMap::SERVING.iter().copied().filter(is_edited));
    if maps.is_empty() || world.all::<Service>().next().is_none() && world.all::<Route>().next().is_none() {
        return;
    }
    let (before, after) = (earlier.settings_after(&maps), subject.settings_after(&maps));
    let field = |site: &Site| match site {
        Site::Setting(map, key) => subject.settings_for(map.name()).map_or(subject.object, |data| data.entry(key)),
        _ => subject.object,
    };
    let of_settings = is_wanted(What::PodsRestart).then(|| effects::of_settings(&before, &after, world));
    for effect in of_settings.iter().flatten().filter(|it| is_wanted(it.what) && it.reach != Some(0)) {
        report.flag(field(&effect.edit.site), say!(("this change {}", effect.consequence), "{advice}"));
    }
    if !effects::reach_objects(&before, &after) {
        return;
    }
    let mut counts = BTreeMap::new();
    for entry in effects::KINDS.into_iter().flat_map(|kind| world.entries(kind)).filter(|it| it.excerpt.is_some()) {
        let (document, meta) = (entry.document(), entry.meta);
        let [old, new] = [&before, &after].map(|settings| State { object: document.root(), settings, world });
        let change = Change { kind: meta.kind, namespace: &meta.namespace, old, new };
        let refusal = is_wanted(What::UpdateRefused).then(|| change.refusal()).flatten();
        for effect in change.of_routing().into_iter().chain(refusal).filter(|it| is_wanted(it.what) && is_news(it)) {
            counts.entry((effect.what, meta.kind)).or_insert((0, effect.edit.site)).0 += 1;
        }
    }
    for ((what, kind), (count, site)) in counts {
        let plural = if count == 1 { "" } else { "s" };
        report.flag(
            field(&site),
            say!(("with this change, {count} {kind}{plural} would {}", what.in_short()), "{advice}"),
        );
    }
}
