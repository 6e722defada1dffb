//! Services, Routes and Configurations from before v1. v1beta1 had v1's shape; v1alpha1 allowed older ones too.

use serde_json::{Value, json};

use super::Draft;
use crate::knative::Kind;

const MODES: [&str; 4] = ["runLatest", "pinned", "release", "manual"];

pub fn lift(kind: Kind, draft: &mut Draft) {
    if kind == Kind::Service {
        mode(draft);
    }
    if kind != Kind::Route {
        template(draft);
    }
    if kind != Kind::Configuration {
        tags(draft);
        visibility(draft);
    }
    // Knative kept this count itself, until Kubernetes did.
    draft.take("/spec/generation");
    if draft.take("/status").is_some_and(|status| status != json!({})) {
        draft.note("/status", "this was removed, as its fields have changed and the cluster writes it anew");
    }
}

/// A Service wrapped its Configuration in one of four modes, each of which stood for a traffic block.
fn mode(draft: &mut Draft) {
    let modes: Vec<&str> = MODES.into_iter().filter(|mode| draft.has(&format!("/spec/{mode}"))).collect();
    let Some(&mode) = modes.first() else { return };
    let at = format!("/spec/{mode}");
    if let Some(rival) = modes.get(1).copied().or(draft.has("/spec/traffic").then_some("traffic")) {
        return draft.refuse(&at, format!("{mode} and {rival} both decide the traffic. Remove one, and migrate again"));
    }
    let traffic = match mode {
        "runLatest" => Ok(None),
        "pinned" => pinned(draft).map(Some),
        "release" => release(draft).map(Some),
        _ => Err("v1 has no manual mode. Replace this Service with its Route and Configuration"),
    };
    match traffic {
        Ok(Some(traffic)) => draft.set("/spec/traffic", traffic),
        Ok(None) => {}
        Err(message) => return draft.refuse(&at, message),
    }

    let configuration = format!("{at}/configuration");
    if !draft.get(&configuration).is_object() {
        return draft.refuse(&at, format!("{mode} has no configuration, so there is no template. Add one"));
    }
    for name in draft.names(&configuration) {
        draft.shift(&format!("{configuration}/{name}"), &format!("/spec/{name}"));
    }
    draft.take(&configuration);
    for name in draft.names(&at) {
        draft.refuse(&format!("{at}/{name}"), format!("{mode} never had this field. Remove it, and migrate again"));
    }
    draft.take(&at);
}

fn pinned(draft: &mut Draft) -> Result<Value, &'static str> {
    let revision = draft.take("/spec/pinned/revisionName").ok_or("pinned names no Revision. Set revisionName")?;
    Ok(json!([{"revisionName": revision, "percent": 100}]))
}

/// The tags are the hosts that a release gave its Revisions.
fn release(draft: &mut Draft) -> Result<Value, &'static str> {
    let target = |tag: &str, revision: &Value, percent: u64| match revision.as_str() {
        Some("@latest") => json!({"tag": tag, "latestRevision": true, "percent": percent}),
        _ => json!({"tag": tag, "revisionName": revision, "percent": percent}),
    };
    let latest = target("latest", &"@latest".into(), 0);
    let revisions = draft.take("/spec/release/revisions").unwrap_or_default();
    let rollout = draft.take("/spec/release/rolloutPercent").map_or(Some(0), |percent| percent.as_u64());
    match (revisions.as_array().map(Vec::as_slice), rollout) {
        (Some([current]), Some(0)) => Ok(json!([target("current", current, 100), latest])),
        (Some([current, candidate]), Some(percent @ 0..100)) => {
            Ok(json!([target("current", current, 100 - percent), target("candidate", candidate, percent), latest]))
        }
        _ => Err("a release has one revision, or two and a rolloutPercent from 0 to 99. Correct it, and migrate again"),
    }
}

fn template(draft: &mut Draft) {
    draft.shift("/spec/revisionTemplate", "/spec/template");
    for build in ["/spec/build", "/spec/template/spec/buildName", "/spec/template/spec/buildRef"] {
        if draft.take(build).is_some() {
            let message = "Knative no longer builds images. Build the image elsewhere, remove this, and migrate again";
            draft.refuse(build, message);
        }
    }

    let at = |name: &str| format!("/spec/template/spec/{name}");
    if let Some(container) = draft.take(&at("container")) {
        if !container.is_array() {
            draft.moved(&at("container"), &at("containers/0"));
        }
        draft.set(&at("container"), if container.is_array() { container } else { json!([container]) });
        draft.shift(&at("container"), &at("containers"));
    }

    let (model, limit) = (at("concurrencyModel"), at("containerConcurrency"));
    let written = draft.get(&limit).as_u64().unwrap_or_default();
    match draft.take(&model).as_ref().map(Value::as_str) {
        None => {}
        Some(Some("Multi")) if written != 1 => {}
        Some(Some("Single")) if written <= 1 => draft.set(&limit, 1),
        Some(_) => draft.refuse(&model, "the limit that this means is unclear. Set containerConcurrency in its place"),
    }

    if draft.take(&at("servingState")).is_some_and(|state| state != "Active") {
        draft.refuse(&at("servingState"), "in v1 only the autoscaler stops a Revision. Remove this, and migrate again");
    }
    draft.take(&at("generation"));
}

fn tags(draft: &mut Draft) {
    for index in 0..draft.get("/spec/traffic").as_array().map_or(0, Vec::len) {
        draft.shift(&format!("/spec/traffic/{index}/name"), &format!("/spec/traffic/{index}/tag"));
    }
}

/// The old label kept a Service private in the versions that these manifests were written for. Today it does nothing.
fn visibility(draft: &mut Draft) {
    let (old, new) =
        ("/metadata/labels/serving.knative.dev~1visibility", "/metadata/labels/networking.knative.dev~1visibility");
    if draft.has(old) && !draft.has(new) {
        draft.note(old, "this label was renamed to networking.knative.dev/visibility, the one that Knative reads now");
        draft.shift(old, new);
    }
}
