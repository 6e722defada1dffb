//! The registrations' `matchConditions`: no call where no guard could speak, and no verdict changed by that.

use serde_json::{Value, json};

use crate::harness::objects::{following, revision, template};
use crate::harness::{Cluster, merged, owned_by};
use crate::support::kn_usher;

fn marked(routes: &str, state: &str) -> Value {
    let metadata = json!({"annotations": {"serving.knative.dev/routes": routes}, "labels": {"serving.knative.dev/routingState": state}});
    merged(revision(), json!({"metadata": metadata}))
}

#[test]
fn a_service_and_its_children_cost_one_call() {
    // An expression that fails to evaluate would refuse the write.
    let cluster = Cluster::start(&["fail-closed"]);
    let server = cluster.serve(&["--reconcilers=none"]);
    let mut before = server.metric("verdicts_total");
    let mut calls = || -std::mem::replace(&mut before, server.metric("verdicts_total")) + before;
    let creator = json!({"metadata": {"annotations": {"serving.knative.dev/creator": "ada"}}});

    let service = cluster.create("ksvc/cart", merged(template(), creator.clone()));
    let configuration = cluster.create("configurations/cart", owned_by(&service, merged(template(), creator)));
    cluster.create("routes/cart", owned_by(&service, following("cart")));
    cluster.patch("routes/cart", json!({"metadata": {"finalizers": ["routes.serving.knative.dev"]}}));
    cluster.create("revisions/cart-1", owned_by(&configuration, marked("cart", "pending")));
    cluster.patch("revisions/cart-1", marked("canary,cart", "active"));
    cluster.create("configmaps/unrelated", json!({"metadata": {"name": null, "generateName": "a-"}}));
    assert_eq!(calls(), 1.0);

    let change = json!({"spec": {"template": {"spec": {"timeoutSeconds": 30}}}});
    cluster.patch("ksvc/cart", change.clone());
    cluster.patch("configurations/cart", change);
    cluster.create("revisions/cart-2", owned_by(&configuration, marked("cart", "pending")));
    cluster.patch("revisions/cart-1", json!({"metadata": {"annotations": null, "labels": null}}));
    assert_eq!(calls(), 1.0);
}

#[test]
fn a_revisions_marks_get_the_verdict_of_check() {
    let cluster = Cluster::start(&["fail-closed"]);
    let _server = cluster.serve(&["--reconcilers=none"]);
    let many = |count: usize| Vec::from_iter((0..count).map(|index| format!("r{index}"))).join(",");
    let long = ["a".repeat(63), "a".repeat(254), many(220), many(5000), format!("{},r7", many(5000))];
    let lists =
        ["a", "a,b", "a.b", "a,a", "a, b", "a,", "", "A", "-a", "a\n"].into_iter().chain(long.iter().map(|it| &**it));
    let states = ["reserve", "Active", ""].map(|state| ("a", state));
    let mut verdicts = Vec::new();
    for (routes, state) in lists.map(|list| (list, "active")).chain(states) {
        let identity = json!({"apiVersion": "serving.knative.dev/v1", "kind": "Revision", "metadata": {"name": "a"}});
        let manifest = merged(marked(routes, state), identity).to_string();
        let checked = assert_cmd::Command::from_std(kn_usher()).args(["check", "-"]).write_stdin(manifest).output();
        let admitted = cluster.dry_run("revisions/a", marked(routes, state));
        assert_eq!(
            admitted.is_ok(),
            checked.unwrap().status.success(),
            "{routes:.40} {state}: {:?}",
            admitted.as_ref().err()
        );
        verdicts.push(admitted.is_ok());
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}
