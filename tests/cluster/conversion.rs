//! Writes in one version and reads in the other, through the API server's own pruning.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::objects::mapping_to;
use crate::harness::{Cluster, merged, shared};
use crate::support::{Server, becomes, checkout, eventually, kn_usher};

const SERVINGS: &str = "knativeservings.operator.knative.dev";
const MAPPINGS: &str = "domainmappings.serving.knative.dev";
const MEMO: &str = "kn-usher.io/conversion";

/// The objects of one CRD in one version.
struct Version<'a>(&'a Cluster, &'static str, &'static str);

impl Version<'_> {
    fn request(&self, method: &str, rest: &str, body: &Value) -> Result<Value, String> {
        let (plural, group) = self.1.split_once('.').unwrap();
        self.0.request(method, &format!("/apis/{group}/{}/namespaces/shop/{plural}{rest}", self.2), body)
    }

    /// Waits for the API server to take up a change to the CRD.
    #[track_caller]
    fn create(&self, name: &str, spec: &Value) {
        let kind = if self.1 == SERVINGS { "KnativeServing" } else { "DomainMapping" };
        let api_version = format!("{}/{}", self.1.split_once('.').unwrap().1, self.2);
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec});
        becomes(None::<String>, || self.request("POST", "?fieldValidation=Strict", &object).err());
    }

    #[track_caller]
    fn get(&self, name: &str) -> Value {
        self.request("GET", &format!("/{name}"), &Value::Null).unwrap()
    }

    /// As a client of this version would: it reads the object, changes it, and writes all of it back.
    #[track_caller]
    fn edit(&self, name: &str, spec: Value) {
        self.request("PUT", &format!("/{name}"), &merged(self.get(name), json!({"spec": spec}))).unwrap();
    }
}

fn versions<'a>(cluster: &'a Cluster, crd: &'static str) -> [Version<'a>; 2] {
    ["v1alpha1", "v1beta1"].map(|version| Version(cluster, crd, version))
}

fn cluster_with(files: [PathBuf; 2]) -> Cluster {
    let cluster = Cluster::empty();
    for file in files {
        cluster.kubectl(&["create", "-f", file.to_str().unwrap()], "").unwrap();
    }
    cluster.deploy(&["conversion"]);
    cluster
}

fn files_in(folder: PathBuf) -> [PathBuf; 2] {
    ["knativeserving.yaml", "domainmapping.yaml"].map(|name| folder.join(name))
}

fn our_legacy_files() -> [PathBuf; 2] {
    files_in(checkout().join("tests/cluster/legacy"))
}

fn patch_crd(cluster: &Cluster, crd: &str, operations: &[Value]) {
    cluster.kubectl(&["patch", "crd", crd, "--type=json", "-p", &json!(operations).to_string()], "").unwrap();
}

/// The shipped patch, with an address on loopback.
fn shipped_patch(crd: &str, client: &Value) -> Vec<Value> {
    let file = checkout().join(format!("deploy/conversion/{}.patch.yaml", crd.split('.').next().unwrap()));
    let mut operations: Vec<Value> = serde_saphyr::from_str(&fs::read_to_string(file).unwrap()).unwrap();
    let config = &mut operations.last_mut().unwrap()["value"]["webhook"]["clientConfig"];
    let path = config["service"]["path"].as_str().or(config["url"].as_str()).unwrap();
    assert!(path.ends_with("/convert"), "{path}");
    *config = client.clone();
    operations
}

/// With the environment that the component gives the Deployment.
fn serve(cluster: &Cluster, arguments: &[&str]) -> Server {
    let pod = cluster.get("kn-usher:deployments/kn-usher")["spec"]["template"]["spec"].take();
    let variables = pod["containers"][0]["env"].as_array().unwrap();
    let crds = variables.iter().find(|variable| variable["name"] == "KN_USHER_CONVERSION_CRDS").unwrap();
    // The writes of health would conflict with the tests' own.
    let flags = ["--reconcilers=none", "--conversion-crd", crds["value"].as_str().unwrap()];
    cluster.admit(cluster.launch(&[&flags, arguments].concat()))
}

