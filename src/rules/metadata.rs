//! What the API server itself demands of any object's metadata, and of a ConfigMap's keys.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::document::syntax::names::Format::{self, Label, LabelValue, Qualified, Subdomain};
use crate::document::syntax::names::is_data_key;
use crate::finding::Report;
use crate::knative::{Kind, MAX_ANNOTATIONS_KIBIBYTES, Object};

const MAX_CONFIG_MAP_KIBIBYTES: usize = 1024;

/// `object` has its name, if the API server is to make one.
pub fn check(kind: Kind, object: Field, report: &mut Report) {
    names(kind, object.metadata(), report);
    labels(object.labels(), report);
    annotations(object.annotations(), report);
    owners(object.metadata().get("ownerReferences"), report);
    for finalizer in object.metadata().get("finalizers").items() {
        conform(finalizer.text(), "finalizer", Qualified, finalizer, report);
    }
    if kind == Kind::ConfigMap {
        config_map(object, report);
    }
}

fn names(kind: Kind, metadata: Field, report: &mut Report) {
    // Knative's webhook is stricter than the API server, and advice that it would refuse is none.
    let (advised, advised_prefix) = match kind {
        Kind::Service | Kind::Route | Kind::Configuration | Kind::Revision | Kind::PodAutoscaler | Kind::Metric => {
            (Format::LetterLabel, Format::LetterLabelPrefix)
        }
        Kind::DomainMapping => (Format::Domain, Format::Domain),
        _ => (Subdomain, Subdomain),
    };
    let [name, prefix, namespace] = ["name", "generateName", "namespace"].map(|key| metadata.get(key));
    // A prefix may end in a dash, since more follows.
    let as_name = prefix.text().strip_suffix('-').map_or(prefix.text().to_owned(), |start| format!("{start}a"));
    if !as_name.is_empty() && !Subdomain.accepts(&as_name) {
        report.error(prefix, say!("{prefix} cannot start a name", "Use {advised_prefix}"));
    } else if name.text().is_empty() {
        report.error(name, say!("the object has no name", "Set name or generateName"));
    } else if !Subdomain.accepts(name.text()) {
        report.error(name, say!("{name} is not a valid name", "Use {advised}"));
    }
    if !namespace.text().is_empty() {
        conform(namespace.text(), "namespace", Label, namespace, report);
    }
}

fn conform(text: &str, what: &str, format: Format, field: Field, report: &mut Report) {
    if !format.accepts(text) {
        report.error(field, say!(("{} is not a valid {what}", Quoted(text)), "Use {format}"));
    }
}

pub fn labels(labels: Field, report: &mut Report) {
    for (name, value) in labels.members() {
        conform(name, "key", Qualified, value, report);
        conform(value.text(), "label value", LabelValue, value, report);
    }
}

pub fn annotations(annotations: Field, report: &mut Report) {
    for (name, value) in annotations.members() {
        conform(&name.to_lowercase(), "key", Qualified, value, report);
    }
    let size: usize = annotations.members().map(|(name, value)| name.len() + value.text().len()).sum();
    if size > MAX_ANNOTATIONS_KIBIBYTES << 10 {
        report.error(
            annotations,
            say!("the annotations are over {MAX_ANNOTATIONS_KIBIBYTES} KiB in all", "Shorten them"),
        );
    }
}

fn owners(references: Field, report: &mut Report) {
    for reference in references.items() {
        for part in ["apiVersion", "kind", "name", "uid"].map(|key| reference.get(key)) {
            if part.text().is_empty() {
                report.error(part, say!("an owner needs its apiVersion, kind, name and uid", "Add this one"));
            }
        }
    }
    for second in references.items().map(|it| it.get("controller")).filter(|it| it.is_true()).skip(1) {
        report.error(second, say!("only one owner can be the controller", "Remove this"));
    }
}

fn config_map(object: Field, report: &mut Report) {
    let (mut size, mut seen) = (0, std::collections::HashSet::new());
    for part in ["data", "binaryData"] {
        for (key, value) in object.get(part).members() {
            if !is_data_key(key) {
                report.error(
                    value,
                    say!(("{} is not a valid key", Quoted(key)), "Use at most 253 letters, digits, '-', '_' and '.'"),
                );
            } else if !seen.insert(key) {
                report.error(value, say!("this key is in data too", "Remove one"));
            }
            if part == "data" {
                size += value.text().len();
            } else if let Ok(bytes) = BASE64_STANDARD.decode(value.text().replace(['\r', '\n'], "")) {
                size += bytes.len();
            } else {
                report.error(value, say!("this is not base64", "Encode it, or put it under data"));
            }
        }
    }
    if size > MAX_CONFIG_MAP_KIBIBYTES << 10 {
        report.error(object.get("data"), say!("the values are over {MAX_CONFIG_MAP_KIBIBYTES} KiB", "Shorten them"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;
    use crate::testing::object;

    #[test]
    fn each_fault_is_found_at_its_field() {
        let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1", "controller": true});
        let cases = [
            (json!({"metadata": {"name": "a.b", "generateName": "a-", "annotations": {"Example.com/A": "?"}}}), ""),
            (json!({"metadata": {"name": "a_b"}}), "metadata.name"),
            (json!({"metadata": {"generateName": "A"}}), "metadata.generateName"),
            (json!({"metadata": {"namespace": "a.b"}}), "metadata.namespace"),
            (json!({"metadata": {"labels": {"Example.com/a": ""}}}), r#"metadata.labels["Example.com/a"]"#),
            (json!({"metadata": {"labels": {"a": "b".repeat(64)}}}), "metadata.labels.a"),
            (json!({"metadata": {"annotations": {"a": "b".repeat(256 << 10)}}}), "metadata.annotations"),
            (json!({"metadata": {"finalizers": ["a b"]}}), "metadata.finalizers[0]"),
            (json!({"metadata": {"ownerReferences": [owner, owner]}}), "metadata.ownerReferences[1].controller"),
            (json!({"data": {"a/b": ""}}), r#"data["a/b"]"#),
            (json!({"data": {"a": ""}, "binaryData": {"a": ""}}), "binaryData.a"),
            (json!({"binaryData": {"a": "?"}}), "binaryData.a"),
            (json!({"data": {"a": "b".repeat((1 << 20) + 1)}}), "data"),
        ];
        for (rest, path) in cases {
            let (object, mut report) = (object(Kind::ConfigMap, "a", rest), Report::default());
            check(Kind::ConfigMap, Document::of(&object).unwrap().root(), &mut report);
            assert_eq!(report.findings.iter().map(|finding| finding.path.to_string()).collect::<String>(), path);
        }
    }
}
