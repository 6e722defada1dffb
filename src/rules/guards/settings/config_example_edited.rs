use crate::knative::config::EXAMPLE;
use crate::rules::guards::prelude::*;
use crate::rules::stock::config_map::{edited_example, is_sent_to_webhook};

guard! {
    /// A setting is inside _example, which is only documentation
    ///
    /// The key `_example` of each shipped ConfigMap holds sample settings as one block of text, and Knative never reads
    /// it. A setting works only directly under `data`. The guard speaks when the block does not match its checksum, or
    /// when it holds settings and none of the shipped comments.
    id: "config-example-edited",
    judges: &[ConfigMap, KnativeServing],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-autoscaler, namespace: knative-serving}
 data:
-  _example: |
-    enable-scale-to-zero: "false"
+  enable-scale-to-zero: "false"
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    for section in subject.sections() {
        let Some(example) = section.data.find(EXAMPLE) else { continue };
        let is_edited = subject.kind == Kind::ConfigMap && edited_example(subject.object).is_some();
        let is_refused = section.map.is_validated(subject.known_release()) && is_sent_to_webhook(subject.object);
        if is_edited && is_refused && subject.origin != Origin::Cluster {
            continue;
        }
        let lines = example.text().lines().map(str::trim);
        let is_inert = |name: &&str| section.map.key(name).is_some() && section.data.find(name).is_none();
        let setting = || lines.clone().filter_map(|line| Some(line.split_once(':')?.0)).find(is_inert);
        if is_edited || (!lines.clone().any(|line| line.starts_with('#')) && setting().is_some()) {
            let message = say!(
                "_example is only documentation, so what was written in it has no effect",
                "Put each setting beside _example, as a key of its own"
            );
            report.flag(example, message).about("");
        }
    }
}
