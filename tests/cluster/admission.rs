//! The guards, as kubectl shows them.

use serde_json::json;

use crate::harness::objects::{following, mapping_to, revision, route_to, template};
use crate::harness::{Cluster, merged, owned_by};
use crate::support::{becomes, eventually};

const KOURIER: &str = "
apiVersion: operator.knative.dev/v1beta1
kind: KnativeServing
metadata: {name: main, namespace: knative-serving}
spec: {ingress: {kourier: {enabled: true}}}";

fn service(name: &str, metadata: &str) -> String {
    let spec = "{template: {spec: {containers: [{image: example.com/app}]}}}";
    format!("apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {{name: {name}, {metadata}}}\nspec: {spec}")
}

const RETIRED: &str = "labels: {serving.knative.dev/visibility: cluster-local}";

#[test]
fn defaults_and_denies_at_kubectl_apply() {
    let cluster = Cluster::start(&[]);
    // With no replica it fails open.
    cluster.apply(&service("stored", RETIRED)).unwrap();
    let server = cluster.serve(&[]);

    let output = cluster.apply(KOURIER).unwrap();
    assert!(output.contains("Warning: ") && output.contains("[ingress-class-default]"), "{output}");
    let config = &cluster.get("knative-serving:knativeservings/main")["spec"]["config"];
    assert_eq!(*config, json!({"network": {"ingress-class": "kourier.ingress.networking.knative.dev"}}));

    let denial = cluster.apply(&service("billing", RETIRED)).unwrap_err();
    assert!(denial.contains("this Service would be public") && denial.contains("[visibility-public]"), "{denial}");
    let ratcheted = cluster.apply(&service("stored", &format!("{RETIRED}, annotations: {{team: a}}"))).unwrap();
    assert!(ratcheted.contains("Warning: ") && ratcheted.contains("[visibility-public]"), "{ratcheted}");
    cluster
        .apply(&service("waived", &format!("{RETIRED}, annotations: {{kn-usher.io/allow: visibility-public}}")))
        .unwrap();

    cluster.create("namespaces/free", json!({"metadata": {"labels": {"kn-usher.io/ignore": ""}}}));
    cluster.apply(&service("billing", &format!("{RETIRED}, namespace: free"))).unwrap();

    cluster.apply(&service("piped", "annotations: {serving.knative.dev/creator: ada}")).unwrap();
    cluster.kubectl(&["replace", "-f", "-"], &service("piped", "")).unwrap();
    assert_eq!(cluster.get("ksvc/piped")["metadata"]["annotations"]["serving.knative.dev/creator"], "ada");

    // The templates come from the cluster, as it changes.
    let name = format!("ksvc/{}", "a".repeat(60));
    cluster.dry_run(&name, template()).unwrap();
    cluster.configure("config-domain", json!({"example.com": ""}));
    cluster.configure("config-network", json!({"domain-template": "{{.Name}}-{{.Namespace}}.{{.Domain}}"}));
    assert!(eventually("the new template", || cluster.dry_run(&name, template()).err()).contains("[host-too-long]"));

    let may = |verb, resource| {
        cluster.kubectl(&["auth", "can-i", verb, resource, "--as=system:serviceaccount:kn-usher:kn-usher"], "").is_ok()
    };
    assert_eq!(
        [may("list", "ksvc"), may("get", "secrets"), may("list", "secrets"), may("list", "configmaps")],
        [true, false, false, false]
    );
    assert_eq!(server.metric("watch_errors_total"), 0.0, "the deployed RBAC falls short");
}

#[test]
fn a_config_network_section_added_in_git_keeps_the_class() {
    let cluster = Cluster::start(&[]);
    let _server = cluster.serve(&[]);
    let with_section =
        |settings: &str| KOURIER.replace("spec: {", &format!("spec: {{config: {{config-network: {{{settings}}}}}, "));
    for side in ["--server-side=false", "--server-side=true"] {
        let sync = |manifest: &str| {
            cluster.kubectl(&["apply", side, "-f", "-"], manifest).unwrap();
            cluster.get("knative-serving:knativeservings/main")["spec"]["config"].take()
        };
        sync(KOURIER);
        let class = "kourier.ingress.networking.knative.dev";
        for scheme in ["https", "https", "http"] {
            let config = sync(&with_section(&format!("default-external-scheme: {scheme}")));
            assert_eq!(config, json!({"config-network": {"ingress-class": class, "default-external-scheme": scheme}}));
        }
        assert_eq!(sync(&with_section("ingress-class: own")), json!({"config-network": {"ingress-class": "own"}}));
        cluster.delete("knative-serving:knativeservings/main");
    }
}

