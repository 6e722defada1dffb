//! `kn-usher clear-conditions`, under the deployed account.

use serde_json::{Value, json};

use crate::harness::objects::*;
use crate::harness::{Cluster, Relay, merged};
use crate::support::{Process, eventually, kn_usher};

/// The exit code, and all that it printed.
fn clear(kubeconfig: &str, flags: &[&str]) -> (i32, String) {
    let output = kn_usher().args(["clear-conditions", "--kubeconfig", kubeconfig]).args(flags).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

#[test]
fn removes_our_conditions_and_nothing_else() {
    let cluster = Cluster::empty();
    cluster.deploy(&[]);
    let account = cluster.kubeconfig_of("kn-usher", "kn-usher");
    assert_eq!(clear(&account, &[]), (0, "Removed kn-usher's conditions from 0 objects\n".into()));

    cluster.install_knative_crds();
    let objects: [(_, _, &[_]); _] = [
        ("knativeservings/main", json!({}), &["IngressConfigured True", "WorkloadsHealthy False Down"]),
        ("ksvc/cart", template(), &["RoutingValid False VisibilityPublic"]),
        ("routes/web", route_to("cart-1"), &["RoutingValid True"]),
        ("domainmappings/a.example", mapping_to("v1", "Service", "cart"), &["RoutingValid False DomainClaim"]),
        ("revisions/cart-1", revision(), &["DeploymentHealthy Unknown NoAvailablePod"]),
        ("revisions/sound", revision(), &[]),
    ];
    let theirs = ["Ready False Why", "Active True"];
    for (target, rest, ours) in &objects {
        cluster.create(target, rest.clone());
        cluster.set_status(target, conditions(&[&theirs[..1], ours, &theirs[1..]].concat()));
    }
    let stored = || objects.each_ref().map(|(target, ..)| cluster.get(target));
    let before = stored();
    let (code, said) = clear(&account, &["--dry-run"]);
    let line = "Would remove IngressConfigured and WorkloadsHealthy from KnativeServing \"shop/main\"\n";
    assert!(code == 0 && said.contains(line) && said.ends_with("from 5 objects\n"), "{said}");
    assert_eq!(stored(), before);

    assert_eq!(clear(&account, &[]), (0, said.replace("Would remove", "Removed")));
    assert_eq!(stored()[5], before[5]);
    for (mut expected, found) in before.into_iter().zip(stored()) {
        expected["status"]["conditions"] = conditions(&theirs)["conditions"].take();
        let bookkeeping = json!({"metadata": {"resourceVersion": null, "managedFields": null}});
        assert_eq!(merged(found, bookkeeping.clone()), merged(expected, bookkeeping));
    }

    cluster.kubectl(&["create", "serviceaccount", "nobody"], "").unwrap();
    let (code, said) = clear(&cluster.kubeconfig_of("shop", "nobody"), &[]);
    assert!(code == 2 && said.matches("error: cannot list").count() == 6, "{said}");
}

#[test]
fn a_condition_that_is_written_between_the_list_and_the_patch_stays() {
    const REVISIONS: usize = 20;
    let cluster = Cluster::start(&[]);
    let set = |ordinal: usize, all: &[&str]| cluster.set_status(&format!("revisions/v{ordinal:02}"), conditions(all));
    for ordinal in 1..=REVISIONS {
        cluster.create(&format!("revisions/v{ordinal:02}"), revision());
        set(ordinal, &["DeploymentHealthy False Down"]);
    }
    // Every request of the command waits for us, so that we can act after its list and before its last patch.
    let relay = Relay::to(&cluster.plane.url);
    let kubeconfig = cluster.rerouted(&cluster.kubeconfig_of("kn-usher", "kn-usher"), json!({"server": relay.url}));
    relay.allow_only(0);
    let mut command = kn_usher();
    command.args(["clear-conditions", "--kubeconfig", &kubeconfig]);
    let mut clearing = Process::spawn(&mut command, cluster.plane.folder.path().join("clear.log"));
    eventually("the first patch", || {
        relay.allow_only(1);
        clearing.log().contains("shop/v01").then_some(())
    });
    assert_eq!(cluster.state(&format!("revisions/v{REVISIONS}"), "DeploymentHealthy"), "False Down");
    set(REVISIONS, &["DeploymentHealthy False Down", "Ready True"]);
    cluster.delete(&format!("revisions/v{}", REVISIONS - 1));
    relay.allow_only(usize::MAX);

    assert!(eventually("the end", || clearing.exit_status()).success());
    let left = cluster.list("revisions").into_iter().map(|mut revision| revision["status"]["conditions"].take());
    let left: Vec<Value> = left.filter(|conditions| !conditions.is_null()).collect();
    assert_eq!(left, [conditions(&["Ready True"])["conditions"].take()]);
}
