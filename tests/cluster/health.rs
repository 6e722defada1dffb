//! The `health` reconciler. The tests play Knative's controllers and the Deployment controller.

use serde_json::{Value, json};

use crate::harness::objects::*;
use crate::harness::{Cluster, merged, owned_by};
use crate::support::becomes;

const KOURIER: &str = "kourier.ingress.networking.knative.dev";

#[test]
fn each_object_is_judged_once_at_the_start_and_again_only_if_what_it_read_changes() {
    let cluster = Cluster::start(&[]);
    cluster.create("namespaces/bank", json!({}));
    (0..30).for_each(|index| drop(cluster.create(&format!("bank:ksvc/s{index}"), template())));
    cluster.create("ksvc/cart", template());
    let server = cluster.serve(&[]);
    becomes(31.0, || server.metric("reconciles_total"));
    let limits = json!({"spec": {"limits": [{"type": "Container", "max": {"memory": "64Gi"}}]}});
    cluster.create("limitranges/limits", limits);
    becomes(32.0, || server.metric("reconciles_total"));
    // By then it has given up on the kinds that it may not list.
    std::thread::sleep(std::time::Duration::from_secs(17));
    assert_eq!(server.metric("reconciles_total"), 32.0);
}

#[test]
fn each_condition_appears_and_clears() {
    let cluster = Cluster::start(&[]);
    let server = cluster.serve(&["--grace=2s"]);
    on_a_revision(&cluster);
    on_a_service(&cluster);
    when_a_neighbour_changes(&cluster);
    on_a_route_and_a_mapping(&cluster);
    on_a_knative_serving(&cluster);
    cluster.comes_to_rest(&server);
    assert_eq!(
        [
            server.metric("watch_errors_total"),
            server.metric("reconciles_total{reconciler=\"health\",result=\"failed\"")
        ],
        [0.0; 2]
    );
}

/// As if it had been stored before kn-usher came.
fn store_unjudged(cluster: &Cluster, target: &str, object: Value) -> Value {
    let waiver = |ids: Value| json!({"metadata": {"annotations": {"kn-usher.io/allow": ids}}});
    cluster.create(target, merged(object, waiver("visibility-public".into())));
    cluster.patch(target, waiver(Value::Null))
}

fn on_a_revision(cluster: &Cluster) {
    let state = || cluster.state("revisions/cart-1", "DeploymentHealthy");
    let owner = cluster.create("revisions/cart-1", revision());
    cluster.set_status("revisions/cart-1", conditions(&["Ready True"]));
    let ready = cluster.condition("revisions/cart-1", "Ready");
    cluster.create("deployments/cart-1", owned_by(&owner, deployment()));
    cluster.set_status("deployments/cart-1", with_pods(0));
    becomes("False NoAvailablePod", state);

    cluster.set_status("deployments/cart-1", conditions(&["Progressing True", "ReplicaFailure True FailedCreate"]));
    becomes("False FailedCreate", state);
    assert_eq!(cluster.condition("revisions/cart-1", "DeploymentHealthy")["severity"], "Warning");
    // As stock does when it retries a conflict.
    cluster.set_status("revisions/cart-1", conditions(&["Ready True"]));
    becomes("False FailedCreate", state);

    cluster.set_status("deployments/cart-1", with_pods(1));
    becomes("True", state);
    assert_eq!(cluster.condition("revisions/cart-1", "Ready"), ready);
}

fn on_a_service(cluster: &Cluster) {
    let state = || cluster.state("ksvc/cart", "RoutingValid");
    let service = store_unjudged(cluster, "ksvc/cart", merged(template(), retired_visibility()));
    becomes("False VisibilityPublic", state);
    becomes(vec![cluster.message("ksvc/cart", "RoutingValid")], || cluster.warnings("VisibilityPublic"));
    assert_eq!(Vec::from_iter(cluster.get("ksvc/cart")["status"].as_object().unwrap().keys()), ["conditions"]);
    cluster.patch("ksvc/cart", json!({"metadata": {"labels": null}}));
    becomes("True", state);

    let route = cluster.create("routes/cart", owned_by(&service, following("cart")));
    let istio = json!({"metadata": {"annotations": {"networking.knative.dev/ingress.class": "istio.ingress.networking.knative.dev"}}});
    cluster.create("ingresses/cart", owned_by(&route, istio));
    becomes("False IngressNotPickedUp", state);
    assert!(
        cluster
            .message("ksvc/cart", "RoutingValid")
            .contains("\"istio.ingress.networking.knative.dev\" is Knative's default")
    );
    cluster.set_status("ingresses/cart", conditions(&["Ready Unknown"]));
    becomes("True", state);
    assert_eq!(cluster.state("routes/cart", "RoutingValid"), "");
}

