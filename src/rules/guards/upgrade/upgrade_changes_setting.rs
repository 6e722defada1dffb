use super::target;
use crate::knative::config::form::Value;
use crate::knative::config::key::IfInvalid;
use crate::knative::config::setting::{Origin, Setting};
use crate::knative::config::table::{observability, traces};
use crate::rules::guards::prelude::*;

guard! {
    /// The upgrade would change a setting that no one has touched
    ///
    /// The new release has another default, or reads the same text differently. For example, Knative 1.18 serves
    /// Prometheus metrics by default, and 1.19 serves none.
    id: "upgrade-changes-setting",
    judges: &[ConfigMap],
    needs: &[Stored, Upgrade],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-observability, namespace: knative-serving, labels: {app.kubernetes.io/version: 1.18.2}}
 data:
   request-metrics-protocol: prometheus
+  metrics-protocol: prometheus
",
}

/// The first of each pair has no effect while the second is off.
const SWITCHED: &[(&Key, &Key)] =
    &[(observability::REQUEST_LOG_TEMPLATE, observability::REQUEST_LOG), (traces::SAMPLE_RATE, traces::BACKEND)];

fn check(subject: &Subject, report: &mut Report) {
    let Some(map) = ConfigMap::named(subject.name.text()) else { return };
    let (today, later) = (subject.settings(), &subject.settings().in_release(target(subject)));
    let is_off = |key| matches!(today.get(key).value, Value::Bool(false) | Value::Word("none"));
    let matters = |key: &&Key| !SWITCHED.iter().any(|(switched, switch)| switched == key && is_off(switch));
    for key in map.keys_in(today.release).filter(matters) {
        let before = today.get(key);
        let field = subject.object.get("data").entry(before.spelling);
        if key.is_retired(later.release) {
            replaced(before, field, later, report);
        } else {
            kept(before, field, later, report);
        }
    }
}

fn kept(before: Setting, field: Field, later: &Settings, report: &mut Report) {
    let (after, release, name) = (later.get(before.key), later.release, before.spelling);
    let is_refused = after.origin == Origin::Misread && before.key.if_invalid == IfInvalid::Refused;
    // The texts are compared too, as NaN differs from itself.
    if after.value == before.value || after.text == before.text || is_refused {
        return;
    }
    let new = Quoted(after.text);
    let message = match field.exists() {
        true => say!("Knative {release} would read {field} as {new}, unlike today", "Write the value that you mean"),
        false => say!(
            "Knative {release} has another default for {name}",
            "To keep today's, copy it from this ConfigMap's _example"
        ),
    };
    report.flag(field, message);
}

/// For a key that is left at its default. `upgrade-drops-key` reports one that is written.
fn replaced(before: Setting, field: Field, later: &Settings, report: &mut Report) {
    let release = later.release;
    let Some(successor) = before.key.successor.and_then(|it| it.key()).filter(|_| !field.exists()) else { return };
    let after = later.get(successor);
    let Some(same) = before.key.carried(before.text, release) else { return };
    if !after.is_written() && same != after.text {
        let (name, [old, new, same]) = (before.spelling, [before.text, after.text, &same].map(Quoted));
        let message = say!(
            "{name} is {old} by default, but in Knative {release} its successor is {new} by default",
            "To keep it, set {successor} to {same}"
        );
        report.flag(field, message);
    }
}
