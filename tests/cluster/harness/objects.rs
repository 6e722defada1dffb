//! The least that makes an object of each kind valid.

use serde_json::{Value, json};

/// For a Service or a Configuration.
pub fn template() -> Value {
    json!({"spec": {"template": revision()}})
}

pub fn revision() -> Value {
    json!({"spec": {"containers": [{"image": "example.com/app"}]}})
}

pub fn route_to(revision: &str) -> Value {
    json!({"spec": {"traffic": [{"revisionName": revision, "percent": 100}]}})
}

pub fn following(configuration: &str) -> Value {
    json!({"spec": {"traffic": [{"configurationName": configuration, "latestRevision": true, "percent": 100}]}})
}

/// A label that leaves a Service or a Route public, and that the guards deny.
pub fn retired_visibility() -> Value {
    json!({"metadata": {"labels": {"serving.knative.dev/visibility": "cluster-local"}}})
}

/// Timings for `config-leader-election` that a test can wait for.
pub fn quick_elections() -> Value {
    json!({"lease-duration": "6s", "renew-deadline": "4s", "retry-period": "500ms"})
}

pub fn mapping_to(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"spec": {"ref": {"apiVersion": api_version, "kind": kind, "name": name}}})
}

pub fn deployment() -> Value {
    let pod = json!({"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"name": "a", "image": "example.com/app"}]}});
    json!({"spec": {"replicas": 1, "selector": {"matchLabels": {"app": "a"}}, "template": pod}})
}

/// A status with these conditions, each written as its type, its status and perhaps a reason.
pub fn conditions(all: &[&str]) -> Value {
    let condition = |text: &&str| {
        let words: Vec<_> = text.split(' ').collect();
        let why = words.get(2).map_or(json!({}), |reason| json!({"reason": reason, "message": reason}));
        super::merged(why, json!({"type": words[0], "status": words[1], "lastTransitionTime": "2026-01-01T00:00:00Z"}))
    };
    json!({"conditions": Vec::from_iter(all.iter().map(condition))})
}

/// The status of a Deployment that has rolled out, with so many Pods available.
pub fn with_pods(count: u32) -> Value {
    let counts = json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": count, "availableReplicas": count});
    super::merged(
        counts,
        conditions(&["Progressing True", if count > 0 { "Available True" } else { "Available False" }]),
    )
}
