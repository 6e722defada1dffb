//! The DomainMapping reconciler, through each of its reasons. The tests play the ingress and certificate plugins.

use serde_json::{Value, json};

use crate::harness::objects::{conditions, mapping_to, template};
use crate::harness::{Cluster, merged};
use crate::support::{Server, becomes, eventually};

const BROKERS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: brokers.example.com}
spec:
  group: example.com
  names: {kind: Broker, plural: brokers}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]";

/// With the Service `cart`, which has an address.
fn start(network: Value) -> (Cluster, Server) {
    let cluster = Cluster::start(&["reconcilers"]);
    cluster.configure("config-network", network);
    cluster.create("ksvc/cart", template());
    cluster.set_status("ksvc/cart", json!({"address": {"url": "http://cart.shop.svc.cluster.local"}}));
    let server = cluster.serve(&["--reconcilers=domain-mapping", "--warn-only"]);
    (cluster, server)
}

struct Mapping<'a>(&'a Cluster, String);

impl<'a> Mapping<'a> {
    /// To `cart`, unless `rest` says otherwise.
    fn new(cluster: &'a Cluster, domain: &str, rest: Value) -> Self {
        let target = format!("domainmappings/{domain}");
        cluster.create(&target, merged(mapping_to("serving.knative.dev/v1", "Service", "cart"), rest));
        Self(cluster, target)
    }

    #[track_caller]
    fn shows(&self, kind: &str, state: &str, words: &str) {
        let unless_it_matches = |message: String| if message.contains(words) { words.into() } else { message };
        becomes((state.to_owned(), words.to_owned()), || {
            (self.0.state(&self.1, kind), unless_it_matches(self.0.message(&self.1, kind)))
        });
    }

    fn url(&self) -> Value {
        self.0.get(&self.1)["status"]["url"].take()
    }

    fn delete(self) {
        self.0.delete(&self.1);
        becomes(Value::Null, || self.0.get(&self.1));
    }
}

fn await_object(cluster: &Cluster, target: &str) -> Value {
    eventually(target, || Some(cluster.get(target)).filter(|found| !found.is_null()))
}

/// Has the API server refuse new objects of that kind and name.
fn forbid(cluster: &Cluster, plural: &str, name: &str, sample: Value) {
    let rule = json!({"apiGroups": ["networking.internal.knative.dev"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": [plural]});
    let validation = json!({"expression": format!("object.metadata.name != '{name}'"), "message": "against policy"});
    for (kind, spec) in [
        (
            "ValidatingAdmissionPolicy",
            json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}),
        ),
        ("ValidatingAdmissionPolicyBinding", json!({"policyName": plural, "validationActions": ["Deny"]})),
    ] {
        let object = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": plural}, "spec": spec});
        cluster.apply(&object.to_string()).unwrap();
    }
    let target = format!("{plural}/{name}");
    becomes(true, || cluster.dry_run(&target, sample.clone()).is_err_and(|cause| cause.contains("against policy")));
}

#[test]
fn claims_are_watched_and_only_our_own_are_deleted() {
    let (cluster, _server) = start(json!({}));
    let (mapping, claim) = (Mapping::new(&cluster, "a.example", json!({})), "clusterdomainclaims/a.example");
    mapping.shows("Ready", "False DomainAlreadyClaimed", "ClusterDomainClaim");
    assert_eq!(mapping.url(), "http://a.example");
    cluster.create(claim, json!({"spec": {"namespace": "other"}}));
    mapping.shows("Ready", "False DomainAlreadyClaimed", "held by another namespace");
    becomes(true, || cluster.warnings("DomainAlreadyClaimed").iter().any(|note| note.contains("held by")));
    cluster.patch(claim, json!({"spec": {"namespace": "shop"}}));
    mapping.shows("DomainClaimed", "True", "");

    cluster.configure("config-network", json!({"autocreate-cluster-domain-claims": "true"}));
    let automatic = Mapping::new(&cluster, "b.example", json!({}));
    let made = await_object(&cluster, "clusterdomainclaims/b.example");
    assert_eq!(made["metadata"]["labels"], json!({"app.kubernetes.io/managed-by": "kn-usher"}));
    mapping.delete();
    automatic.delete();
    assert_eq!([claim, "clusterdomainclaims/b.example"].map(|claim| cluster.get(claim).is_null()), [false, true]);

    forbid(&cluster, "clusterdomainclaims", "c.example", json!({"spec": {"namespace": "shop"}}));
    Mapping::new(&cluster, "c.example", json!({})).shows("Ready", "False DomainClaimFailed", "against policy");
}

#[test]
fn targets_resolve_and_the_ingress_decides_readiness() {
    let (cluster, server) = start(json!({"autocreate-cluster-domain-claims": "true"}));
    let mapping = Mapping::new(&cluster, "a.example", json!({"spec": {"ref": {"name": "late"}}}));
    mapping.shows("Ready", "False ResolveFailed", "does not exist");
    cluster.create("ksvc/late", template());
    mapping.shows("Ready", "False ResolveFailed", "has no address");
    cluster.set_status("ksvc/late", json!({"address": {"url": "http://late.shop.svc.cluster.local"}}));
    mapping.shows("Ready", "Unknown IngressNotConfigured", "");
    mapping.shows("CertificateProvisioned", "True TLSNotEnabled", "external-domain-tls is off");
    for (reported, state) in [
        ("Ready Unknown Probing", "Unknown Probing"),
        ("Ready False Broken", "False Broken"),
        ("Ready True Fine", "True"),
    ] {
        cluster.set_status("ingresses/a.example", conditions(&[reported]));
        mapping.shows("Ready", state, "");
    }

    let rule = || cluster.get("ingresses/a.example")["spec"]["rules"][0].clone();
    cluster.patch(&mapping.1, mapping_to("v1", "Service", "plain"));
    cluster.create("services/plain", json!({"spec": {"ports": [{"port": 80}]}}));
    becomes("plain.shop.svc.cluster.local", || rule()["http"]["paths"][0]["rewriteHost"].take());
    mapping.shows("Ready", "Unknown IngressNotConfigured", "");
    let before = rule();
    cluster.patch("ingresses/a.example", json!({"spec": {"rules": []}}));
    becomes(before, rule);

    let foreign = cluster.create("ingresses/b.example", json!({"spec": {"httpOption": "Redirected"}}));
    Mapping::new(&cluster, "b.example", json!({})).shows("Ready", "False IngressNotOwned", "is not this mapping's");
    assert_eq!(cluster.get("ingresses/b.example"), foreign);

    let addressable = Mapping::new(&cluster, "c.example", mapping_to("example.com/v1", "Broker", "events"));
    addressable.shows("Ready", "False ResolveFailed", "a kind that this cluster does not serve");
    cluster.apply(BROKERS).unwrap();
    cluster.grant("get", "brokers.example.com");
    cluster.create("brokers/events", json!({"status": {"address": {"url": "http://broker.shop.svc.cluster.local"}}}));
    addressable.shows("ReferenceResolved", "True", "");

    // A refusal says nothing about a target that was found.
    cluster.kubectl(&["delete", "clusterrole,clusterrolebinding", "brokers.example.com"], "").unwrap();
    eventually("a refused pass", || server.process.log().contains("is not ours to read").then_some(()));
    assert_eq!(cluster.state(&addressable.1, "ReferenceResolved"), "True");
    cluster.grant("get", "brokers.example.com");

    // A second version, behind a conversion webhook that is down.
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "shop", "name": "absent"}}});
    let broken = json!([
        {"op": "copy", "from": "/spec/versions/0", "path": "/spec/versions/1"},
        {"op": "replace", "path": "/spec/versions/1/name", "value": "v2"},
        {"op": "replace", "path": "/spec/versions/1/storage", "value": false},
        {"op": "add", "path": "/spec/conversion", "value": {"strategy": "Webhook", "webhook": webhook}},
    ]);
    cluster.kubectl(&["patch", "crd", "brokers.example.com", "--type=json", "-p", &broken.to_string()], "").unwrap();
    Mapping::new(&cluster, "d.example", mapping_to("example.com/v2", "Broker", "events")).shows(
        "Ready",
        "False ResolveFailed",
        "its API fails",
    );
    cluster.comes_to_rest(&server);
}

