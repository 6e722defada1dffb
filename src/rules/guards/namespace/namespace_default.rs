use std::collections::BTreeMap;

use crate::document::Edits;
use crate::knative::keys::DEFAULTED;
use crate::rules::Request;
use crate::rules::guards::prelude::*;
use crate::rules::guards::status::update_refused::refusals;
use crate::rules::namespaces::KeyDefault;

guard! {
    /// Gives a new object the defaults of its namespace
    ///
    /// The [policy](policy.md#defaults) can give a label or an annotation a default. A new object that lacks the key in
    /// every spelling gets it, and the annotation `kn-usher.io/defaulted` records that. An update that omits it keeps
    /// it. An object that is older than the default is never changed, and `audit` lists it. The example's namespace
    /// has the default `"networking.knative.dev/visibility" = "cluster-local"`.
    id: "namespace-default",
    mutates: true,
    judges: &[Service, Route, DomainMapping],
    needs: &[Policy],
    fixable: true,
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
+  labels: {networking.knative.dev/visibility: cluster-local}
+  annotations:
+    kn-usher.io/defaulted: '{"networking.knative.dev/visibility":"cluster-local"}'
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
"#,
}

/// The keys that an object was given when it was created, with their values.
type Record = BTreeMap<String, String>;

fn record_of(object: Field) -> Record {
    object.annotations().find(DEFAULTED).and_then(|it| serde_json::from_str(it.text()).ok()).unwrap_or_default()
}

/// Whether that label or annotation is as the object's namespace gave it.
pub fn is_defaulted(object: Field, field: Field) -> bool {
    record_of(object).get(field.key()).is_some_and(|value| value == field.text())
}

fn check(subject: &Subject, report: &mut Report) {
    // Knative writes a Service's Route, and would undo any change to it.
    let is_a_copy = subject.kind == Kind::Route && subject.object.controlled_by(Kind::Service).is_some();
    let Some(policy) = subject.policy.local.as_deref().filter(|_| !is_a_copy) else { return };
    let defaults = policy.defaults().filter(|default| is_read_from(subject.kind, default.row));
    if subject.operation == Operation::Update {
        return keep(subject, defaults, report);
    }
    let lacking = Vec::from_iter(defaults.filter(|default| written(subject, default.row).next().is_none()));
    if subject.origin != Origin::Cluster {
        return give(subject, lacking, report);
    }
    for default in lacking {
        let message = say!(
            ("this namespace's default is {}, but only new objects get it", Quoted(default.value)),
            "Set it, or another value"
        );
        report.flag(field_for(subject, &default), message);
    }
}

fn is_read_from(kind: Kind, row: &Annotation) -> bool {
    match kind {
        Kind::Service => true,
        Kind::Route => row.place() != Place::TemplateAnnotations,
        _ => row.place() == Place::Annotations && row != keys::ROLLOUT_DURATION,
    }
}

/// In each spelling that it has.
fn written<'a>(subject: &Subject<'a>, row: &'static Annotation) -> impl Iterator<Item = Field<'a>> + use<'a> {
    let map = subject.map_at(row.place());
    row.iter().filter_map(move |key| map.find(key)).filter(|field| field.exists())
}

fn field_for<'a>(subject: &Subject<'a>, default: &KeyDefault) -> Field<'a> {
    subject.map_at(default.row.place()).entry(default.key)
}

fn give(subject: &Subject, mut defaults: Vec<KeyDefault>, report: &mut Report) {
    let is_for_template = |default: &KeyDefault| default.row.place() == Place::TemplateAnnotations;
    if defaults.iter().any(is_for_template) && would_be_refused(subject, &defaults) {
        defaults.retain(|default| !is_for_template(default));
        let message = say!(
            "the template gets none of its namespace's defaults, as Knative would refuse it with them",
            "Set the keys that it needs yourself"
        );
        report.flag(subject.template_annotations, message);
    }
    let mut record = record_of(subject.object);
    record.extend(defaults.iter().map(|default| (default.key.into(), default.value.into())));
    for default in &defaults {
        let field = field_for(subject, default);
        report.flag(field, format_args!("set to {}, the default of this namespace", Quoted(default.value))).fix(
            |edits| {
                edits.set(field, default.value);
                edits.set(subject.annotations.get(DEFAULTED), serde_json::json!(record).to_string());
            },
        );
    }
}

/// As when the object's own min-scale is above the default max-scale.
fn would_be_refused(subject: &Subject, defaults: &[KeyDefault]) -> bool {
    let (mut edits, settings) = (Edits::default(), subject.world.settings());
    defaults.iter().for_each(|default| edits.set(field_for(subject, default), default.value));
    let faults = |object: Field| refusals(&Request { object, ..**subject }, settings).len();
    let with_them = edits.applied_to(subject.object).read(faults);
    with_them > 0 && with_them > faults(subject.object)
}

/// Goes by the record and not by today's values, so that a changed default makes no new Revision.
fn keep<'a>(subject: &Subject, defaults: impl Iterator<Item = KeyDefault<'a>>, report: &mut Report) {
    let record = record_of(subject.old);
    let (stored, own) = (subject.old.annotations().get(DEFAULTED), subject.annotations.get(DEFAULTED));
    let mut is_in_use = false;
    for row in defaults.map(|default| default.row) {
        let Some((key, value)) = row.iter().find_map(|key| record.get_key_value(*key)) else { continue };
        let field = field_for(subject, &KeyDefault { row, key, value });
        match written(subject, row).find(|other| !other.is(field)) {
            // An apply leaves ours in place, where it could win over the spelling that the manifest has gained.
            Some(other) if field.as_str() == Some(value) => {
                let message = format_args!("this default is removed, as {} is now set", other.key());
                report.flag(field, message).fix(|edits| edits.remove(field));
            }
            None if !field.exists() => {
                let message = format_args!("kept at {}, the default that it got from this namespace", Quoted(value));
                report.flag(field, message).fix(|edits| edits.set(field, value));
            }
            _ => {}
        }
        is_in_use = true;
    }
    if is_in_use && !own.exists() {
        report.flag(own, "kept, as it records this object's defaults").fix(|edits| edits.set(own, stored.text()));
    }
}
