use crate::document::syntax::resemblance::nearest;
use crate::rules::guards::prelude::*;

guard! {
    /// A section of spec.config is a near miss of a known one
    ///
    /// The operator ignores a section that matches no ConfigMap. A name within two edits of a known one is reported,
    /// and so is one whose keys all belong to one known ConfigMap. Other names may belong to a plugin, and pass.
    id: "config-unknown",
    judges: &[KnativeServing],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
-    autoscalar:
+    autoscaler:
       stable-window: 90s
",
}

const PREFIX: &str = "config-";

fn check(serving: &Subject, report: &mut Report) {
    for (name, section) in serving.spec.get("config").members() {
        let Some(meant) = section_meant_by(name).or_else(|| home_of_keys(name, section)) else { continue };
        let message =
            say!("no ConfigMap has this name, so the operator would ignore the section", "Rename it to {meant}");
        report.flag(section, message);
    }
}

/// The one ConfigMap that reads every key of an unknown section. A plugin's own, such as `acme-logging`, passes.
fn home_of_keys(name: &str, section: Field) -> Option<&'static str> {
    let reads_them = |map: &&ConfigMap| map.is_closed() && section.members().all(|(key, _)| map.key(key).is_some());
    let is_known = ConfigMap::ALL.iter().any(|map| map.short_name() == name.trim_start_matches(PREFIX));
    let homes =
        Vec::from_iter(ConfigMap::SERVING.iter().filter(|_| !is_known && !section.is_empty()).filter(reads_them));
    let [home] = homes[..] else { return None };
    (!name.contains(home.short_name()) || name.starts_with(home.short_name())).then_some(home.short_name())
}

fn section_meant_by(name: &str) -> Option<&'static str> {
    let long_names = || ConfigMap::ALL.iter().map(|map| map.name());
    let short_names = ConfigMap::ALL.iter().map(|map| map.short_name());
    let short = name.strip_prefix(PREFIX);
    let meant =
        nearest(short.unwrap_or(name), short_names).or_else(|| nearest(name, long_names().filter(|_| short.is_none())));
    meant.filter(|meant| *meant != short.unwrap_or(name))
}
