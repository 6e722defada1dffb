//! Faults under steady traffic. The webhooks fail closed here, so that every failed admission shows.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::harness::objects::*;
use crate::harness::{Cluster, merged};
use crate::support::{Server, becomes, eventually, handshake, without_a_failure};

const SECRET: &str = "kn-usher:secrets/kn-usher-certs";
const REGISTRATION: &str = "validatingwebhookconfigurations/kn-usher";

fn admission(cluster: &Cluster) -> Result<(), String> {
    cluster.dry_run("ksvc/probe", template()).map(drop)
}

fn decode(base64: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(base64.as_str().unwrap_or_default()).unwrap()
}

fn published(cluster: &Cluster) -> Vec<u8> {
    decode(&cluster.get(REGISTRATION)["webhooks"][0]["clientConfig"]["caBundle"])
}

/// The certificate that a new connection gets, if the published CAs vouch for it.
fn served(cluster: &Cluster, replica: &Server) -> Result<Vec<u8>, String> {
    let stream =
        handshake(replica.port, "kn-usher.kn-usher.svc", &published(cluster)).map_err(|error| error.to_string())?;
    Ok(stream.conn.peer_certificates().unwrap()[0].to_vec())
}

/// Two replicas that start at once, on a cluster that has no Secret yet.
fn pair(cluster: &Cluster, arguments: &[&str]) -> [Server; 2] {
    let replicas = [(); 2].map(|()| cluster.launch(arguments)).map(|replica| cluster.admit(replica));
    cluster.await_guards();
    replicas
}

/// Expects every replica to move to one new certificate after `fault`, with nothing failing meanwhile.
fn changes_the_certificate(cluster: &Cluster, replicas: &[Server; 2], fault: impl FnOnce()) {
    let old = served(cluster, &replicas[0]).unwrap();
    // The API server's open connections would hide a certificate that it does not trust.
    let traffic =
        || replicas.iter().try_for_each(|replica| served(cluster, replica).map(drop)).and_then(|()| admission(cluster));
    without_a_failure(traffic, || {
        fault();
        eventually("a new certificate", || {
            let [first, second] = replicas.each_ref().map(|replica| served(cluster, replica));
            (first == second && first.is_ok_and(|new| new != old)).then_some(())
        });
    });
}

#[test]
fn two_replicas_agree_on_a_certificate_and_outlive_its_loss() {
    let cluster = Cluster::start(&["fail-closed"]);
    let registered = cluster.get(REGISTRATION)["webhooks"][0].take();
    let replicas = pair(&cluster, &[]);
    let logs = replicas.each_ref().map(|replica| replica.process.log()).concat();
    assert_eq!(logs.matches("issued a certificate").count(), 1);
    let but_for_the_bundle =
        merged(cluster.get(REGISTRATION)["webhooks"][0].take(), json!({"clientConfig": {"caBundle": null}}));
    assert_eq!(but_for_the_bundle, registered);

    changes_the_certificate(&cluster, &replicas, || cluster.delete(SECRET));
    changes_the_certificate(&cluster, &replicas, || {
        drop(cluster.patch(SECRET, json!({"stringData": {"tls.key": "junk"}})))
    });
}

#[test]
fn the_certificate_rotates_and_the_old_authority_leaves() {
    let cluster = Cluster::start(&["fail-closed"]);
    let replicas = pair(&cluster, &["--cert-lifetime=36s"]);
    let first = published(&cluster);
    changes_the_certificate(&cluster, &replicas, || ());
    let has_left = || !published(&cluster).windows(first.len()).any(|window| window == first);
    without_a_failure(|| admission(&cluster), || becomes(true, has_left));
}

#[test]
fn a_rolling_restart_loses_nothing() {
    let cluster = Cluster::start(&["fail-closed"]);
    let old = pair(&cluster, &[]);
    let restart = || {
        old.map(|mut replica| {
            let new = cluster.admit(cluster.launch(&[]));
            // As in a real cluster, the signal comes before the endpoint goes, and open connections stay.
            replica.process.signal("TERM");
            becomes(503, || replica.get("/readyz").0);
            cluster.endpoints.remove(replica.port);
            assert!(eventually("the drain", || replica.process.exit_status()).success());
            new
        })
    };
    let new = without_a_failure(|| admission(&cluster), restart);
    assert!(new.iter().map(|replica| replica.metric("verdicts_total")).sum::<f64>() > 0.0);
}

#[test]
fn the_api_server_may_be_away_at_any_time() {
    let mut cluster = Cluster::start(&[]);
    let running = cluster.serve(&["--warn-only"]);
    let late = without_a_failure(
        || running.answers(),
        || {
            cluster.plane.kill_api_server();
            let late = cluster.launch(&["--warn-only"]);
            becomes([true; 2], || [&running, &late].map(|replica| replica.metric("watch_errors_total") > 0.0));
            assert_eq!([running.get("/readyz").0, late.get("/readyz").0, late.get("/healthz").0], [200, 503, 200]);
            assert!(late.answers().unwrap_err().contains("has not read Knative's ConfigMaps yet"));
            cluster.plane.start_api_server();
            late.ready()
        },
    );
    drop(late);
    cluster.create("ksvc/public", merged(template(), retired_visibility()));
    becomes("True VisibilityPublic", || cluster.state("ksvc/public", "RoutingValid"));
}

#[test]
fn a_leader_killed_in_mid_pass_leaves_no_revision_with_traffic_in_reserve() {
    const ROUTES: usize = 200;
    let cluster = Cluster::start(&["reconcilers"]);
    cluster.configure("config-leader-election", quick_elections());
    let settle = |route: usize, revision: String| {
        let status = merged(conditions(&["Ready True"]), route_to(&revision)["spec"].take());
        cluster.set_status(&format!("routes/r{route}"), status);
    };
    // Each Route has just moved to the Revision that its neighbour left, so every pass both adds and removes.
    for route in 0..ROUTES {
        let stale = json!({"annotations": {"serving.knative.dev/routes": format!("r{route}")}, "labels": {"serving.knative.dev/routingState": "active"}});
        let next = format!("v{}", (route + 1) % ROUTES);
        cluster.create(&format!("revisions/v{route}"), merged(revision(), json!({"metadata": stale})));
        cluster.create(&format!("routes/r{route}"), route_to(&next));
        settle(route, next);
    }
    let leader = cluster.launch(&["--reconcilers=labeler"]);
    eventually("the first writes", || (leader.metric("writes_total") >= 10.0).then_some(()));
    leader.process.signal("KILL");
    let unfinished = || {
        (0..ROUTES)
            .filter(|route| {
                cluster.marks(&format!("revisions/v{}", (route + 1) % ROUTES)) != format!("r{route} active")
            })
            .count()
    };
    assert_ne!(unfinished(), 0);

    let _successor = cluster.launch(&["--reconcilers=labeler"]);
    becomes(0, unfinished);
    // The timestamp is written with every change of state, however brief.
    let has_turned =
        |revision: &Value| revision["metadata"]["annotations"]["serving.knative.dev/routingStateModified"].is_string();
    assert!(!cluster.list("revisions").iter().any(has_turned));
}