fn gateway(name: &str) -> Value {
    json!({"selector": {"app": name}})
}

fn knative_servings_lose_nothing(cluster: &Cluster) {
    let [alpha, beta] = versions(cluster, SERVINGS);
    alpha.create("bare", &json!({"version": "1.5"}));
    assert_eq!(beta.get("bare")["spec"], json!({"version": "1.5"}));
    assert_eq!(beta.get("bare")["metadata"]["annotations"], Value::Null);

    let resources = json!([{"container": "webhook", "limits": {"cpu": "1", "ephemeral-storage": "1Gi"}}]);
    let old = json!({"cluster-local-gateway": gateway("a"), "resources": resources});
    alpha.create("old", &old);
    let ingress = |name| json!({"ingress": {"istio": {"enabled": true, "knative-local-gateway": gateway(name)}}});
    assert_eq!(beta.get("old")["spec"]["ingress"], ingress("a")["ingress"]);
    assert!(beta.get("old")["metadata"]["annotations"][MEMO].as_str().unwrap().contains("ephemeral-storage"));
    assert_eq!(alpha.get("old")["spec"], old);
    beta.edit("old", ingress("b"));
    assert_eq!(alpha.get("old")["spec"], json!({"cluster-local-gateway": gateway("b"), "resources": resources}));

    let istio = json!({"enabled": true, "knative-ingress-gateway": {"servers": [{"hosts": ["*"]}]}});
    let new = json!({"services": [{"name": "webhook", "labels": {"a": "b"}}], "ingress": {"istio": istio}});
    beta.create("new", &new);
    assert_eq!(
        alpha.get("new")["spec"],
        json!({"ingress": {"istio": {"enabled": true, "knative-ingress-gateway": {}}}})
    );
    alpha.edit("new", json!({"version": "1.5"}));
    assert_eq!(beta.get("new")["spec"], merged(new, json!({"version": "1.5"})));
    assert_eq!(beta.get("new")["metadata"]["annotations"], Value::Null);

    assert_eq!(alpha.request("GET", "", &Value::Null).unwrap()["items"].as_array().unwrap().len(), 3);
    let damage = json!({"metadata": {"annotations": {MEMO: "{"}}});
    let refusal = alpha.request("PATCH", "/bare", &damage).unwrap_err();
    assert!(refusal.contains("\"shop/bare\"") && refusal.contains("is damaged"), "{refusal}");
}

fn domain_mappings_lose_nothing(cluster: &Cluster) {
    let [alpha, beta] = versions(cluster, MAPPINGS);
    let spec = merged(mapping_to("v1", "Service", "cart")["spec"].take(), json!({"tls": {"secretName": "a"}}));
    for (writer, reader, name) in [(&alpha, &beta, "a.example"), (&beta, &alpha, "b.example")] {
        writer.create(name, &spec);
        assert_eq!(reader.get(name)["spec"], spec);
        reader.edit(name, json!({"tls": {"secretName": "b"}}));
        assert_eq!(writer.get(name)["spec"]["tls"]["secretName"], "b");
    }
}

#[test]
fn crds_that_have_both_versions_convert_at_a_url() {
    let knatives = shared().map(|shared| files_in(shared.join("knative-legacy")));
    for files in [our_legacy_files()].into_iter().chain(knatives) {
        let cluster = cluster_with(files);
        let client = json!({"url": format!("https://localhost:{}/convert", cluster.endpoints.port)});
        for crd in [SERVINGS, MAPPINGS] {
            patch_crd(&cluster, crd, &[shipped_patch(crd, &client).pop().unwrap()]);
        }
        let _server = serve(&cluster, &["--service", "localhost"]);
        knative_servings_lose_nothing(&cluster);
        domain_mappings_lose_nothing(&cluster);
    }
}

