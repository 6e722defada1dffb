//! SARIF 2.1.0.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Diagnostic, name_of};
use crate::sources::files::STANDARD_INPUT_NAME;

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(diagnostics: &[Diagnostic]) -> Value {
    let summaries: BTreeMap<&str, &str> = diagnostics.iter().map(|it| (it.rule.id, it.rule.summary)).collect();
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
    let artifact = json!({"uri": uri(diagnostic)});
    let mut location = json!({"physicalLocation": {"artifactLocation": artifact}});
    match diagnostic.location.as_ref().map(|it| &it.position) {
        Some(Some(at)) => {
            let region = json!({"startLine": at.line, "startColumn": at.column, "endColumn": at.end_column});
            location["physicalLocation"]["region"] = region;
        }
        Some(None) => {}
        None => location["physicalLocation"]["region"] = json!({"startLine": 1}),
    }
    if let Some(object) = &diagnostic.object {
        location["logicalLocations"] =
            json!([{"kind": "resource", "name": object.name, "fullyQualifiedName": object.full_name()}]);
    }
    let mut result = json!({
        "ruleId": diagnostic.rule.id,
        "level": name_of(diagnostic.severity),
        "message": {"text": diagnostic.in_full()},
        "locations": [location],
    });
    if let Some(fix) = &diagnostic.replacement {
        let [start, end] = fix.region;
        let deleted = json!({"startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1});
        let replacement = json!({"deletedRegion": deleted, "insertedContent": {"text": fix.text}});
        result["fixes"] = json!([{
            "description": {"text": "What `kn-usher check --fix` would do"},
            "artifactChanges": [{"artifactLocation": artifact, "replacements": [replacement]}],
        }]);
    }
    result
}

/// Code scanning drops a result without a file, so an object in a cluster gets a path that names it.
fn uri(diagnostic: &Diagnostic) -> String {
    let path = match (&diagnostic.location, &diagnostic.object) {
        (Some(at), _) if at.file == STANDARD_INPUT_NAME => "stdin".into(),
        (Some(at), _) => at.file.clone(),
        (None, Some(object)) => format!("cluster/{}", object.full_name()),
        (None, None) => ".".into(),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(&path, ESCAPED_IN_PATH))
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::process::Command;

    use super::*;
    use crate::finding::Rule;
    use crate::finding::Severity;
    use crate::report::{Replacement, Subject, locate};
    use crate::sources::files::{Entry, Source};

    /// OASIS's schema, which the crate serde-sarif has among its sources.
    fn schema() -> Value {
        let arguments = ["metadata", "--offline", "--format-version=1", "--filter-platform=host-tuple"];
        let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
        let metadata: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let package = metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "serde-sarif").unwrap();
        let file = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json");
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
    }

    #[test]
    fn every_kind_of_result_has_a_file_and_meets_the_schema() {
        let bare = || Diagnostic::new(Rule::KNATIVE, Severity::Error, "wrong");
        let about = || bare().about(&Subject::new("v1", "Service", "shop", "a b"), &Default::default());
        let mut diagnostics = vec![bare(), about()];
        for path in ["-", "./a: b/é#.yaml", "/srv/a.yaml"] {
            let source = Source::decode(Entry { path: path.into(), ..Entry::default() }, b"a: 1\n");
            let replacement = Some(Box::new(Replacement::between(&source.text, "b: 1\n", 0)));
            diagnostics.extend(locate(&source, vec![(0..1, Diagnostic { replacement, ..about() })]));
        }
        let mut log = log(&diagnostics);
        let results = log["runs"][0]["results"].as_array().unwrap().iter();
        assert_eq!(
            Vec::from_iter(results.map(|it| &it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])),
            [".", "cluster/Service/shop/a%20b", "stdin", "a%3A%20b/%C3%A9%23.yaml", "file:///srv/a.yaml"]
        );

        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.enable_format_assertions();
        compiler.add_resource("urn:sarif", schema()).unwrap();
        let sarif = compiler.compile("urn:sarif", &mut schemas).unwrap();
        assert_eq!(schemas.validate(&log, sarif).map_err(|error| format!("{error:#}")), Ok(()));
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] = "<stdin>".into();
        assert!(schemas.validate(&log, sarif).is_err());
    }
}
