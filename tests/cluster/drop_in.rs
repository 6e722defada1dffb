//! kn-usher in the place of Knative's webhook: its environment, its Secret and its three registrations.

use serde_json::{Value, json};

use crate::harness::objects::template;
use crate::harness::{Cluster, merged};
use crate::support::{Server, becomes, eventually, without_a_failure};

const DEFAULTING: &str = "mutatingwebhookconfigurations/webhook.serving.knative.dev";
const VALIDATION: &str = "validatingwebhookconfigurations/validation.webhook.serving.knative.dev";
const CONFIG: &str = "validatingwebhookconfigurations/config.webhook.serving.knative.dev";

/// The part of the rights of Knative's account that we need.
const RIGHTS: &str = "
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: webhook}
rules:
  - {apiGroups: [''], resources: [configmaps, secrets], verbs: [get, list, watch, create, update]}
  - {apiGroups: [''], resources: [pods, namespaces, namespaces/finalizers], verbs: [get, create, update]}
  - {apiGroups: [admissionregistration.k8s.io], resources: ['*'], verbs: [get, list, watch, update, delete]}";

/// As Knative ships them: with no path, no rules, no CA and an empty Secret.
fn start(variables: &[(&str, &str)]) -> (Cluster, Server) {
    let cluster = Cluster::empty();
    cluster.install_knative_crds();
    cluster.apply(RIGHTS).unwrap();
    cluster.kubectl(&["create", "serviceaccount", "controller", "-n", "knative-serving"], "").unwrap();
    cluster
        .kubectl(
            &[
                "create",
                "clusterrolebinding",
                "webhook",
                "--clusterrole=webhook",
                "--serviceaccount=knative-serving:controller",
            ],
            "",
        )
        .unwrap();
    cluster.create(
        "knative-serving:services/webhook",
        json!({"spec": {"type": "ExternalName", "externalName": "localhost"}}),
    );
    cluster.create("knative-serving:secrets/webhook-certs", json!({}));
    for target in [DEFAULTING, VALIDATION, CONFIG] {
        let webhook = json!({
            "name": target.split_once('/').unwrap().1, "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"service": {"name": "webhook", "namespace": "knative-serving", "port": cluster.endpoints.port}},
            "namespaceSelector": {"matchExpressions": [{"key": "control-plane", "operator": "DoesNotExist"}]},
            "objectSelector": {"matchExpressions": [{"key": "unchecked", "operator": "DoesNotExist"}]},
        });
        cluster.create(target, json!({"webhooks": [webhook]}));
    }
    let kubeconfig = cluster.kubeconfig_of("knative-serving", "controller");
    let environment =
        [("SYSTEM_NAMESPACE", "knative-serving"), ("WEBHOOK_NAME", "webhook"), ("KN_USHER_KUBECONFIG", &kubeconfig)];
    let server =
        cluster.admit(Server::start(&[], &[&environment, &[("METRICS_PROMETHEUS_PORT", "0")][..], variables].concat()));
    becomes(true, || {
        cluster
            .dry_run("knative-serving:configmaps/config-defaults", timeout_of("soon"))
            .is_err_and(|cause| cause.contains("soon"))
    });
    becomes(json!(300), || default_timeout(&cluster).unwrap_or_default());
    (cluster, server)
}

fn owners(cluster: &Cluster) -> [Value; 3] {
    [DEFAULTING, VALIDATION, CONFIG].map(|target| cluster.get(target)["metadata"]["ownerReferences"][0]["name"].clone())
}

fn timeout_of(seconds: &str) -> Value {
    json!({"data": {"revision-timeout-seconds": seconds}})
}

fn default_timeout(cluster: &Cluster) -> Result<Value, String> {
    Ok(cluster.dry_run("ksvc/probe", template())?["spec"]["template"]["spec"]["timeoutSeconds"].take())
}

