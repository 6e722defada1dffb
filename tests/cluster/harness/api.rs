//! Direct requests to the API server, for what stands in for Knative's controllers and for polling.
//!
//! An object is named as `plural/name` in the namespace `shop`, or as `namespace:plural/name`.

use serde_json::{Value, json};

use super::Cluster;
use super::control_plane::ADMIN_TOKEN;
use crate::support::eventually;

const SERVING: &str = "serving.knative.dev/v1";
const NETWORKING: &str = "networking.internal.knative.dev/v1alpha1";

/// The name used here, the API version, the kind, and whether it has a namespace.
const KINDS: &[(&str, &str, &str, bool)] = &[
    ("ksvc", SERVING, "Service", true),
    ("routes", SERVING, "Route", true),
    ("configurations", SERVING, "Configuration", true),
    ("revisions", SERVING, "Revision", true),
    ("domainmappings", "serving.knative.dev/v1beta1", "DomainMapping", true),
    ("ingresses", NETWORKING, "Ingress", true),
    ("certificates", NETWORKING, "Certificate", true),
    ("clusterdomainclaims", NETWORKING, "ClusterDomainClaim", false),
    ("knativeservings", "operator.knative.dev/v1beta1", "KnativeServing", true),
    ("brokers", "example.com/v1", "Broker", true),
    ("deployments", "apps/v1", "Deployment", true),
    ("leases", "coordination.k8s.io/v1", "Lease", true),
    ("mutatingwebhookconfigurations", "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", false),
    ("validatingwebhookconfigurations", "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", false),
    ("configmaps", "v1", "ConfigMap", true),
    ("events", "v1", "Event", true),
    ("limitranges", "v1", "LimitRange", true),
    ("networkpolicies", "networking.k8s.io/v1", "NetworkPolicy", true),
    ("resourcequotas", "v1", "ResourceQuota", true),
    ("namespaces", "v1", "Namespace", false),
    ("secrets", "v1", "Secret", true),
    ("services", "v1", "Service", true),
];

/// The collection's path, what follows it, and an object with the type filled in.
fn locate(target: &str) -> (String, &str, Value) {
    let (namespace, rest) = target.split_once(':').unwrap_or(("shop", target));
    let (plural, name) = rest.split_once('/').unwrap_or((rest, ""));
    let (_, api_version, kind, is_namespaced) = KINDS.iter().find(|kind| kind.0 == plural).unwrap();
    let root = if *api_version == "v1" { "api" } else { "apis" };
    let scope = if *is_namespaced { format!("/namespaces/{namespace}") } else { String::new() };
    let collection = format!("/{root}/{api_version}{scope}/{}", plural.replace("ksvc", "services"));
    (collection, name, json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}))
}

pub fn merged(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}

/// `rest`, with `owner` as its controller.
pub fn owned_by(owner: &Value, rest: Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
    let reference =
        json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": true});
    merged(rest, json!({"metadata": {"ownerReferences": [reference]}}))
}