#[test]
fn the_patches_bring_v1alpha1_back_and_the_bundle_is_kept_current() {
    let todays = |shared: PathBuf| {
        ["knativeserving.yaml", "domain-mapping.yaml"].map(|it| shared.join("knative-1.23/crds").join(it))
    };
    let cluster = cluster_with(shared().map_or_else(our_legacy_files, todays));
    if shared().is_none() {
        // Makes them like today's: one version, which holds spec.resources.
        let schema =
            |index| format!("/spec/versions/{index}/schema/openAPIV3Schema/properties/spec/properties/resources");
        let remove = |index| json!({"op": "remove", "path": format!("/spec/versions/{index}")});
        patch_crd(&cluster, SERVINGS, &[json!({"op": "copy", "from": schema(0), "path": schema(1)}), remove(0)]);
        patch_crd(&cluster, MAPPINGS, &[remove(1)]);
    }
    let service =
        json!({"namespace": "kn-usher", "name": "kn-usher", "path": "/convert", "port": cluster.endpoints.port});
    for crd in [SERVINGS, MAPPINGS] {
        patch_crd(&cluster, crd, &shipped_patch(crd, &json!({"service": service})));
    }
    let server = serve(&cluster, &[]);
    knative_servings_lose_nothing(&cluster);
    domain_mappings_lose_nothing(&cluster);
    let [alpha, beta] = versions(&cluster, SERVINGS);
    assert_eq!(beta.get("old")["spec"]["resources"], alpha.get("old")["spec"]["resources"]);

    let bundle = "/spec/conversion/webhook/clientConfig/caBundle";
    patch_crd(&cluster, SERVINGS, &[json!({"op": "remove", "path": bundle})]);
    let definition = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{SERVINGS}");
    eventually("the bundle", || cluster.request("GET", &definition, &Value::Null).unwrap().pointer(bundle).cloned());
    alpha.create("later", &json!({}));
    assert_eq!(server.metric("watch_errors_total"), 0.0, "the component's RBAC falls short");
}

fn client_config(cluster: &Cluster, crd: &str) -> Value {
    let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{crd}");
    cluster.request("GET", &path, &Value::Null).unwrap()["spec"]["conversion"]["webhook"]["clientConfig"].take()
}

/// With `--cert-dir`, as the cert-manager component runs it, and then with a certificate of its own.
#[test]
fn either_ca_is_published_and_another_converter_is_left_alone() {
    let cluster = cluster_with(our_legacy_files());
    let ours = json!({"url": format!("https://localhost:{}/convert", cluster.endpoints.port)});
    let operators = json!({"service": {"namespace": "knative-operator", "name": "operator-webhook", "port": 443}});
    for (crd, client) in [(SERVINGS, &operators), (MAPPINGS, &ours)] {
        patch_crd(&cluster, crd, &[shipped_patch(crd, client).pop().unwrap()]);
    }
    let issuers = serve(&cluster, &["--service=localhost", "--cert-dir=mounted"]);
    domain_mappings_lose_nothing(&cluster);
    let issuers_bundle = client_config(&cluster, MAPPINGS)["caBundle"].take();
    patch_crd(&cluster, MAPPINGS, &[json!({"op": "remove", "path": "/spec/conversion/webhook/clientConfig/caBundle"})]);
    becomes(issuers_bundle.clone(), || client_config(&cluster, MAPPINGS)["caBundle"].take());
    drop(issuers);

    let _server = serve(&cluster, &["--service=localhost"]);
    assert_ne!(client_config(&cluster, MAPPINGS)["caBundle"], issuers_bundle);
    let output =
        kn_usher().args(["clean-up", "--service=localhost", "--kubeconfig", &cluster.admin_kubeconfig()]).output();
    assert!(output.unwrap().status.success());
    assert_eq!([client_config(&cluster, SERVINGS), client_config(&cluster, MAPPINGS)], [operators, Value::Null]);
}