#[test]
fn completes_stocks_registrations_and_gives_its_verdicts() {
    let (cluster, server) = start(&[]);
    let secret = cluster.get("knative-serving:secrets/webhook-certs")["data"].take();
    assert_eq!(
        Vec::from_iter(secret.as_object().unwrap().keys()),
        ["ca-cert.pem", "server-cert.pem", "server-key.pem"]
    );
    let selector = cluster.get(VALIDATION)["webhooks"][0]["namespaceSelector"]["matchExpressions"].take();
    assert_eq!([&selector[0]["key"], &selector[1]["key"]], ["webhooks.knative.dev/exclude", "control-plane"]);
    assert_eq!(server.get("/").0, 200);
    assert_eq!(owners(&cluster), ["knative-serving"; 3]);

    let created = cluster.create("ksvc/cart", template());
    assert_eq!(created["metadata"]["annotations"]["serving.knative.dev/creator"], "admin");
    assert_eq!(created["spec"]["traffic"], json!([{"latestRevision": true, "percent": 100}]));
    let faulty = json!({"spec": {"template": {"spec": {"timeoutSeconds": 9000}}, "traffic": [{"latestRevision": true, "percent": 7}]}});
    let denial = eventually("a denial", || cluster.dry_run("ksvc/bad", merged(template(), faulty.clone())).err());
    assert!(denial.contains("spec.template.spec.timeoutSeconds") && denial.contains("spec.traffic"), "{denial}");
    cluster.delete("ksvc/cart");

    cluster.create("limitranges/small", json!({"spec": {"limits": [{"type": "Container", "max": {"cpu": "1"}}]}}));
    let greedy = json!({"spec": {"template": {"spec": {"containers": [{"image": "example.com/app", "resources": {"limits": {"cpu": "2"}}}]}}}});
    let denial = eventually("the Pod's dry run", || cluster.dry_run("ksvc/greedy", greedy.clone()).err());
    assert!(denial.contains("a dry run of its Pod failed") && denial.contains("maximum cpu usage"), "{denial}");

    let complete = cluster.get(DEFAULTING)["webhooks"].take();
    cluster.patch(DEFAULTING, json!({"webhooks": [merged(complete[0].clone(), json!({"rules": []}))]}));
    becomes(complete, || cluster.get(DEFAULTING)["webhooks"].take());
    assert!(cluster.list("knative-serving:leases").is_empty());
    assert_eq!(server.metric("watch_errors_total"), 0.0);
}

#[test]
fn a_bad_or_missing_config_map_leaves_the_last_good_settings() {
    let (cluster, server) = start(&[("WEBHOOK_DISABLE_NAMESPACE_OWNERSHIP", "true")]);
    assert_eq!(owners(&cluster), [Value::Null, Value::Null, Value::Null]);
    let (defaults, valid) =
        ("knative-serving:configmaps/config-defaults", || server.metric("config_valid{configmap=\"config-defaults\"}"));
    assert_eq!(valid(), 0.0);
    cluster.create(defaults, merged(timeout_of("120"), json!({"metadata": {"labels": {"unchecked": ""}}})));
    becomes(Ok(json!(120)), || default_timeout(&cluster));

    let last_good =
        || default_timeout(&cluster).and_then(|seconds| if seconds == 120 { Ok(()) } else { Err(seconds.to_string()) });
    without_a_failure(last_good, || {
        for (seconds, is_valid) in [("soon", 0.0), ("120", 1.0)] {
            cluster.patch(defaults, timeout_of(seconds));
            becomes(is_valid, valid);
        }
        cluster.delete(defaults);
        becomes(0.0, valid);
        // A later change, which any loss of the settings would have come before.
        cluster.configure("config-features", json!({}));
        becomes(1.0, || server.metric("config_valid{configmap=\"config-features\"}"));
        assert_eq!(last_good(), Ok(()));
    });
    assert!(server.process.log().contains("invalid. Keeping the last good settings"));
}

#[test]
fn verdicts_and_registrations_follow_an_upgrade() {
    let (cluster, _server) = start(&[]);
    let is_controlled = || cluster.get(DEFAULTING)["metadata"]["ownerReferences"][0]["controller"] == true;
    let empty_probe = json!({"spec": {"template": {"spec": {"containers": [{"image": "cart", "startupProbe": {}}]}}}});
    let accepts_it = || cluster.dry_run("ksvc/probe", merged(template(), empty_probe.clone())).is_ok();
    let labelled = |version: &str| json!({"metadata": {"labels": {"app.kubernetes.io/version": version}}});

    cluster.create("knative-serving:configmaps/config-features", labelled("1.19.9"));
    becomes((true, true), || (accepts_it(), is_controlled()));
    cluster.patch("knative-serving:configmaps/config-features", labelled("1.23.0"));
    becomes((false, false), || (accepts_it(), is_controlled()));
}
