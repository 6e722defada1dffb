//! `visibility-public`.

use crate::api::keys::{CLUSTER_LOCAL, VISIBILITY};
use crate::api::{Kind, Object};
use crate::finding::{Finding, Report, Rule};
use crate::json::Field;
use crate::syntax::resemblance::{is_near, squash};

const RETIRED: &str = "serving.knative.dev/visibility";

pub fn check(kind: Kind, object: Field, report: &mut Report) {
    if object.labels().get(VISIBILITY).text() == CLUSTER_LOCAL {
        return;
    }
    let template = object.spec().get("template");
    let in_labels = requests_in(object.labels()).map(|label| match label.key() {
        VISIBILITY => (label, "Knative knows only the value cluster-local"),
        RETIRED => (label, "Knative no longer reads this key"),
        _ => (label, "Knative does not know this key"),
    });
    let in_annotations =
        requests_in(object.annotations()).map(|field| (field, "Knative reads visibility from labels, not annotations"));
    let in_template = requests_in(template.labels()).chain(requests_in(template.annotations()));
    let in_template = in_template.map(|field| (field, "Knative does not read visibility from the template"));
    for (field, cause) in in_labels.chain(in_annotations).chain(in_template) {
        let message = format_args!(
            "{cause}, so this {kind} would be public. Set the label {VISIBILITY}: {CLUSTER_LOCAL} in metadata.labels"
        );
        report.flag(Rule::VisibilityPublic, field, message);
    }
}

/// The ratchet must see every request, but they are one mistake with one fix.
pub fn keep_the_gravest(findings: &mut Vec<Finding>) {
    let is_ours = |finding: &Finding| finding.rule == Some(Rule::VisibilityPublic);
    let (has_error, mut is_first) = (findings.iter().any(|finding| is_ours(finding) && finding.is_error()), true);
    findings.retain(|finding| !is_ours(finding) || (finding.is_error() == has_error && std::mem::take(&mut is_first)));
}

/// Entries that a person would read as asking for cluster-local.
fn requests_in(map: Field) -> impl Iterator<Item = Field> {
    let requests = map.members().filter(|(key, value)| means_cluster_local(value.text()) && means_visibility(key));
    requests.map(|(_, value)| value)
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
