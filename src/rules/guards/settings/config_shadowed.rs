use crate::rules::guards::prelude::*;
use std::collections::{HashMap, HashSet};

guard! {
    /// spec.config has both X and config-X
    ///
    /// The operator takes the section `config-X`, even an empty one, and drops the section `X` whole. The finding lists
    /// the keys that would be lost. A key that both sections set to the same value is not lost.
    id: "config-shadowed",
    level: Deny,
    judges: &[KnativeServing],
    check,
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
-    autoscaler:
-      max-scale: "20"
     config-autoscaler:
+      max-scale: "20"
       stable-window: 90s
"#,
}

fn check(serving: &Subject, report: &mut Report) {
    let sections = serving.spec.get("config").members();
    let written = sections.clone().filter(|(_, section)| section.exists());
    let winners: HashMap<_, _> = written.filter_map(|(name, it)| Some((name.strip_prefix("config-")?, it))).collect();
    for (section, winner) in sections.filter_map(|(name, section)| Some((section, winners.get(name)?))) {
        let kept: HashSet<_> = winner.members().map(|(key, value)| (key, value.text())).collect();
        let lost = section.members().filter(|(key, value)| !kept.contains(&(key, value.text())));
        let keys: Vec<_> = lost.map(|(key, _)| Quoted(key)).collect();
        if !keys.is_empty() {
            let message = say!(
                ("the section {} hides this one whole, so {} would be dropped", Quoted(winner.key()), Listed(&keys)),
                "Move the keys into one section"
            );
            report.flag(section, message);
        }
    }
}
