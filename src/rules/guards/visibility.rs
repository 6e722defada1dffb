//! `visibility-public`.

use crate::api::keys::{CLUSTER_LOCAL, VISIBILITY};
use crate::api::{Kind, Object};
use crate::finding::{Report, Rule};
use crate::json::Field;
use crate::syntax::resemblance::{is_near, squash};

const RETIRED: &str = "serving.knative.dev/visibility";

pub fn check(kind: Kind, object: Field, report: &mut Report) {
    if object.labels().get(VISIBILITY).text() == CLUSTER_LOCAL {
        return;
    }
    let template = object.spec().get("template");
    let in_labels = request_in(object.labels()).map(|label| match label.key() {
        VISIBILITY => (label, "Knative knows only the value cluster-local"),
        RETIRED => (label, "Knative no longer reads this key"),
        _ => (label, "Knative does not know this key"),
    });
    let in_annotations =
        || Some((request_in(object.annotations())?, "Knative reads visibility from labels, not annotations"));
    let in_template = || {
        let field = request_in(template.labels()).or_else(|| request_in(template.annotations()))?;
        Some((field, "Knative does not read visibility from the template"))
    };
    if let Some((field, cause)) = in_labels.or_else(in_annotations).or_else(in_template) {
        let message = format_args!(
            "{cause}, so this {kind} would be public. Set the label {VISIBILITY}: {CLUSTER_LOCAL} in metadata.labels"
        );
        report.flag(Rule::VisibilityPublic, field, message);
    }
}

/// An entry that a person would read as asking for cluster-local.
fn request_in(map: Field) -> Option<Field> {
    map.members()
        .find(|(key, value)| means_cluster_local(value.text()) && means_visibility(key))
        .map(|(_, value)| value)
}

fn means_cluster_local(value: &str) -> bool {
    // The length spares nearly every value from being copied.
    (8..=20).contains(&value.len()) && is_near(&squash(value), "clusterlocal")
}

fn means_visibility(key: &str) -> bool {
    let (prefix, name) = key.rsplit_once('/').unwrap_or(("", key));
    let is_knatives = prefix.is_empty() || squash(prefix).contains("knative");
    (is_knatives && is_near(&squash(name), "visibility")) || is_near(key, VISIBILITY) || is_near(key, RETIRED)
}
