use crate::rules::guards::{Findings, Subject};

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

fn check(subject: &Subject, findings: &mut Findings) {
    let release = subject.release();
    for section in subject.sections() {
        for (name, field) in section.entries() {
            let Some(key) = section.map.key(name).filter(|key| key.is_retired(release)) else { continue };
            if key.successor.and_then(|successor| subject.written(successor.key()?)).is_some() {
                continue;
            }
            let message = format_args!(
                "no release after {} reads this key, so it has no effect. {}",
                key.releases.last,
                key.remedy(field.text(), release.nearest_known())
            );
            findings.flag(field, message);
        }
    }
}
