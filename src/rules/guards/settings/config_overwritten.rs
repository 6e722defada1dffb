use std::collections::HashMap;

use crate::knative::config::section_of;
use crate::rules::guards::prelude::*;
use crate::world::KnativeServing;

guard! {
    /// The operator would overwrite this edit to a ConfigMap
    ///
    /// The operator keeps every key of a KnativeServing's `spec.config` in its ConfigMap. An edit to such a key lasts
    /// only until the operator's next pass. Keys that the KnativeServing does not set are left alone, and pass.
    id: "config-overwritten",
    judges: &[ConfigMap],
    reads: &[KnativeServing],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
-    autoscaler: {stable-window: 60s}
+    autoscaler: {stable-window: 120s}
 ---
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-autoscaler, namespace: knative-serving}
 data:
   stable-window: 120s
",
}

fn check(subject: &Subject, report: &mut Report) {
    // The operator's own write can arrive before we have seen the change that caused it.
    let is_the_operator = subject.user.starts_with("system:serviceaccount:") && subject.user.contains("operator");
    let Some(section) = subject.sections().pop().filter(|_| !is_the_operator) else { return };
    let is_beside = |namespace: &str| {
        namespace == subject.namespace
            || (subject.origin == Origin::File && subject.world.is_assumed(subject.namespace))
    };
    let Some(serving) = subject.world.all::<KnativeServing>().find(|it| is_beside(&it.meta.namespace)) else {
        return;
    };
    let (owner, document) = (Quoted(&serving.meta.name), serving.document());
    let kept: HashMap<_, _> = section_of(document.root(), section.map.name()).members().collect();
    let mut overwritten = section.entries().filter_map(|(name, field)| {
        let kept = kept.get(name).filter(|kept| kept.as_str().is_some_and(|text| text != field.text()))?;
        Some((name, field, kept))
    });
    while let Some((_, field, kept)) = overwritten.next() {
        let mut message = say!(
            "the KnativeServing {owner} sets this key to {kept}, so the operator would put that back",
            "Change it there, in spec.config"
        );
        // In a file, the mistake is to keep the ConfigMap twice. In a cluster, each key is an edit of its own.
        if subject.origin == Origin::File {
            let others = Vec::from_iter(overwritten.by_ref().map(|(name, ..)| Quoted(name)));
            if !others.is_empty() {
                message.add_advice(&format!("The same goes for {}", Listed(&others)));
            }
        }
        report.flag(field, message).certainty(Transient);
    }
}
