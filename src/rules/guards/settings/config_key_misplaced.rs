use crate::rules::guards::prelude::*;

guard! {
    /// The key belongs in another ConfigMap
    ///
    /// Each part of Knative reads a key from one ConfigMap only. In any other, the key has no effect. The finding names
    /// the right ConfigMap.
    id: "config-key-misplaced",
    judges: &[ConfigMap, KnativeServing],
    check,
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
-    autoscaler:
+    defaults:
       container-concurrency: "20"
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    for (field, map, state) in &subject.keys().settings {
        let State::Misplaced(key) = state else { continue };
        let release = subject.release().nearest_known();
        let advice = if key.releases.contains(release) {
            format!("Move it to {}", key.map)
        } else {
            key.remedy(field.text(), release)
        };
        report.flag(*field, say!("nothing reads this key from {map}, so it has no effect", "{advice}"));
    }
}
