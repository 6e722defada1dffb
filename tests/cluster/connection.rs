//! The way to the API server: proxies, connections that die, and an API server that comes back changed.

use serde_json::json;

use crate::harness::objects::*;
use crate::harness::{Cluster, Relay, merged};
use crate::support::{Process, Server, becomes, eventually, kn_usher, sample, without_a_failure};

const MAPPING: &str = "domainmappings/shop.example";
const CLAIM: &str = "clusterdomainclaims/shop.example";

fn claim_for(namespace: &str) -> serde_json::Value {
    json!({"spec": {"namespace": namespace}})
}

/// Needs no API server.
fn denies(replica: &Server, domain: &str) -> bool {
    let (mut review, metadata) = (sample(json!({})), json!({"namespace": "shop", "name": domain}));
    let kind = json!({"group": "serving.knative.dev", "version": "v1beta1", "kind": "DomainMapping"});
    review["request"] = merged(merged(review["request"].take(), metadata.clone()), json!({"kind": kind}));
    review["request"]["object"] = merged(mapping_to("v1", "Service", "cart"), json!({"metadata": metadata}));
    let (_, answer) = replica.post("/validate", review.to_string()).unwrap();
    answer.contains("[domain-claim]") && answer.contains(r#""allowed":false"#)
}

fn denies_the_domain(replica: &Server) -> bool {
    denies(replica, "shop.example")
}

#[test]
fn caches_and_conditions_outlast_the_refusals_of_a_restarted_api_server() {
    let mut cluster = Cluster::start(&[]);
    cluster.create(CLAIM, claim_for("rival"));
    cluster.create(MAPPING, mapping_to("v1", "Service", "cart"));
    let replica = cluster.serve(&["--log-level=debug"]);
    becomes("False DomainClaim", || cluster.state(MAPPING, "RoutingValid"));
    let (stored, lists) =
        (cluster.get(MAPPING), || replica.process.log().matches("listed kind=\"ClusterDomainClaim\"").count());

    let still_denies = || if denies_the_domain(&replica) { Ok(()) } else { Err("the claim is forgotten".into()) };
    without_a_failure(still_denies, || {
        // A restart refuses only for a moment, and not every time. Without its binding, the account is sure to meet it.
        let binding = cluster.kubectl(&["get", "clusterrolebinding", "kn-usher", "-o", "json"], "").unwrap();
        cluster.kubectl(&["delete", "clusterrolebinding", "kn-usher"], "").unwrap();
        let before = lists();
        cluster.plane.kill_api_server();
        cluster.plane.start_api_server();
        becomes(true, || {
            replica.process.log().contains("clusterdomainclaims.networking.internal.knative.dev is forbidden")
        });
        cluster.kubectl(&["create", "-f", "-"], &binding).unwrap();
        becomes(true, || lists() > before);
        cluster.create("domainmappings/later.example", mapping_to("v1", "Service", "cart"));
        cluster.create("clusterdomainclaims/later.example", claim_for("rival"));
        becomes("False DomainClaim", || cluster.state("domainmappings/later.example", "RoutingValid"));
    });
    assert_eq!(cluster.get(MAPPING), stored);
}

#[test]
fn the_caches_follow_etcd_back_to_a_backup() {
    let mut cluster = Cluster::empty();
    cluster.install_knative_crds();
    cluster.create(CLAIM, claim_for("rival"));
    let backup = cluster.plane.back_up_etcd();
    // An administrator is never refused, which would bring on a new list by itself.
    let replica = Server::start(&["--kubeconfig", &cluster.admin_kubeconfig(), "--reconcilers=none"], &[]).ready();
    becomes(true, || denies_the_domain(&replica));
    // Far enough that the restored etcd does not catch up by its own writes.
    for turn in 0..300 {
        cluster.patch(CLAIM, json!({"metadata": {"labels": {"turn": turn.to_string()}}}));
    }
    // A fresh read can end a denial but never start one, so only a new denial shows that the cache has followed.
    cluster.patch(CLAIM, claim_for("shop"));
    cluster.create("clusterdomainclaims/later.example", claim_for("rival"));
    becomes([false, true], || ["shop.example", "later.example"].map(|domain| denies(&replica, domain)));

    cluster.plane.restore_etcd(&backup);
    assert_eq!(cluster.get(CLAIM)["spec"]["namespace"], "rival");
    becomes(true, || denies_the_domain(&replica));
}

#[test]
fn a_stalled_list_and_a_silent_watch_are_given_up() {
    let cluster = Cluster::empty();
    cluster.install_knative_crds();
    cluster.create(CLAIM, claim_for("rival"));
    let (relay, direct) = (Relay::to(&cluster.plane.url), cluster.admin_kubeconfig());
    let kubeconfig = cluster.rerouted(&direct, json!({"server": relay.url}));
    let start =
        |kubeconfig: &str| Server::start(&["--kubeconfig", kubeconfig, "--reconcilers=none", "--log-level=debug"], &[]);
    let [undisturbed, watching] = [&direct, &kubeconfig].map(|kubeconfig| start(kubeconfig).ready());
    becomes([true; 2], || [&undisturbed, &watching].map(denies_the_domain));

    relay.stall();
    let mut commands = ["audit", "clear-conditions"].map(|command| {
        let (dead, log) = (relay.dead_connections(), cluster.plane.folder.path().join(command));
        let process = Process::spawn(kn_usher().args([command, "--kubeconfig", &kubeconfig]), log);
        becomes(true, || relay.dead_connections() > dead);
        process
    });
    let (dead, listing) = (relay.dead_connections(), start(&kubeconfig));
    becomes(true, || relay.dead_connections() > dead + 10);
    relay.heal();
    cluster.delete(CLAIM);

    becomes(true, || watching.process.log().contains("a watch went silent"));
    becomes(false, || denies_the_domain(&watching));
    listing.ready();
    for command in &mut commands {
        assert_eq!(eventually("the command to give up", || command.exit_status()).code(), Some(2));
        assert!(command.log().contains("timed out"), "{}", command.log());
    }
    // Its first watches have ended by now, and were resumed without a list.
    cluster.create(CLAIM, claim_for("rival"));
    becomes(true, || denies_the_domain(&undisturbed));
    assert_eq!(undisturbed.process.log().matches("listed kind=\"ClusterDomainClaim\"").count(), 1);
}

#[test]
fn a_proxy_is_used_where_kubectl_uses_it() {
    let cluster = Cluster::empty();
    cluster.install_knative_crds();
    cluster.create("knative-serving:knativeservings/knative-serving", json!({}));
    let (proxy, admin) = (Relay::proxy_to(&cluster.plane.url), cluster.admin_kubeconfig());
    // Only the proxy knows this name.
    let remote =
        cluster.rerouted(&admin, json!({"server": "https://api.cluster.test:6443", "tls-server-name": "kubernetes"}));
    let with_url = cluster.rerouted(&admin, json!({"proxy-url": proxy.url}));
    let (bare, with_password) = (proxy.url.replace("http://", ""), proxy.url.replace("//", "//me:secret@"));
    let cases: [(&str, &[(&str, &str)], _); _] = [
        // First, as a server's last tunnels can open after its own case has ended.
        (&admin, &[("HTTPS_PROXY", &proxy.url)], None),
        (&remote, &[("HTTPS_PROXY", &proxy.url)], Some("CONNECT api.cluster.test:6443")),
        (&remote, &[("https_proxy", &bare), ("no_proxy", ",other.test,")], Some("CONNECT api.cluster.test:6443")),
        (&remote, &[("HTTPS_PROXY", &with_password)], Some("Basic bWU6c2VjcmV0")),
        (&with_url, &[("NO_PROXY", "127.0.0.1")], Some("CONNECT 127.0.0.1:")),
    ];
    for (kubeconfig, environment, tunnel) in cases {
        let went_the_right_way = || {
            let tunnels = proxy.tunnels().concat();
            assert!(tunnel.map_or(tunnels.is_empty(), |head| tunnels.contains(head)), "{environment:?}: {tunnels}");
        };
        let run = |arguments: &[&str]| {
            let output = kn_usher().args(arguments).env("KUBECONFIG", kubeconfig).envs(environment.to_vec()).output();
            let output = output.unwrap();
            String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
        };
        for (arguments, words) in
            [(&["audit"][..], "Checked "), (&["ensure", "--timeout=2s"], "KnativeServing knative-serving/")]
        {
            let said = run(arguments);
            assert!(said.contains(words), "{environment:?}: {said}");
            went_the_right_way();
        }
        Server::start(&["--kubeconfig", kubeconfig], environment).ready();
        went_the_right_way();
    }
}
