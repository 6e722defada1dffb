//! A denial that rests on another object, while the cache of that object lags or cannot be renewed.

use std::thread;

use serde_json::{Value, json};

use crate::harness::Cluster;
use crate::harness::objects::{mapping_to, revision, route_to};
use crate::support::{becomes, eventually};

fn claim_for(namespace: &str) -> Value {
    json!({"spec": {"namespace": namespace}})
}

fn map(cluster: &Cluster, domain: &str) -> Result<Value, String> {
    cluster.dry_run(&format!("domainmappings/{domain}"), mapping_to("v1", "Service", "cart"))
}

/// Changes the verbs that the deployed account has on Routes and claims.
fn allow_only(cluster: &Cluster, verbs: &[&str]) {
    let path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/kn-usher";
    let mut role = cluster.request("GET", path, &Value::Null).unwrap();
    for rule in role["rules"].as_array_mut().unwrap() {
        if rule["resources"].as_array().unwrap().iter().any(|it| it == "routes" || it == "clusterdomainclaims") {
            rule["verbs"] = json!(verbs);
        }
    }
    cluster.request("PUT", path, &role).unwrap();
}

#[test]
fn a_write_just_after_its_remedy_is_admitted() {
    let cluster = Cluster::start(&[]);
    // Without watches the caches lag by seconds, and not only now and then.
    allow_only(&cluster, &["list"]);
    let delete = |index: usize| {
        let path = format!("/apis/serving.knative.dev/v1/namespaces/shop/revisions/r{index}?dryRun=All");
        cluster.request("DELETE", &path, &Value::Null)
    };
    for index in 0..40 {
        cluster.create(&format!("clusterdomainclaims/d{index}.example"), claim_for("rival"));
        cluster.create(&format!("revisions/r{index}"), revision());
        cluster.create(&format!("routes/r{index}"), route_to(&format!("r{index}")));
    }
    let _server = cluster.serve(&["--reconcilers=none"]);
    assert!(eventually("a denial", || map(&cluster, "d0.example").err()).contains("[domain-claim]"));
    assert!(eventually("a denial", || delete(0).err()).contains("[revision-in-use]"));

    let remedy_and_write = |index: usize| {
        cluster.patch(&format!("clusterdomainclaims/d{index}.example"), claim_for("shop"));
        map(&cluster, &format!("d{index}.example")).unwrap();
        cluster.patch(&format!("routes/r{index}"), route_to("other"));
        delete(index).unwrap();
    };
    thread::scope(|scope| {
        (0..8).for_each(|client| drop(scope.spawn(move || (client..40).step_by(8).for_each(remedy_and_write))));
    });
}

#[test]
fn a_cache_that_cannot_be_renewed_denies_for_a_minute_only() {
    let mut cluster = Cluster::start(&[]);
    cluster.create("clusterdomainclaims/shop.example", claim_for("rival"));
    let server = cluster.serve(&["--reconcilers=none"]);
    eventually("a denial", || map(&cluster, "shop.example").err());

    allow_only(&cluster, &["get"]);
    // An open watch outlasts its right.
    cluster.plane.kill_api_server();
    cluster.plane.start_api_server();
    becomes(true, || server.process.log().contains("clusterdomainclaims.networking.internal.knative.dev is forbidden"));
    cluster.patch("clusterdomainclaims/shop.example", claim_for("shop"));
    // The cache lasts a minute, which is all the patience that one wait has.
    thread::sleep(std::time::Duration::from_secs(15));
    assert!(map(&cluster, "shop.example").unwrap_err().contains("[domain-claim]"));
    eventually("the denials to end", || map(&cluster, "shop.example").ok());

    cluster.patch("clusterdomainclaims/shop.example", claim_for("rival"));
    allow_only(&cluster, &["list", "watch"]);
    eventually("the denials to come back", || map(&cluster, "shop.example").err());
}