#[test]
fn components_change_only_what_they_say() {
    let cluster = Cluster::start(&["fail-closed"]);
    assert!(cluster.apply(&service("cart", "")).unwrap_err().contains("failed calling webhook"));
    cluster.create("configmaps/unrelated", json!({}));

    let rendered = cluster.kubectl(&["kustomize", &cluster.overlay(&["cert-manager"])], "").unwrap();
    assert_eq!(rendered.matches("cert-manager.io/inject-ca-from: kn-usher/kn-usher").count(), 2);
    assert!(
        rendered.contains("KN_USHER_CERT_DIR")
            && !rendered.contains("kn-usher-certificates")
            && !rendered.contains("- secrets")
    );
    let rendered = cluster.kubectl(&["kustomize", &cluster.overlay(&["monitoring"])], "").unwrap();
    assert!(["kind: PodMonitor", "kind: PrometheusRule", "kn-usher.json:"].iter().all(|part| rendered.contains(part)));
}

#[test]
fn guards_see_other_objects() {
    let cluster = Cluster::start(&[]);
    cluster.grant("list,watch", "secrets");
    let _server =
        cluster.serve(&["--reconcilers=none", "--rule=configuration-in-use=deny,ingress-class-unserved=deny"]);
    let denial = |target: &str, object: serde_json::Value, text: &str| {
        becomes(true, || cluster.dry_run(target, object.clone()).is_err_and(|message| message.contains(text)));
    };

    cluster.apply(KOURIER).unwrap();
    let contour = json!({"metadata": {"annotations": {"networking.knative.dev/ingress.class": "contour.ingress.networking.knative.dev"}}});
    denial("ksvc/cart", merged(template(), contour), "leaves contour off");

    cluster.create("routes/first", following("cart"));
    denial("routes/second", following("cart"), r#"belongs to the Route "first""#);

    let mapping = mapping_to("v1", "Service", "plain");
    cluster.create("clusterdomainclaims/taken.example", json!({"spec": {"namespace": "other"}}));
    denial("domainmappings/taken.example", mapping.clone(), "held by another namespace");

    // What another object can yet put right is never denied.
    cluster.create("services/plain", json!({"spec": {"ports": [{"port": 8080}]}}));
    let identity = json!({"apiVersion": "serving.knative.dev/v1beta1", "kind": "DomainMapping", "metadata": {"name": "free.example"}});
    let manifest = merged(merged(mapping, identity), json!({"spec": {"tls": {"secretName": "gone"}}})).to_string();
    eventually("two warnings", || {
        let said = cluster.kubectl(&["create", "--dry-run=server", "-f", "-"], &manifest).unwrap();
        (said.contains(r#"no Secret "gone""#) && said.contains("has no port 80")).then_some(())
    });
}

#[test]
fn a_revision_with_traffic_goes_only_with_its_service_or_namespace() {
    let cluster = Cluster::start(&["fail-closed"]);
    let _server = cluster.serve(&[]);
    cluster.create("namespaces/doomed", json!({}));
    for namespace in ["shop", "doomed"] {
        let at = |target: &str| format!("{namespace}:{target}");
        let service = cluster.create(&at("ksvc/cart"), template());
        let configuration = cluster.create(&at("configurations/cart"), owned_by(&service, template()));
        cluster.create(&at("revisions/cart-1"), owned_by(&configuration, revision()));
        // Not the Service's, so it outlives the Revision.
        cluster.create(&at("routes/pinned"), route_to("cart-1"));
        let delete = ["delete", "revision", "cart-1", "--dry-run=server", "-n", namespace];
        let denial = eventually("the Route to be seen", || cluster.kubectl(&delete, "").err());
        assert!(denial.contains(r#"the Route "pinned" sends 100%"#), "{denial}");
    }

    let _controllers = cluster.plane.start_controller_manager();
    cluster.kubectl(&["delete", "ksvc", "cart", "--cascade=foreground", "--wait=false"], "").unwrap();
    cluster.delete("namespaces/doomed");
    becomes([true; 3], || {
        ["ksvc/cart", "revisions/cart-1", "namespaces/doomed"].map(|target| cluster.get(target).is_null())
    });
}
