use std::collections::HashSet;

use crate::document::syntax::resemblance::{is_near, squash};
use crate::finding::Finding;
use crate::knative::keys::{CLUSTER_LOCAL, VISIBILITY};
use crate::rules::guards::prelude::*;

guard! {
    /// cluster-local is asked for in a way that Knative ignores
    ///
    /// Only the label `networking.knative.dev/visibility: cluster-local`, in the object's own metadata, keeps it private.
    /// The retired label `serving.knative.dev/visibility`, an annotation, a label on the template, and a misspelt key or
    /// value all leave it Ready and public. The guard is silent when the object is private anyway, by the right label
    /// or by a selector in config-domain. It only warns when an update takes the right label away on purpose.
    id: "visibility-public",
    level: Deny,
    judges: &[Service, Route],
    fixable: true,
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   labels:
-    serving.knative.dev/visibility: cluster-local
+    networking.knative.dev/visibility: cluster-local
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

const RETIRED: &str = "serving.knative.dev/visibility";

fn check(subject: &Subject, report: &mut Report) {
    let mut requests = ignored_requests(subject.object).peekable();
    if requests.peek().is_none() || !may_be_public(subject) {
        return;
    }
    // A request that was stored while the object was private must not block an update that makes it public.
    let was_private =
        subject.old.exists() && Visibility::of(subject.old.labels(), subject.world.settings()).is_private();
    let stored: HashSet<_> =
        ignored_requests(subject.old).filter(|_| was_private).map(|(field, _)| field.short_path()).collect();
    let (kind, label) = (subject.kind, subject.labels.get(VISIBILITY));
    let can_be_set = !label.exists() || means_cluster_local(label.text());
    for (field, cause) in requests {
        let certainty = if stored.contains(&field.short_path()) { Advisory } else { Certain };
        let message = say!(
            "{cause}, so this {kind} would be public",
            "Set the label {VISIBILITY}: {CLUSTER_LOCAL} in metadata.labels"
        );
        report.flag(field, message).certainty(certainty).fix(|edits| {
            if can_be_set && certainty == Certain {
                edits.replace(field, label, CLUSTER_LOCAL);
            }
        });
    }
}

/// Where config-domain could not be read, only the URL that Knative has given the object can tell.
pub fn may_be_public(subject: &Subject) -> bool {
    let url = subject.object.status().get("url").text();
    let is_shown = !subject.world.lacks_settings() || (!url.is_empty() && !url.contains(".svc."));
    is_shown && !Visibility::of(subject.labels, subject.world.settings()).is_private()
}

pub fn asks_in_vain(object: Field) -> bool {
    ignored_requests(object).next().is_some()
}

/// Each with the reason why Knative ignores it.
fn ignored_requests(object: Field<'_>) -> impl Iterator<Item = (Field<'_>, &'static str)> {
    let template = object.spec().get("template");
    let in_labels =
        requests_in(object.labels()).filter(|label| (label.key(), label.text()) != (VISIBILITY, CLUSTER_LOCAL));
    let in_labels = in_labels.map(|label| match label.key() {
        VISIBILITY => (label, "Knative knows only the value cluster-local"),
        RETIRED => (label, "Knative no longer reads this key"),
        _ => (label, "Knative does not know this key"),
    });
    let in_annotations =
        requests_in(object.annotations()).map(|field| (field, "Knative reads visibility from labels, not annotations"));
    let in_template = requests_in(template.labels()).chain(requests_in(template.annotations()));
    let in_template = in_template.map(|field| (field, "Knative does not read visibility from the template"));
    in_labels.chain(in_annotations).chain(in_template)
}

/// The ratchet must see every request, but they are one mistake with one fix.
pub fn keep_the_gravest(findings: &mut Vec<Finding>) {
    let is_ours = |it: &Finding| it.rule == GUARD.rule();
    let (has_error, mut is_first) = (findings.iter().any(|it| is_ours(it) && it.is_error()), true);
    findings.retain(|it| !is_ours(it) || (it.is_error() == has_error && std::mem::take(&mut is_first)));
}

/// Entries that a person would read as asking for cluster-local.
pub(super) fn requests_in(map: Field) -> impl Iterator<Item = Field> {
    let requests = map.members().filter(|(key, value)| means_cluster_local(value.text()) && means_visibility(key));
    requests.map(|(_, value)| value)
}

fn means_cluster_local(value: &str) -> bool {
    const MEANT: &str = "clusterlocal";
    // Each letter that it lacks takes an edit. These two tests spare nearly every value from being copied.
    let is_foreign =
        |letter: &u8| letter.is_ascii_alphanumeric() && !MEANT.as_bytes().contains(&letter.to_ascii_lowercase());
    (8..=20).contains(&value.len()) && value.bytes().filter(is_foreign).count() <= 2 && is_near(&squash(value), MEANT)
}

pub fn means_visibility(key: &str) -> bool {
    let (prefix, name) = key.rsplit_once('/').unwrap_or(("", key));
    let is_knatives = prefix.is_empty() || squash(prefix).contains("knative");
    (is_knatives && is_near(&squash(name), "visibility")) || is_near(key, VISIBILITY) || is_near(key, RETIRED)
}
