//! The Pod that a dry run tries on the API server, which knows rules that Knative does not.

use serde::ser::{SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::defaults;
use super::pod::{Role, with_roles};
use crate::document::{Document, Edits, Field};
use crate::finding::Report;
use crate::knative::config::Settings;
use crate::knative::config::table::features::DRY_RUN;
use crate::knative::{Kind, Object, keys};
use crate::rules::{Operation, Request};
use crate::world::model::DEFAULT_PORT;

/// The fields of a Revision's spec that a Pod lacks. The fourth, `timeoutSeconds`, is renamed.
const KNATIVES_OWN: [&str; 3] = ["containerConcurrency", "responseStartTimeoutSeconds", "idleTimeoutSeconds"];

pub struct Pod {
    pub namespace: String,
    pub json: String,
}

/// For a dry run of a valid Service, or of a Configuration that no Service owns. It has no queue-proxy.
pub fn pod(request: &Request, settings: &Settings) -> Option<Pod> {
    if !is_asked_for(request, settings) || request.operation == Operation::Delete || !is_tried(request) {
        return None;
    }
    let spec = request.object.spec().get("template").spec();
    spec.find("containers")?;
    let (defaults, namespace) = (defaults::of(request, settings), request.object.namespace());
    let json = defaults.applied_to(spec).read(|spec| {
        let metadata = json!({"generateName": "dry-run-validation", "namespace": namespace});
        serde_json::to_string(&Manifest { api_version: "v1", kind: "Pod", metadata, spec })
    });
    Some(Pod { namespace: namespace.into(), json: json.ok()? })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Manifest<'a> {
    api_version: &'a str,
    kind: &'a str,
    metadata: Value,
    #[serde(serialize_with = "pod_spec")]
    spec: Field<'a>,
}

fn pod_spec<S: Serializer>(spec: &Field, serializer: S) -> Result<S::Ok, S::Error> {
    let mut pod = serializer.serialize_map(None)?;
    for (name, value) in spec.members() {
        match name {
            "containers" => pod.serialize_entry(name, &Containers(value))?,
            "timeoutSeconds" => pod.serialize_entry("terminationGracePeriodSeconds", &value)?,
            "terminationGracePeriodSeconds" if spec.find("timeoutSeconds").is_some() => {}
            _ if KNATIVES_OWN.contains(&name) => {}
            _ => pod.serialize_entry(name, &value)?,
        }
    }
    pod.end()
}

/// Written one at a time, as each grows to many times its size.
struct Containers<'a>(Field<'a>);

impl Serialize for Containers<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for (container, role) in with_roles(self.0) {
            let mut edits = Edits::default();
            let port = (role == Role::Serving).then(|| serve(container, &mut edits));
            manage(container, port, &mut edits);
            edits.applied_to(container).read(|container| list.serialize_element(&container))?;
        }
        list.end()
    }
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
    is_on && (request.operation != Operation::Update || !template.equals(before))
}

fn is_tried(request: &Request) -> bool {
    match request.kind {
        Kind::Service => true,
        Kind::Configuration => request.object.labels().get(keys::SERVICE).text().is_empty(),
        _ => false,
    }
}

/// What Knative does to the container that takes the requests. Gives its port.
fn serve(container: Field, edits: &mut Edits) -> i64 {
    let port = container.get("ports").items().next().and_then(|port| port.get("containerPort").as_i64());
    let port = port.filter(|port| *port != 0).unwrap_or(DEFAULT_PORT);
    edits.set(container.get("ports"), json!([{"name": "user-port", "containerPort": port}]));
    for handler in ["httpGet", "tcpSocket"].map(|name| container.get("livenessProbe").get(name)) {
        if handler.is_map() {
            edits.set(handler.get("port"), port);
        }
    }
    port
}

/// What Knative does to every container.
fn manage(container: Field, port: Option<i64>, edits: &mut Edits) {
    let port = port.map(|port| json!({"name": "PORT", "value": port.to_string()}));
    let names = ["K_REVISION", "K_CONFIGURATION", "K_SERVICE"].map(|name| json!({"name": name}));
    let added = Value::from_iter(port.into_iter().chain(names));
    let (variables, added) = (container.get("env"), Document::of(&added).unwrap_or_default());
    edits.set(variables, Vec::from_iter(variables.items().chain(added.root().items())));
    edits.set(container.get("lifecycle"), json!({"preStop": {"httpGet": {"path": "/wait-for-drain", "port": 8022}}}));
    defaults::if_absent(container.get("terminationMessagePolicy"), "FallbackToLogsOnError", edits);
    // queue-proxy runs the readiness probes that go over the network.
    if !container.get("readinessProbe").get("exec").exists() {
        edits.remove(container.get("readinessProbe"));
    }
}
