use crate::knative::config::Key;
use crate::rules::guards::{Findings, Subject};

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

fn check(subject: &Subject, findings: &mut Findings) {
    let release = subject.release().nearest_known();
    for section in subject.sections() {
        // In config-domain any key is a domain, but no domain is spelt like a setting.
        let is_foreign = |name: &str| !section.map.is_closed() || section.map.key(name).is_none();
        for (name, field) in section.entries().filter(|(name, _)| is_foreign(name)) {
            let is_sure = |key: &&Key| section.map.is_closed() || key.prefix().is_none();
            let mut homes: Vec<_> = Key::anywhere(name).filter(is_sure).collect();
            homes.sort_by_key(|key| !key.releases.contains(release));
            let Some(key) = homes.first() else { continue };
            let is_read = key.releases.contains(release);
            let advice = if is_read { format!("Move it to {}", key.map) } else { key.remedy(field.text(), release) };
            findings.flag(
                field,
                format_args!("nothing reads this key from {}, so it has no effect. {advice}", section.map),
            );
        }
    }
}
