//! Validates Knative's own ConfigMaps. Any other passes.

use super::if_decodable;
use crate::api::Object;
use crate::config::{self, EXAMPLE, Settings};
use crate::finding::Report;
use crate::rules::Request;

const CHECKSUM: &str = "knative.dev/example-checksum";

pub fn validate(request: &Request, settings: &Settings, report: &mut Report) {
    if_decodable(request, report, |request, _, report| {
        let (name, data) = (request.object.name(), request.object.get("data"));
        if !config::NAMES.contains(&name) {
            return;
        }
        if let (Some(example), Some(expected)) = (data.find(EXAMPLE), request.object.annotations().find(CHECKSUM))
            && checksum(example.text()) != expected.text()
        {
            let message = format_args!(
                "no longer matches the annotation {CHECKSUM}. It is only documentation, so an edit has no effect. \
                 Undo it, and put the setting directly under data"
            );
            report.error(example, message);
        }
        settings.with(name, data, report);
    });
}

/// Blind to empty lines and to the kind of line end. Knative joins lines with a backslash and an `n`.
fn checksum(example: &str) -> String {
    let lines: Vec<_> = example.trim().lines().filter(|line| !line.is_empty()).collect();
    format!("{:08x}", crc32fast::hash(lines.join("\\n").as_bytes()))
}