impl Cluster {
    /// The answer, or the message of a refusal.
    pub fn request(&self, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.plane.url));
        let request =
            request.header("Authorization", format!("Bearer {ADMIN_TOKEN}")).header("Content-Type", content_type);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut response = self.http.run(request.body(body).unwrap()).map_err(|error| error.to_string())?;
        let answer: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap_or_default();
        if response.status().is_success() {
            Ok(answer)
        } else {
            Err(answer["message"].as_str().unwrap_or_default().into())
        }
    }

    #[allow(dead_code, reason = "for the benchmark")]
    pub fn bytes_at(&self, path: &str) -> Vec<u8> {
        let request = self.http.get(format!("{}{path}", self.plane.url));
        let mut response = request.header("Authorization", format!("Bearer {ADMIN_TOKEN}")).call().unwrap();
        assert_eq!(response.status(), 200);
        response.body_mut().with_config().read_to_vec().unwrap()
    }

    /// Null for an object that is absent.
    pub fn get(&self, target: &str) -> Value {
        let (collection, name, _) = locate(target);
        self.request("GET", format!("{collection}/{name}").trim_end_matches('/'), &Value::Null).unwrap_or_default()
    }

    pub fn list(&self, target: &str) -> Vec<Value> {
        self.get(target)["items"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn create(&self, target: &str, rest: Value) -> Value {
        let (collection, _, object) = locate(target);
        self.request("POST", &collection, &merged(object, rest)).unwrap()
    }

    /// What a create would give, through every webhook.
    pub fn dry_run(&self, target: &str, rest: Value) -> Result<Value, String> {
        let (collection, _, object) = locate(target);
        self.request("POST", &format!("{collection}?dryRun=All"), &merged(object, rest))
    }

    #[track_caller]
    pub fn patch(&self, target: &str, patch: Value) -> Value {
        let (collection, name, _) = locate(target);
        self.request("PATCH", &format!("{collection}/{name}"), &patch).unwrap()
    }

    /// As the object's controller would, for its current generation.
    #[track_caller]
    pub fn set_status(&self, target: &str, status: Value) {
        let current = json!({"observedGeneration": self.get(target)["metadata"]["generation"]});
        self.patch(&format!("{target}/status"), json!({"status": merged(current, status)}));
    }

    #[track_caller]
    pub fn delete(&self, target: &str) {
        let (collection, name, _) = locate(target);
        self.request("DELETE", format!("{collection}/{name}").trim_end_matches('/'), &Value::Null).unwrap();
    }

    pub fn condition(&self, target: &str, kind: &str) -> Value {
        let conditions = self.get(target)["status"]["conditions"].take();
        conditions
            .as_array()
            .into_iter()
            .flatten()
            .find(|condition| condition["type"] == kind)
            .cloned()
            .unwrap_or_default()
    }

    /// A condition's status and reason, such as `False ResolveFailed`. Empty if it is absent.
    pub fn state(&self, target: &str, kind: &str) -> String {
        let condition = self.condition(target, kind);
        ["status", "reason"].map(|key| condition[key].as_str().unwrap_or_default()).join(" ").trim().into()
    }

    pub fn message(&self, target: &str, kind: &str) -> String {
        self.condition(target, kind)["message"].as_str().unwrap_or_default().into()
    }

    /// The Routes that an object is marked with, and its routing state.
    pub fn marks(&self, target: &str) -> String {
        let metadata = &self.get(target)["metadata"];
        let marks = [
            &metadata["annotations"]["serving.knative.dev/routes"],
            &metadata["labels"]["serving.knative.dev/routingState"],
        ];
        marks.map(|mark| mark.as_str().unwrap_or_default()).join(" ").trim().into()
    }

    /// The notes of the Warning Events with that reason.
    pub fn warnings(&self, reason: &str) -> Vec<String> {
        let events =
            self.list("events").into_iter().filter(|event| event["type"] == "Warning" && event["reason"] == reason);
        events.map(|event| event["message"].as_str().unwrap_or_default().into()).collect()
    }

    /// Gives the deployed ServiceAccount more than `deploy/` does.
    pub fn grant(&self, verbs: &str, resource: &str) {
        self.kubectl(&["create", "clusterrole", resource, "--verb", verbs, "--resource", resource], "").unwrap();
        let account = "--serviceaccount=kn-usher:kn-usher";
        self.kubectl(&["create", "clusterrolebinding", resource, "--clusterrole", resource, account], "").unwrap();
    }

    /// The kubeconfig of a new account in `shop` with one `role` or `clusterrole`, which must let it list Services.
    pub fn account(&self, name: &str, role: &str, verbs: &str, resources: &str) -> String {
        self.kubectl(&["create", "serviceaccount", name], "").unwrap();
        self.kubectl(&["create", role, name, "--verb", verbs, "--resource", resources], "").unwrap();
        let (binding, account) = (format!("{role}binding"), format!("shop:{name}"));
        self.kubectl(&["create", &binding, name, &format!("--{role}"), name, "--serviceaccount", &account], "")
            .unwrap();
        let asker = format!("--as=system:serviceaccount:{account}");
        eventually("the binding", || self.kubectl(&["get", "ksvc", &asker], "").ok());
        self.kubeconfig_of("shop", name)
    }

    /// Creates or changes one of Knative's ConfigMaps.
    pub fn configure(&self, name: &str, data: Value) {
        let target = format!("knative-serving:configmaps/{name}");
        let write = if self.get(&target).is_null() { Self::create } else { Self::patch };
        write(self, &target, json!({"data": data}));
    }
}
