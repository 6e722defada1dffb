//! The calls that a new Service causes, and the time that they add. One client writes in the controllers' place.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::objects::{following, revision, template};
use crate::harness::{Cluster, merged, owned_by};
use crate::support::becomes;

/// Each has a namespace of that name, so that they can take turns.
const REGISTRATIONS: [&str; 3] = ["none", "as-shipped", "no-match-conditions"];

pub fn measure(creates: usize) {
    let cluster = Cluster::start(&["fail-closed"]);
    let server = cluster.serve(&["--reconcilers=none"]);
    register(&cluster, server.port);
    let calls_of = |work: &mut dyn FnMut()| {
        let before = server.metric("verdicts_total");
        work();
        server.metric("verdicts_total") - before
    };
    // A registration takes a moment to come into effect.
    becomes(1.0, || calls_of(&mut || drop(cluster.dry_run("no-match-conditions:revisions/a", revision()))));

    let mut samples = REGISTRATIONS.map(|_| Vec::new());
    for index in 0..creates {
        for (namespace, samples) in REGISTRATIONS.iter().zip(&mut samples) {
            samples.push(create_with_children(&cluster, namespace, &format!("service-{index}")));
        }
    }
    println!("{:<22}{:>6}{:>16}{:>19}", "registration", "calls", "create p50 ms", "7 writes p50 ms");
    for (namespace, samples) in REGISTRATIONS.iter().zip(samples) {
        let calls = calls_of(&mut || _ = create_with_children(&cluster, namespace, "counted"));
        let [create, all] = [0, 1].map(|figure| {
            let mut times = Vec::from_iter(samples.iter().map(|sample| sample[figure]));
            times.select_nth_unstable(creates / 2).1.as_secs_f64() * 1e3
        });
        println!("{namespace:<22}{calls:>6}{create:>16.2}{all:>19.2}");
    }
}

/// Copies of the deployed registrations, which call the server with no proxy between.
fn register(cluster: &Cluster, port: u16) {
    for namespace in REGISTRATIONS {
        cluster.create(&format!("namespaces/{namespace}"), json!({"metadata": {"labels": {"kn-usher.io/ignore": ""}}}));
    }
    for plural in ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"] {
        let mut webhook = cluster.get(&format!("{plural}/kn-usher"))["webhooks"][0].take();
        webhook["clientConfig"]["service"]["port"] = port.into();
        for namespace in &REGISTRATIONS[1..] {
            webhook["namespaceSelector"] = json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
            if *namespace == "no-match-conditions" {
                webhook["matchConditions"].take();
            }
            cluster.create(&format!("{plural}/{namespace}"), json!({"webhooks": [webhook]}));
        }
    }
}

/// The time of the Service's own create, and of all seven writes.
fn create_with_children(cluster: &Cluster, namespace: &str, name: &str) -> [Duration; 2] {
    let [service, configuration, route, first] =
        ["ksvc", "configurations", "routes", "revisions"].map(|plural| format!("{namespace}:{plural}/{name}"));
    let routes = json!({"metadata": {"annotations": {"serving.knative.dev/routes": name}}});
    let state = |state| json!({"metadata": {"labels": {"serving.knative.dev/routingState": state}}});
    let start = Instant::now();
    let service = cluster.create(&service, template());
    let create = start.elapsed();
    let owner = cluster.create(&configuration, owned_by(&service, template()));
    cluster.create(&route, owned_by(&service, following(name)));
    cluster.patch(&route, json!({"metadata": {"finalizers": ["routes.serving.knative.dev"]}}));
    cluster.create(&first, owned_by(&owner, merged(revision(), state("pending"))));
    cluster.patch(&configuration, routes.clone());
    cluster.patch(&first, merged(routes, state("active")));
    [create, start.elapsed()]
}
