//! Validates Knative's own ConfigMaps. Any other passes.

use super::if_decodable;
use crate::document::Field;
use crate::finding::Report;
use crate::knative::Object;
use crate::knative::config::table::deployment::SIDECAR_IMAGE;
use crate::knative::config::{self, ConfigMap, EXAMPLE, Settings};
use crate::rules::Request;

const CHECKSUM: &str = "knative.dev/example-checksum";

pub fn validate(request: &Request, settings: &Settings, report: &mut Report) {
    if_decodable(request, settings, report, |request, report| {
        let (name, data) = (request.object.name(), request.object.get("data"));
        let Some(map) = ConfigMap::named(name).filter(|map| map.is_validated(settings.release)) else { return };
        if let Some(example) = edited_example(request.object) {
            let message = say!(
                "no longer matches the annotation {CHECKSUM}",
                "It is only documentation, so an edit has no effect. \
                 Undo it, and put the setting directly under data"
            );
            report.error(example, message);
        }
        // Only a whole ConfigMap must have it. A KnativeServing's section is laid over one that does.
        if map == SIDECAR_IMAGE.map && data.first_of(SIDECAR_IMAGE.spellings).is_none() {
            let message = say!("queue-sidecar-image is required", "Set it to the image of Knative's queue-proxy");
            report.error(data.get(SIDECAR_IMAGE.name()), message);
        }
        config::validate(map, data, settings.release, report);
    });
}

/// The key `_example`, if it does not match its checksum.
pub fn edited_example(config_map: Field) -> Option<Field> {
    let expected = config_map.annotations().find(CHECKSUM)?;
    config_map.get("data").find(EXAMPLE).filter(|example| checksum(example.text()) != expected.text())
}

/// Whether Knative's registration selects it.
pub fn is_sent_to_webhook(config_map: Field) -> bool {
    const COMPONENTS: &[&str] =
        &["autoscaler", "controller", "logging", "networking", "observability", "tracing", "net-certmanager"];
    let label = |key| config_map.labels().get(key).text();
    label("app.kubernetes.io/name") == "knative-serving" && COMPONENTS.contains(&label("app.kubernetes.io/component"))
}

/// Blind to empty lines and to the kind of line end. Knative joins lines with a backslash and an `n`.
fn checksum(example: &str) -> String {
    let lines: Vec<_> = example.trim().lines().filter(|line| !line.is_empty()).collect();
    format!("{:08x}", crc32fast::hash(lines.join("\\n").as_bytes()))
}
