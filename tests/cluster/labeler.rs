//! The labeler. The tests play Knative's other reconcilers.

use serde_json::{Value, json};

use crate::harness::objects::*;
use crate::harness::{Cluster, merged, owned_by};
use crate::support::{becomes, eventually};

const FINALIZER: &str = "routes.serving.knative.dev";

fn marked(routes: &str) -> Value {
    json!({"metadata": {"annotations": {"serving.knative.dev/routes": routes}}})
}

/// The Configuration `cart`, and its Revisions `cart-1` and up.
fn with_revisions(cluster: &Cluster, count: usize) -> Value {
    let configuration = cluster.create("configurations/cart", template());
    for ordinal in 1..=count {
        cluster.create(&format!("revisions/cart-{ordinal}"), owned_by(&configuration, revision()));
    }
    configuration
}

#[test]
fn marks_follow_the_traffic() {
    let cluster = Cluster::start(&["reconcilers"]);
    let configuration = with_revisions(&cluster, 2);
    let service = cluster.create("ksvc/own", template());
    cluster.create("configurations/own", owned_by(&service, merged(template(), marked("own"))));
    cluster.patch("revisions/cart-2", marked("long-gone"));
    let server = cluster.serve(&["--reconcilers=labeler"]);
    let marks = || ["revisions/cart-1", "revisions/cart-2", "configurations/cart"].map(|target| cluster.marks(target));
    becomes(["", "reserve", ""], marks);

    cluster.create("routes/web", route_to("cart-1"));
    becomes(["web active", "reserve", "web"], marks);
    assert_eq!(cluster.get("routes/web")["metadata"]["finalizers"], json!([FINALIZER]));
    cluster.patch("revisions/cart-1", json!({"metadata": {"annotations": null, "labels": null}}));
    becomes(["web active", "reserve", "web"], marks);

    cluster.set_status("configurations/cart", json!({"latestCreatedRevisionName": "cart-2"}));
    cluster.patch("routes/web", following("cart"));
    becomes(["web active", "web active", "web"], marks);
    cluster.set_status("routes/web", conditions(&["Ready True"]));
    becomes(["reserve", "web active", "web"], marks);

    cluster.create("routes/early", route_to("cart-3"));
    cluster.create("revisions/cart-3", owned_by(&configuration, revision()));
    becomes("early active", || cluster.marks("revisions/cart-3"));
    cluster.delete("routes");
    becomes(0, || cluster.list("routes").len());
    becomes(["reserve", "reserve", ""], marks);

    // Where stock's labeler fights the Service's controller.
    cluster.create("routes/own", owned_by(&service, route_to("deleted")));
    cluster.set_status("routes/own", conditions(&["Ready False RevisionMissing"]));
    cluster.comes_to_rest(&server);
    assert_eq!(cluster.marks("configurations/own"), "own");
}

#[test]
fn routes_deleted_together_leave_no_dead_name() {
    let cluster = Cluster::start(&["reconcilers"]);
    with_revisions(&cluster, 1);
    let _server = cluster.serve(&["--reconcilers=labeler"]);
    let marks = || ["revisions/cart-1", "configurations/cart"].map(|target| cluster.marks(target));
    for round in 0..20 {
        let names = Vec::from_iter((0..8).map(|route| format!("r{round}-{route}")));
        for name in &names {
            cluster.create(&format!("routes/{name}"), route_to("cart-1"));
        }
        becomes([names.join(",") + " active", names.join(",")], marks);
        cluster.delete("routes");
        becomes(0, || cluster.list("routes").len());
        assert_eq!(marks(), ["reserve", ""]);
    }
}

#[test]
fn a_hundred_routes_on_one_revision_cost_few_writes_and_conflicts() {
    let cluster = Cluster::start(&["reconcilers"]);
    with_revisions(&cluster, 1);
    let names = Vec::from_iter((0..100).map(|route| format!("r{route:02}")));
    for name in &names {
        cluster.create(&format!("routes/{name}"), route_to("cart-1"));
    }
    let server = cluster.launch(&["--reconcilers=labeler", "--log-level=debug"]);
    let marks = || ["revisions/cart-1", "configurations/cart"].map(|target| cluster.marks(target));
    let cost =
        || ["writes_total", "reconciles_total{reconciler=\"labeler\",result=\"stale\""].map(|it| server.metric(it));
    becomes([names.join(",") + " active", names.join(",")], marks);
    becomes(true, || cluster.list("routes").iter().all(|route| route["metadata"]["finalizers"].is_array()));
    let coming = cost();
    // Held still, so that it meets all the deletions at once.
    server.process.signal("STOP");
    cluster.delete("routes");
    server.process.signal("CONT");
    becomes(0, || cluster.list("routes").len());
    assert_eq!(marks(), ["reserve", ""]);
    let going = [0, 1].map(|figure| cost()[figure] - coming[figure]);
    println!("writes and conflicts: {coming:?} as the Routes come, {going:?} as they go");
    // 102 objects change.
    assert!([coming, going].iter().all(|[writes, conflicts]| *writes <= 204.0 && *conflicts <= 50.0));
    assert!(server.process.log().contains("reconcile{reconciler=\"labeler\" object=\"Route shop/r00\"}: reconciled"));
}

#[test]
fn a_configuration_belongs_to_one_route() {
    let cluster = Cluster::start(&["reconcilers"]);
    let _server = cluster.serve(&["--reconcilers=health,labeler", "--rule=configuration-in-use=warn"]);
    let holder =
        |name| cluster.get(&format!("configurations/{name}"))["metadata"]["labels"]["serving.knative.dev/route"].take();
    let holders = || json!([holder("cart"), holder("till")]);
    cluster.create("configurations/cart", template());
    cluster.create("configurations/till", template());
    cluster.create("routes/first", following("cart"));
    becomes(json!(["first", null]), holders);

    let both = ["till", "cart"].map(|name| json!({"configurationName": name, "percent": 50}));
    cluster.create("routes/second", json!({"spec": {"traffic": both}}));
    becomes("True ConfigurationInUse", || cluster.state("routes/second", "RoutingValid"));
    let note = eventually("the Event", || cluster.warnings("ConfigurationInUse").pop());
    assert!(["\"first\"", "\"second\"", "\"cart\""].iter().all(|name| note.contains(name)), "{note}");
    becomes("second", || cluster.marks("configurations/till"));
    assert_eq!(holders(), json!(["first", null]));

    cluster.patch("routes/first", route_to("elsewhere"));
    cluster.set_status("routes/first", conditions(&["Ready True"]));
    becomes(json!(["second", "second"]), holders);
    becomes("True", || cluster.state("routes/second", "RoutingValid"));
}
