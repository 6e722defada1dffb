use crate::config::ConfigMap;
use crate::rules::guards::{Findings, Subject};
use crate::syntax::resemblance::nearest;

guard! {
    /// A section of spec.config is a near miss of a known one
    ///
    /// The operator ignores a section that matches no ConfigMap. A name within two edits of a known one is reported.
    /// Other names may belong to a plugin, and pass.
    id: "config-unknown",
    judges: &[KnativeServing],
    fixable: true,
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

fn check(serving: &Subject, findings: &mut Findings) {
    let sections = serving.spec.get("config");
    for (section, meant) in sections.members().filter_map(|(name, section)| Some((section, section_meant_by(name)?))) {
        let message =
            format_args!("no ConfigMap has this name, so the operator would ignore the section. Rename it to {meant}");
        let short = meant.trim_start_matches(PREFIX);
        findings.flag(section, message).fix(|edits| {
            if sections.first_of(&[short, &format!("{PREFIX}{short}")]).is_none() {
                edits.relocate(section, sections.entry(meant));
            }
        });
    }
}

fn section_meant_by(name: &str) -> Option<&'static str> {
    let long_names = || ConfigMap::ALL.iter().map(|map| map.name());
    let short_names = ConfigMap::ALL.iter().map(|map| map.short_name());
    let short = name.strip_prefix(PREFIX);
    let meant =
        nearest(short.unwrap_or(name), short_names).or_else(|| nearest(name, long_names().filter(|_| short.is_none())));
    meant.filter(|meant| *meant != short.unwrap_or(name))
}
