use crate::config::{self, Settings};
use crate::finding::Report;
use crate::json::{Document, Field, Step};
use crate::rules::guards::{Findings, Subject};

guard! {
    /// A section of spec.config would make its ConfigMap invalid
    ///
    /// The operator accepts any text. It then fails to write the ConfigMap, or installs one with which Knative cannot
    /// start. Each section is laid over the shipped ConfigMap and read as Knative's own webhook would read it.
    id: "config-invalid",
    level: Deny,
    judges: &[KnativeServing],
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

fn check(serving: &Subject, findings: &mut Findings) {
    for config_map in config::NAMES {
        if let Some(section) = config::section_of(serving.object, config_map).present() {
            check_section(config_map, section, serving.settings, findings);
        }
    }
}

fn check_section(config_map: &str, section: Field, settings: &Settings, findings: &mut Findings) {
    let mut data = serde_json::Map::new();
    if config_map == "config-deployment" {
        // The one setting that ships with a value, and that must have one.
        data.insert("queue-sidecar-image".into(), "queue".into());
    }
    data.extend(
        section.members().filter(|(_, value)| value.exists()).map(|(key, value)| (key.into(), value.to_value())),
    );
    let (data, mut faults) = (data.into(), Report::default());
    let Ok(document) = Document::of(&data) else { return };
    settings.with(config_map, document.root(), &mut faults);
    for fault in faults.findings.iter().filter(|fault| fault.is_error()) {
        let field = if let Some(Step::Key(key)) = fault.path.0.first() { section.entry(key) } else { section };
        findings.flag(field, format_args!("Knative would refuse {config_map}: {}", fault.message));
    }
}
