use crate::rules::guards::prelude::*;

guard! {
    /// Knative no longer reads this ConfigMap key
    ///
    /// Old guides and old manifests have keys that the release in use has dropped, so the setting is back at its
    /// default. The finding names the last release that read the key, and what replaces it. The guard is silent when
    /// the replacement is set too, as it is while a cluster is being upgraded.
    id: "config-key-retired",
    judges: &[ConfigMap, KnativeServing],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-gc, namespace: knative-serving}
 data:
-  stale-revision-create-delay: 2h
+  retain-since-create-time: 2h
",
}

fn check(subject: &Subject, report: &mut Report) {
    for (field, _, state) in &subject.keys().settings {
        if let State::Retired(key) = state
            && key.successor.and_then(|successor| subject.written(successor.key()?)).is_none()
        {
            let (last, remedy) = (key.releases.last, key.remedy(field.text(), subject.release().nearest_known()));
            report.flag(*field, say!("no release after {last} reads this key, so it has no effect", "{remedy}"));
        }
    }
}
