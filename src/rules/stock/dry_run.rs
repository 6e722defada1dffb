//! The Pod that a dry run tries on the API server, which knows rules that Knative does not.

use serde_json::{Value, json};

use super::defaults;
use crate::api::{Kind, Object, keys};
use crate::config::Settings;
use crate::config::table::features::DRY_RUN;
use crate::finding::Report;
use crate::rules::{Operation, Request};

const DEFAULT_PORT: i64 = 8080;
/// The fields of a Revision's spec that a Pod lacks, but for `timeoutSeconds`.
const KNATIVES_OWN: [&str; 3] = ["containerConcurrency", "responseStartTimeoutSeconds", "idleTimeoutSeconds"];

/// For a dry run of a valid Service, or of a Configuration that no Service owns. It has no queue-proxy.
pub fn pod(request: &Request, settings: &Settings) -> Option<Value> {
    if !is_asked_for(request, settings) || request.operation == Operation::Delete {
        return None;
    }
    let object = is_tried(request).then(|| defaults::applied(request, settings))?;
    let mut spec = object.pointer("/spec/template/spec")?.as_object()?.clone();
    spec.retain(|key, _| !KNATIVES_OWN.contains(&key.as_str()));
    if let Some(timeout) = spec.remove("timeoutSeconds") {
        spec.insert("terminationGracePeriodSeconds".into(), timeout);
    }
    let containers = spec.get_mut("containers")?.as_array_mut()?;
    let is_alone = containers.len() == 1;
    for container in containers.iter_mut().filter(|container| container.is_object()) {
        if is_alone || container.pointer("/ports/0").is_some() {
            serve(container);
        }
        manage(container);
    }
    let metadata = json!({"generateName": "dry-run-validation", "namespace": request.object.namespace()});
    Some(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
}

/// Without an API server: the common reasons for which it would refuse that Pod.
pub fn foresee(request: &Request, report: &mut Report) {
    if is_tried(request) {
        super::pod::kubernetes::check(request.object.spec().get("template").spec(), report);
    }
}

/// Until 1.19, a flag or an annotation asks for the trial, on real requests too. From then on, a dry run does.
fn is_asked_for(request: &Request, settings: &Settings) -> bool {
    if !DRY_RUN.releases.contains(settings.release) {
        return request.dry_run;
    }
    let is_on = match settings.get(DRY_RUN).word() {
        "allowed" => matches!(request.object.annotations().get(keys::DRY_RUN_OPT_IN).text(), "enabled" | "strict"),
        flag => flag == "enabled",
    };
    let (template, before) = (request.object.spec().get("template"), request.old.spec().get("template"));
    is_on && (request.operation != Operation::Update || template.to_value() != before.to_value())
}

fn is_tried(request: &Request) -> bool {
    match request.kind {
        Kind::Service => true,
        Kind::Configuration => request.object.labels().get(keys::SERVICE).text().is_empty(),
        _ => false,
    }
}

/// What Knative does to the container that takes the requests.
fn serve(container: &mut Value) {
    let port = container
        .pointer("/ports/0/containerPort")
        .and_then(Value::as_i64)
        .filter(|port| *port != 0)
        .unwrap_or(DEFAULT_PORT);
    container["ports"] = json!([{"name": "user-port", "containerPort": port}]);
    add_variable(container, json!({"name": "PORT", "value": port.to_string()}));
    for handler in ["/livenessProbe/httpGet", "/livenessProbe/tcpSocket"] {
        if let Some(Value::Object(handler)) = container.pointer_mut(handler) {
            handler.insert("port".into(), port.into());
        }
    }
}

/// What Knative does to every container.
fn manage(container: &mut Value) {
    for name in ["K_REVISION", "K_CONFIGURATION", "K_SERVICE"] {
        add_variable(container, json!({"name": name}));
    }
    let Value::Object(container) = container else { return };
    container.insert("lifecycle".into(), json!({"preStop": {"httpGet": {"path": "/wait-for-drain", "port": 8022}}}));
    container.entry("terminationMessagePolicy").or_insert("FallbackToLogsOnError".into());
    // queue-proxy runs the readiness probes that go over the network.
    container.retain(|key, value| key != "readinessProbe" || !value["exec"].is_null());
}

fn add_variable(container: &mut Value, variable: Value) {
    match &mut container["env"] {
        Value::Array(variables) => variables.push(variable),
        absent => *absent = json!([variable]),
    }
}
