use super::target;
use crate::knative::config::table::features::DRY_RUN;
use crate::knative::keys::DRY_RUN_OPT_IN;
use crate::rules::guards::prelude::*;

guard! {
    /// The new release stops reading a key that is set
    ///
    /// The key stays in its ConfigMap and has no effect, and Knative says nothing. The finding names what replaces it.
    /// Set the new key before the upgrade, and remove the old one after it.
    id: "upgrade-drops-key",
    judges: &[ConfigMap, KnativeServing, Service, Configuration],
    needs: &[Stored, Upgrade],
    check,
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   version: "1.18"
   config:
     observability:
-      profiling.enable: "true"
+      runtime-profiling: enabled
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let target = target(subject);
    let mut check_key = |key: &Key, field: Option<Field>| {
        if let Some(field) = field.filter(|_| key.releases.contains(subject.known_release()) && key.is_retired(target))
        {
            let (name, dropped, remedy) = (field.key(), key.releases.last.next(), key.remedy(field.text(), target));
            report.flag(field, say!("Knative {dropped} and later do not read {name}", "{remedy}"));
        }
    };
    for section in subject.sections() {
        section.map.keys().for_each(|key| check_key(key, section.data.first_of(key.spellings)));
    }
    check_key(DRY_RUN, subject.annotations.find(DRY_RUN_OPT_IN));
}