fn when_a_neighbour_changes(cluster: &Cluster) {
    let is_reported = || cluster.condition("ksvc/fenced", "RoutingValid")["reason"] == "NetworkPolicy";
    cluster.create("ksvc/fenced", template());
    let its_pods = json!({"matchLabels": {"serving.knative.dev/service": "fenced"}});
    cluster.create("networkpolicies/fence", json!({"spec": {"podSelector": its_pods}}));
    becomes(true, is_reported);
    cluster.patch("networkpolicies/fence", json!({"spec": {"ingress": [{}]}}));
    becomes(false, is_reported);
}

fn on_a_route_and_a_mapping(cluster: &Cluster) {
    let states = || ["routes/own", "domainmappings/shop.example"].map(|target| cluster.state(target, "RoutingValid"));
    store_unjudged(cluster, "routes/own", merged(route_to("cart-1"), retired_visibility()));
    cluster.create("domainmappings/shop.example", mapping_to("serving.knative.dev/v1", "Service", "cart"));
    becomes(["False VisibilityPublic", "True DomainClaim"], states);
    assert!(cluster.message("domainmappings/shop.example", "RoutingValid").contains("has no claim yet"));
    cluster.patch("routes/own", json!({"metadata": {"labels": null}}));
    cluster.create("clusterdomainclaims/shop.example", json!({"spec": {"namespace": "shop"}}));
    becomes(["True"; 2], states);
}

fn on_a_knative_serving(cluster: &Cluster) {
    let (serving, controller) = ("knative-serving:knativeservings/main", "knative-serving:deployments/controller");
    let states = || ["IngressConfigured", "WorkloadsHealthy"].map(|kind| cluster.state(serving, kind));
    let owner = cluster.create(serving, json!({"spec": {"ingress": {"kourier": {"enabled": true}}}}));
    becomes(["Unknown ConfigMapMissing", "Unknown NoDeployments"], states);

    cluster.configure("config-network", json!({}));
    cluster.create(controller, owned_by(&owner, deployment()));
    cluster.set_status(controller, merged(with_pods(1), json!({"replicas": 2})));
    becomes(["False ClassNotApplied", "False RolloutUnfinished"], states);
    assert!(cluster.message(serving, "WorkloadsHealthy").contains("\"controller\""));

    cluster.configure("config-network", json!({"ingress-class": KOURIER}));
    cluster.set_status(controller, with_pods(1));
    becomes(["True"; 2], states);
}

#[test]
fn waits_for_the_crds_spares_the_healthy_and_passes_to_another_replica() {
    let cluster = Cluster::empty();
    cluster.deploy(&[]);
    let first = cluster.serve(&["--warn-only"]);
    becomes(1.0, || first.leases("health", "leading"));
    let second = cluster.launch(&["--warn-only"]).ready();
    becomes(1.0, || second.leases("health", "held_by_peer"));

    cluster.install_knative_crds();
    cluster.create("ksvc/sound", template());
    let owner = cluster.create("revisions/sound-1", revision());
    cluster.create("deployments/sound-1", owned_by(&owner, deployment()));
    for pods in [0, 1, 0, 1] {
        cluster.set_status("deployments/sound-1", with_pods(pods));
    }
    cluster.create("ksvc/public", merged(template(), retired_visibility()));
    becomes("True VisibilityPublic", || cluster.state("ksvc/public", "RoutingValid"));
    cluster.comes_to_rest(&first);
    assert_eq!([&first, &second].map(|replica| replica.metric("writes_total")), [1.0, 0.0]);

    first.stop();
    cluster.patch("ksvc/public", json!({"metadata": {"labels": null}}));
    becomes("True", || cluster.state("ksvc/public", "RoutingValid"));
    assert_eq!(second.leases("health", "leading"), 1.0);
}

#[test]
fn a_fault_clears_under_rbac_that_names_fewer_config_maps() {
    let cluster = Cluster::start(&[]);
    let mut role: Value =
        serde_json::from_str(&cluster.kubectl(&["get", "clusterrole/kn-usher", "-o=json"], "").unwrap()).unwrap();
    for names in role["rules"].as_array_mut().unwrap().iter_mut().filter_map(|rule| rule.get_mut("resourceNames")) {
        names.as_array_mut().unwrap().retain(|name| name != "config-gc");
    }
    cluster.kubectl(&["replace", "-f", "-"], &role.to_string()).unwrap();
    let (serving, class) = (
        "knative-serving:knativeservings/main",
        |class| json!({"spec": {"config": {"network": {"ingress-class": class}}}}),
    );
    cluster.create(
        serving,
        merged(class("kourier"), json!({"spec": {"config": {"gc": {"min-non-active-revisions": "1"}}}})),
    );
    cluster.configure("config-network", json!({}));
    let server = cluster.serve(&[]);
    becomes("False IngressClassTypo", || cluster.state(serving, "IngressConfigured"));
    cluster.patch(serving, class("istio.ingress.networking.knative.dev"));
    becomes("True", || cluster.state(serving, "IngressConfigured"));
    assert_eq!(server.metric("watch_errors_total"), 0.0);
}
