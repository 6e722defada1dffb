use std::cell::LazyCell;

use crate::document::{Document, Step};
use crate::knative::config;
use crate::rules::guards::prelude::*;
use crate::rules::stock::config_map::is_sent_to_webhook;

guard! {
    /// A ConfigMap, or a section of spec.config, is one that Knative cannot load
    ///
    /// The operator accepts any text. It then fails to write the ConfigMap, or installs one with which Knative cannot
    /// start. Knative's own webhook does not check a ConfigMap that lacks its labels, or one of an ingress plugin. What
    /// reads such a ConfigMap keeps its old settings, and exits at its next restart. In a cluster, those two cases are
    /// only warned.
    id: "config-invalid",
    level: Deny,
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap],
    check,
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
     network:
-      rollout-duration: 90s
+      rollout-duration: "90"
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let (release, is_config_map) = (subject.release().nearest_known(), subject.kind == Kind::ConfigMap);
    for section in subject.sections() {
        let is_validated = section.map.is_validated(release);
        // Knative's own webhook refuses it, unless it came before that webhook did.
        if is_config_map && is_validated && is_sent_to_webhook(subject.object) && subject.origin != Origin::Cluster {
            continue;
        }
        let is_certain = is_validated && (!is_config_map || subject.origin == Origin::File);
        let mut faults = Report::default();
        let mut validate = |data: Field| config::validate(section.map, data, release, &mut faults);
        if is_config_map {
            validate(Document::map_of(section.data.members().filter(|(_, value)| value.exists())).root());
        } else {
            subject.read_data_after(section.map, validate);
        }
        let stored_faults = LazyCell::new(|| {
            let mut own = Report::default();
            if let Some(stored) = subject.config_map(section.map).map(Entry::document) {
                config::validate(section.map, stored.root().get("data"), release, &mut own);
            }
            own.findings
        });
        for fault in faults.findings.iter().filter(|fault| fault.is_error()) {
            let field =
                if let Some(Step::Key(key)) = fault.path.0.first() { section.data.entry(key) } else { section.data };
            let is_excused = || match is_config_map {
                // A file may be a patch to the installed ConfigMap, so a key that it lacks is no sure mistake.
                true => is_validated && subject.origin == Origin::File,
                // The fault may be the ConfigMap's own, which is reported there.
                false => stored_faults.iter().any(|it| it.path.0.last() == fault.path.0.last()),
            };
            if field.exists() || !is_excused() {
                let message = fault.message.clone().after(format_args!("Knative would refuse {}: ", section.map));
                report.flag(field, message).certainty(if is_certain { Certain } else { Likely });
            }
        }
    }
}