#[test]
fn certificates_decide_the_scheme() {
    let (cluster, _server) =
        start(json!({"autocreate-cluster-domain-claims": "true", "external-domain-tls": "Enabled"}));
    let (mapping, kind) = (Mapping::new(&cluster, "a.example", json!({})), "CertificateProvisioned");
    let spec = || cluster.get("ingresses/a.example")["spec"].take();
    await_object(&cluster, "certificates/a.example");
    let challenge = json!({"url": "http://a.example/acme/token", "serviceName": "solver", "serviceNamespace": "shop", "servicePort": 8089});
    cluster.set_status(
        "certificates/a.example",
        merged(conditions(&["Ready False RateLimited"]), json!({"http01Challenges": [challenge]})),
    );
    mapping.shows(kind, "True HTTPDowngrade", "RateLimited");
    assert_eq!([&mapping.url(), &spec()["rules"][0]["http"]["paths"][0]["path"]], ["http://a.example", "/acme/token"]);

    cluster.patch(
        &mapping.1,
        json!({"metadata": {"annotations": {"networking.knative.dev/http-protocol": "redirected"}}}),
    );
    mapping.shows(kind, "Unknown CertificateNotReady", "RateLimited");
    cluster.set_status("certificates/a.example", conditions(&["Ready True"]));
    mapping.shows(kind, "True", "");
    assert_eq!(
        [&mapping.url(), &spec()["tls"][0]["secretName"], &spec()["httpOption"]],
        ["https://a.example", "a.example", "Redirected"]
    );

    let own = Mapping::new(&cluster, "b.example", json!({"spec": {"tls": {"secretName": "mine"}}}));
    own.shows(kind, "True CertificateExternallyProvided", "");

    let foreign = json!({"spec": {"dnsNames": ["c.example"], "secretName": "theirs"}});
    cluster.create("certificates/c.example", foreign.clone());
    Mapping::new(&cluster, "c.example", json!({})).shows("Ready", "False CertificateNotOwned", "");
    forbid(&cluster, "certificates", "d.example", foreign);
    Mapping::new(&cluster, "d.example", json!({})).shows("Ready", "False CertificateProvisionFailed", "against policy");

    let long = format!("{}.example", ["a".repeat(40), "b".repeat(40)].join("."));
    Mapping::new(&cluster, &long, json!({})).shows(kind, "True HTTPDowngrade", "");
    assert!(cluster.list("certificates").iter().any(|certificate| certificate["spec"]["dnsNames"] == json!([long])));
}
