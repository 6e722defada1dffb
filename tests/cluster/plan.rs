//! `kn-usher plan` against a cluster.

use serde_json::{Value, json};

use crate::harness::Cluster;
use crate::harness::objects::{conditions, revision, template};
use crate::support::kn_usher;

fn service(labels: &str, traffic: &str) -> String {
    format!(
        "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {{name: cart, namespace: shop, labels: {{{labels}}}}}
spec: {{template: {{spec: {{containers: [{{image: example.com/app, env: [{{name: K_SERVICE}}]}}]}}}}, traffic: [{traffic}]}}\n"
    )
}

#[test]
fn files_are_laid_over_the_cluster_as_an_apply_would() {
    const PRIVATE: &str = "networking.knative.dev/visibility: cluster-local";
    const LATEST: &str = "{latestRevision: true, percent: 100}";
    let cluster = Cluster::empty();
    cluster.install_knative_crds();
    cluster.configure("config-domain", json!({"example.com": ""}));
    cluster.create("ksvc/elsewhere", template());
    cluster.create("revisions/cart-00001", revision());
    cluster.set_status("revisions/cart-00001", conditions(&["Ready False Broken"]));
    let reader = cluster.account(
        "reader",
        "clusterrole",
        "list",
        "configmaps,services.serving.knative.dev,routes.serving.knative.dev,configurations.serving.knative.dev,revisions.serving.knative.dev,domainmappings.serving.knative.dev",
    );
    // The stored Service has an error already, which is never a new finding.
    let plan = |manifest: &str| {
        let mut command = assert_cmd::Command::from_std(kn_usher());
        let output = command
            .args(["plan", "--format=json", "--kubeconfig", &reader, "-"])
            .write_stdin(manifest)
            .output()
            .unwrap();
        let plan: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(plan["findings"], json!([]));
        Vec::from_iter(
            plan["effects"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| format!("{} {}", it["effect"], it["object"]["name"]).replace('"', "")),
        )
    };
    for verb in [&["apply"][..], &["apply", "--server-side"], &["create"]] {
        cluster.kubectl(&[verb, &["-f", "-"]].concat(), &service(PRIVATE, LATEST)).unwrap();
        assert_eq!(plan(&service(PRIVATE, LATEST)), [""; 0]);
        let foretold = plan(&service("", LATEST));
        let apply = if verb == ["create"] { &["apply"] } else { verb };
        cluster.kubectl(&[apply, &["-f", "-"]].concat(), &service("", LATEST)).unwrap();
        let is_public = !cluster.get("ksvc/cart")["metadata"]["labels"].to_string().contains("cluster-local");
        assert_eq!(is_public, verb != ["create"]);
        assert_eq!(foretold, Vec::from_iter(is_public.then_some("becomes-public cart")), "{verb:?}");
        assert_eq!(plan(&service("", "{revisionName: cart-00001, percent: 100}")), ["revision-failed cart"]);
        cluster.delete("ksvc/cart");
    }
    let network = "{apiVersion: v1, kind: ConfigMap, metadata: {name: config-network}, data: {domain-template: '{{.Name}}-{{.Namespace}}.{{.Domain}}'}}";
    assert_eq!(plan(network), ["host-lost elsewhere", "host-added elsewhere", "setting-changes config-network"]);
}
