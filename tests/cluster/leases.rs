//! Stock's Leases. The tests play stock's controller as a holder of them.

use std::net::TcpListener;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::objects::{quick_elections, route_to};
use crate::harness::{Cluster, merged};
use crate::support::becomes;

fn lease(bucket: &str) -> String {
    format!("knative-serving:leases/controller.knative.dev.serving.pkg.reconciler.labeler.reconciler.{bucket}")
}

fn holder(cluster: &Cluster, bucket: &str) -> String {
    cluster.get(&lease(bucket))["spec"]["holderIdentity"].as_str().unwrap_or_default().into()
}

fn finalized_routes(cluster: &Cluster) -> usize {
    cluster.list("routes").iter().filter(|route| route["metadata"]["finalizers"].is_array()).count()
}

fn held_by_stock() -> Cluster {
    let cluster = Cluster::start(&["reconcilers"]);
    cluster.configure("config-leader-election", quick_elections());
    cluster
        .create(&lease("00-of-01"), json!({"spec": {"holderIdentity": "controller_1", "leaseDurationSeconds": 3600}}));
    cluster
}

#[test]
fn stands_by_for_stock_unless_told_to_take_over() {
    let cluster = held_by_stock();
    cluster.create("routes/web", route_to("cart-1"));
    let polite = cluster.launch(&["--reconcilers=labeler"]).ready();
    becomes(1.0, || polite.leases("labeler", "held_by_stock"));
    // A later round of the election, which it shows by noticing that the holder has changed.
    let hand_to = |holder| cluster.patch(&lease("00-of-01"), json!({"spec": {"holderIdentity": holder}}));
    hand_to("kn-usher/peer_1");
    becomes(1.0, || polite.leases("labeler", "held_by_peer"));
    hand_to("controller_1");
    becomes(1.0, || polite.leases("labeler", "held_by_stock"));
    assert!(polite.process.log().contains("standing by: Knative's controller holds the Lease"));
    assert_eq!((finalized_routes(&cluster), &*holder(&cluster, "00-of-01")), (0, "controller_1"));
    polite.stop();

    let first = cluster.launch(&["--reconcilers=labeler", "--take-over"]);
    becomes(1, || finalized_routes(&cluster));
    // The API server noted the one time, and the Lease has the other.
    let time = |text: &Value| text.as_str().unwrap().parse::<Timestamp>().unwrap().as_second();
    let route = cluster.get("routes/web");
    let ours =
        route["metadata"]["managedFields"].as_array().unwrap().iter().find(|write| write["manager"] == "kn-usher");
    assert!(time(&ours.unwrap()["time"]) >= time(&cluster.get(&lease("00-of-01"))["spec"]["acquireTime"]) + 4);

    let (leader, second) = (holder(&cluster, "00-of-01"), cluster.launch(&["--reconcilers=labeler", "--take-over"]));
    becomes(1.0, || second.leases("labeler", "held_by_peer"));
    second.stop();
    assert_eq!(holder(&cluster, "00-of-01"), leader);
    first.stop();
    assert_eq!(holder(&cluster, "00-of-01"), "");
}

#[test]
fn new_buckets_wait_for_stocks_old_lease_and_then_spread() {
    let cluster = held_by_stock();
    cluster.configure("config-leader-election", merged(quick_elections(), json!({"buckets": "4"})));
    for route in 0..24 {
        cluster.create(&format!("routes/r{route}"), route_to("cart-1"));
    }
    let replicas = [(); 2].map(|()| cluster.launch(&["--reconcilers=labeler"]));
    let count = |state| replicas.each_ref().map(|replica| replica.leases("labeler", state));
    becomes([2.0; 2], || count("passive"));
    assert_eq!(finalized_routes(&cluster), 0);

    cluster.patch(&lease("00-of-01"), json!({"spec": {"holderIdentity": ""}}));
    becomes([2.0; 2], || count("leading"));
    becomes(24, || finalized_routes(&cluster));
    assert!(holder(&cluster, "00-of-01").starts_with("kn-usher/"));
    assert!(replicas.iter().all(|replica| replica.metric("writes_total") > 0.0));
}

#[test]
fn a_wedged_reconciler_lets_its_lease_go() {
    let cluster = Cluster::start(&["reconcilers"]);
    cluster.configure("config-leader-election", quick_elections());
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    // The API server gives a handshake 10 s, in which a Lease barely expires. Mutating webhooks are called in turn.
    let webhooks = ["a", "b", "c"].map(|name| {
        json!({
            "name": format!("{name}.example.com"), "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "failurePolicy": "Ignore", "clientConfig": {"url": format!("https://{}", silent.local_addr().unwrap())},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["routes"], "operations": ["UPDATE"]}],
        })
    });
    cluster.create("mutatingwebhookconfigurations/silent", json!({"webhooks": webhooks}));
    cluster.create("routes/web", route_to("cart-1"));
    let wedged = cluster.launch(&["--reconcilers=labeler"]);
    becomes(true, || wedged.process.log().contains("a pass is wedged"));
    let leader = holder(&cluster, "00-of-01");
    let _other = cluster.launch(&["--reconcilers=labeler"]);
    becomes(true, || holder(&cluster, "00-of-01") != leader);
}
