//! SARIF 2.1.0.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Diagnostic, name_of};

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(diagnostics: &[Diagnostic]) -> Value {
    let summaries: BTreeMap<&str, &str> = diagnostics.iter().map(|it| (it.rule, it.rule_summary)).collect();
    let rules: Value =
        summaries.iter().map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}})).collect();
    let driver = json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let mut log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints"}],
    });
    log["runs"][0]["results"] = diagnostics.iter().map(result).collect();
    log
}

fn result(diagnostic: &Diagnostic) -> Value {
    let mut location = json!({});
    if let Some(at) = &diagnostic.location {
        let scheme = if at.file.starts_with('/') { "file://" } else { "" };
        let path = at.file.replace(std::path::MAIN_SEPARATOR, "/");
        location["physicalLocation"] = json!({
            "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(&path, ESCAPED_IN_PATH))},
            "region": {"startLine": at.line, "startColumn": at.column, "endColumn": at.end_column},
        });
    }
    if let Some(object) = &diagnostic.object {
        let parts = [&object.kind, &object.namespace, &object.name].map(String::as_str);
        let whole = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
        location["logicalLocations"] = json!([{"kind": "resource", "name": object.name, "fullyQualifiedName": whole}]);
    }
    json!({
        "ruleId": diagnostic.rule,
        "level": name_of(diagnostic.severity),
        "message": {"text": diagnostic.in_full()},
        "locations": [location],
    })
}
