//! `kn-usher audit`, on a cluster that has never had the guards.

use serde_json::{Value, json};

use crate::harness::objects::{mapping_to, revision, route_to, template};
use crate::harness::{Cluster, merged, owned_by};
use crate::support::{checkout, eventually, kn_usher};

/// The exit code, each finding as `severity rule kind name`, and what went to standard error.
pub fn audit(kubeconfig: &str, flags: &[&str]) -> (i32, Vec<String>, String) {
    let output = kn_usher()
        .args(["audit", "--format=json", "--grace=1h", "--kubeconfig", kubeconfig])
        .args(flags)
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let brief = |it: &Value| {
        let parts = [&it["severity"], &it["rule"], &it["object"]["kind"], &it["object"]["name"]];
        parts.map(|part| part.as_str().unwrap_or_default()).join(" ")
    };
    let findings = report["findings"].as_array().into_iter().flatten().map(brief).collect();
    (output.status.code().unwrap(), findings, String::from_utf8(output.stderr).unwrap())
}

fn held_by(routes: &str) -> Value {
    merged(revision(), json!({"metadata": {"annotations": {"serving.knative.dev/routes": routes}}}))
}

#[test]
fn finds_what_is_stored_with_no_right_but_to_list() {
    let cluster = Cluster::empty();
    let admin = cluster.admin_kubeconfig();
    let (code, findings, notes) = audit(&admin, &[]);
    assert!(code == 0 && findings.is_empty() && notes.contains("Is Knative Serving installed?"), "{notes}");

    cluster.install_knative_crds();
    let retired = json!({"metadata": {"labels": {"serving.knative.dev/visibility": "cluster-local"}}});
    let service = cluster.create("ksvc/billing", merged(template(), retired.clone()));
    cluster.create("routes/billing", owned_by(&service, merged(route_to("billing-1"), retired)));
    cluster.create("revisions/billing-1", held_by("billing"));
    cluster.create("revisions/cart-1", held_by("billing,gone"));
    cluster.create("domainmappings/shop.example", mapping_to("serving.knative.dev/v1", "Service", "billing"));
    cluster.create("clusterdomainclaims/shop.example", json!({"spec": {"namespace": "rival"}}));
    cluster.create(&format!("ksvc/{}", "a".repeat(60)), template());
    cluster.configure("config-domain", json!({"example.com": ""}));
    let network = json!({"ingress-class": "kourier", "domain-template": "{{.Name}}-{{.Namespace}}.{{.Domain}}"});
    cluster.configure("config-network", network);

    let expected = [
        "error ingress-class-typo ConfigMap config-network",
        &format!("error host-too-long Service {}", "a".repeat(60)),
        "error visibility-public Service billing",
        "warning stale-hold Revision cart-1",
        "error domain-claim DomainMapping shop.example",
    ];
    cluster.kubectl(&["create", "serviceaccount", "auditor"], "").unwrap();
    let auditor = cluster.kubeconfig_of("shop", "auditor");
    let (code, _, refusals) = audit(&auditor, &[]);
    assert!(code == 2 && refusals.contains("cannot list revisions") && refusals.contains("forbidden"), "{refusals}");

    let rules = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]}]);
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "lister"}, "rules": rules});
    cluster.apply(&role.to_string()).unwrap();
    cluster
        .kubectl(
            &["create", "clusterrolebinding", "lister", "--clusterrole=lister", "--serviceaccount=shop:auditor"],
            "",
        )
        .unwrap();
    let (code, findings, _) = eventually("the binding", || Some(audit(&auditor, &[])).filter(|(code, ..)| *code != 2));
    assert_eq!((code, findings), (1, expected.map(String::from).to_vec()));
    assert_eq!(audit(&auditor, &["--warn-only"]).0, 0);
}

#[test]
fn a_version_that_was_once_stored_is_reported_until_it_is_cleared() {
    let mut cluster = Cluster::empty();
    let (admin, crd) = (cluster.admin_kubeconfig(), "domainmappings.serving.knative.dev");
    let file = checkout().join("tests/cluster/legacy/domainmapping.yaml");
    cluster.kubectl(&["create", "-f", file.to_str().unwrap()], "").unwrap();
    let store = |versions: Value| {
        let patch = json!({"status": {"storedVersions": versions}}).to_string();
        cluster.kubectl(&["patch", "crd", crd, "--subresource=status", "--type=merge", "-p", &patch], "").unwrap();
        audit(&admin, &[]).1
    };
    assert_eq!(store(json!(["v1alpha1", "v1beta1"])), [format!("error stored-version CustomResourceDefinition {crd}")]);
    let drop_version = r#"[{"op": "remove", "path": "/spec/versions/1"}]"#;
    assert!(
        cluster
            .kubectl(&["patch", "crd", crd, "--type=json", "-p", drop_version], "")
            .unwrap_err()
            .contains("storedVersions")
    );
    assert_eq!(store(json!(["v1beta1"])), [""; 0]);

    cluster.plane.kill_api_server();
    let (code, _, failure) = audit(&admin, &[]);
    assert!(code == 2 && failure.lines().count() == 1 && failure.contains("cannot list"), "{failure}");
}
