//! The verdict on one request, and its rendering as an AdmissionReview.

use std::collections::BTreeSet;
use std::fmt::Display;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::document::{Document, Edits};
use crate::finding::{Report, Severity};
use crate::knative::Kind;
use crate::rules::stock::Pod;
use crate::world::Query;

/// More than anyone reads, and half of what we promise never to exceed.
const MAX_MESSAGE: usize = 32 * 1024;
/// Past 4,096 characters of warnings in all, the API server cuts each to 256, and with that its fix.
const MAX_WARNINGS: usize = 3_800;

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub enum Version {
    #[default]
    #[serde(rename = "admission.k8s.io/v1")]
    V1,
    #[serde(rename = "admission.k8s.io/v1beta1")]
    V1Beta1,
}

/// The default allows.
#[derive(Default)]
pub struct Answer {
    pub(super) version: Version,
    pub uid: String,
    pub kind: Option<Kind>,
    /// These three are for the log, and are cut to what it shows.
    pub namespace: CompactString,
    pub name: CompactString,
    pub user: CompactString,
    pub report: Report,
    /// The other objects that a denial rests on. A fresh read of them may overturn it.
    pub evidence: BTreeSet<Query>,
    /// Whether the policy selects namespaces by labels, and this one's are not in sight.
    pub lacks_labels: bool,
    pub patch: Edits,
    /// A Pod that the API server must accept on a dry run before the verdict stands.
    pub pod_to_try: Option<Pod>,
    pub panicked: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Review<'a> {
    api_version: Version,
    kind: &'static str,
    response: Response<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit_annotations: Option<AuditAnnotations>,
}

/// The API server puts the webhook's name before each key.
#[derive(Serialize)]
struct AuditAnnotations {
    waived: String,
}

#[derive(Serialize)]
struct Status {
    status: &'static str,
    code: u16,
    reason: &'static str,
    message: String,
}

impl Answer {
    /// For a fault of the object as a whole.
    pub fn deny(&mut self, message: impl Display) {
        self.report.error(Document::default().root(), message);
    }

    pub fn warn(&mut self, message: impl Display) {
        self.report.warning(Document::default().root(), message);
    }

    pub fn is_allowed(&self) -> bool {
        !self.report.has_errors()
    }

    pub fn to_json(&self) -> Vec<u8> {
        let allowed = self.is_allowed();
        let patch = (allowed && !self.patch.is_empty()).then(|| in_base64(self.patch.to_json())).flatten();
        // With the reason Invalid, kubectl would hide the message.
        let denial = || Status { status: "Failure", code: 400, reason: "BadRequest", message: self.message() };
        let waived = Vec::from_iter(self.report.waived.iter().map(|rule| rule.id)).join(",");
        let response = Response {
            uid: &self.uid,
            allowed,
            status: (!allowed).then(denial),
            patch_type: patch.is_some().then_some("JSONPatch"),
            patch,
            warnings: self.report.lines(Severity::Warning, MAX_WARNINGS),
            audit_annotations: (!waived.is_empty()).then_some(AuditAnnotations { waived }),
        };
        let mut json = Vec::with_capacity(1024 + response.patch.as_ref().map_or(0, |patch| patch.get().len()));
        // Cannot fail: the writer is memory and every key is a string.
        serde_json::to_writer(&mut json, &Review { api_version: self.version, kind: "AdmissionReview", response })
            .unwrap_or_default();
        json
    }

    /// kubectl prints this after words of its own, so several faults start on a fresh line.
    fn message(&self) -> String {
        match &mut self.report.lines(Severity::Error, MAX_MESSAGE)[..] {
            [only] => std::mem::take(only),
            lines => format!("{} faults:\n  {}", self.report.count(Severity::Error), lines.join("\n  ")),
        }
    }
}

/// Already in quotes, so that it is not searched byte by byte for something to escape.
fn in_base64(bytes: Vec<u8>) -> Option<Box<RawValue>> {
    let mut text = String::with_capacity(bytes.len().div_ceil(3) * 4 + 2);
    text.push('"');
    BASE64_STANDARD.encode_string(bytes, &mut text);
    RawValue::from_string(text + "\"").ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn response(fill: impl FnOnce(&mut Answer)) -> Value {
        let mut answer = Answer { uid: "u".into(), ..Answer::default() };
        answer.patch.remove(Document::parse(r#"{"a":1}"#).unwrap().root().get("a"));
        fill(&mut answer);
        serde_json::from_slice::<Value>(&answer.to_json()).unwrap()["response"].take()
    }

    #[test]
    fn a_patch_comes_with_its_type_and_never_with_a_denial() {
        let patch = BASE64_STANDARD.encode(r#"[{"op":"remove","path":"/a"}]"#);
        assert_eq!(response(|_| ()), json!({"uid": "u", "allowed": true, "patchType": "JSONPatch", "patch": patch}));
        let status = json!({"status": "Failure", "code": 400, "reason": "BadRequest", "message": "no"});
        assert_eq!(response(|answer| answer.deny("no")), json!({"uid": "u", "allowed": false, "status": status}));
    }

    #[test]
    fn many_findings_are_cut_short_and_counted() {
        let response = response(|answer| {
            for _ in 0..50_000 {
                answer.deny("x".repeat(100));
                answer.warn("y".repeat(100));
            }
        });
        let message = response["status"]["message"].as_str().unwrap();
        assert!(
            message.len() < 64 * 1024 && message.starts_with("50000 faults:") && message.ends_with("and 49673 more")
        );
        let warnings: Vec<String> = serde_json::from_value(response["warnings"].clone()).unwrap();
        assert!(warnings.concat().len() <= 4096 && warnings.last().unwrap() == "and 49962 more");
    }

    #[test]
    fn a_warning_is_one_line_of_bounded_length() {
        assert_eq!(response(|answer| answer.warn("a\nb\u{1b}"))["warnings"], json!(["a\\nb\\u{1b}"]));
        let long = response(|answer| answer.warn("é".repeat(9000)))["warnings"].take();
        assert_eq!(long, json!([format!("{}...", "é".repeat(MAX_WARNINGS / 2))]));
    }
}
