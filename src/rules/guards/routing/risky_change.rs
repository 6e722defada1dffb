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

const ADVICE: &str = "If that is not meant, undo the change";

fn check(subject: &Subject, report: &mut Report) {
    if matches!(subject.kind, Kind::ConfigMap | Kind::KnativeServing) {
        return check_settings(subject, report);
    }
    let parts = |it| [Object::labels(it), Object::annotations(it), Field::get(Object::spec(it), "traffic")];
    let is_edited = || parts(subject.old).into_iter().zip(parts(subject.object)).any(|(old, new)| !old.equals(new));
    if subject.kind == Kind::DomainMapping || is_edited() {
        change_of(subject).of_routing().into_iter().filter(is_ours).for_each(|it| warn(subject, &it, ADVICE, report));
    }
}

fn check_settings(subject: &Subject, report: &mut Report) {
    let Some(settings @ [before, after]) = &settings_around(subject, ConfigMap::SERVING) else { return };
    for effect in
        effects::of_settings(before, after, subject.world).iter().filter(|it| is_ours(it) && it.reach != Some(0))
    {
        report.flag(field_of(&effect.edit.site, subject), say!(("this change {}", effect.consequence), "{ADVICE}"));
    }
    if effects::reach_objects(before, after) {
        let risks = |it: Change| it.of_routing().into_iter().chain(it.refusal()).filter(is_ours).collect();
        warn_of_counts(subject, settings, risks, ADVICE, report);
    }
}

fn is_ours(effect: &Effect) -> bool {
    let mut classes = [&effect.before, &effect.after].into_iter().filter_map(|it| it.as_str());
    match effect.what {
        What::BecomesPublic | What::TargetLost | What::RevisionAbsent => false,
        // `ingress-class-typo` speaks of a misspelt class, and to correct one is no risk.
        What::ClassChanges => classes.all(|class| ingress_class_typo::fault_in(class).is_none()),
        what => what.is_risky(),
    }
}

/// The update of an object, under the settings in effect.
pub(super) fn change_of<'a>(subject: &Subject<'a>) -> Change<'a> {
    let state = |object| State { object, settings: subject.settings(), world: subject.world };
    Change { kind: subject.kind, namespace: subject.namespace, old: state(subject.old), new: state(subject.object) }
}

pub(super) fn warn(subject: &Subject, effect: &Effect, advice: &str, report: &mut Report) {
    let message = say!(("with this change, the {} {}", subject.kind, effect.consequence), "{advice}");
    let field = if let Site::Object(_, path) = &effect.edit.site { subject.object.at(path) } else { subject.object };
    report.flag(field, message);
}

/// The settings before and after the update, if it edits one of those ConfigMaps and there is anything to reach.
pub(super) fn settings_around(subject: &Subject, maps: &[ConfigMap]) -> Option<[Settings; 2]> {
    let (earlier, world) = (subject.reversed(), subject.world);
    let is_edited = |map: &ConfigMap| {
        earlier
            .settings_for(map.name())
            .zip(subject.settings_for(map.name()))
            .is_some_and(|(old, new)| !old.equals(new))
    };
    let edited = Vec::from_iter(maps.iter().copied().filter(is_edited));
    let has_routes = || world.all::<Service>().next().is_some() || world.all::<Route>().next().is_some();
    (!edited.is_empty() && has_routes()).then(|| [earlier.settings_after(&edited), subject.settings_after(&edited)])
}

/// It counts the objects on which the settings have an effect, and names none, as they are in other namespaces.
pub(super) fn warn_of_counts(
    subject: &Subject,
    settings: &[Settings; 2],
    effects_of: fn(Change) -> Vec<Effect>,
    advice: &str,
    report: &mut Report,
) {
    let (world, mut counts) = (subject.world, BTreeMap::new());
    for entry in effects::KINDS.into_iter().flat_map(|kind| world.entries(kind)).filter(|it| it.excerpt.is_some()) {
        let (document, meta) = (entry.document(), entry.meta);
        let [old, new] = settings.each_ref().map(|settings| State { object: document.root(), settings, world });
        for effect in effects_of(Change { kind: meta.kind, namespace: &meta.namespace, old, new }) {
            counts.entry((effect.what, meta.kind)).or_insert((0, effect.edit.site)).0 += 1;
        }
    }
    for ((what, kind), (count, site)) in counts {
        let plural = if count == 1 { "" } else { "s" };
        let message = say!(("with this change, {count} {kind}{plural} would {}", what.in_short()), "{advice}");
        report.flag(field_of(&site, subject), message);
    }
}

/// Where the subject has that setting.
fn field_of<'a>(site: &Site, subject: &Subject<'a>) -> Field<'a> {
    match site {
        Site::Setting(map, key) => subject.settings_for(map.name()).map_or(subject.object, |data| data.entry(key)),
        _ => subject.object,
    }
}
