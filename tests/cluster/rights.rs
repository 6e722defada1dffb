//! What someone with few rights is told: nothing that rests on what they could not read, and no name from elsewhere.

use serde_json::{Value, json};

use crate::audit::audit;
use crate::harness::objects::{conditions, following, mapping_to, retired_visibility, revision, template};
use crate::harness::{Cluster, merged, owned_by};
use crate::support::{eventually, kn_usher};

const READ: [&str; 11] = [
    "services.serving.knative.dev",
    "routes",
    "configurations",
    "revisions",
    "domainmappings",
    "ingresses.networking.internal.knative.dev",
    "clusterdomainclaims",
    "knativeservings",
    "configmaps",
    "services",
    "customresourcedefinitions",
];

fn explain(target: &str, kubeconfig: &str) -> Value {
    let output = kn_usher().args(["explain", target, "--format=json", "--kubeconfig", kubeconfig]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[test]
fn audit_and_explain_claim_nothing_of_a_kind_that_they_may_not_list() {
    let cluster = Cluster::empty();
    cluster.install_knative_crds();
    cluster.configure("config-domain", json!({"example.com": "", "svc.cluster.local": "selector: {tier: inner}"}));
    let inner = json!({"metadata": {"labels": {"tier": "inner"}}});
    cluster.create("ksvc/ledger", merged(merged(template(), retired_visibility()), inner));
    let configuration = cluster.create("configurations/batch", template());
    let of_batch = json!({"metadata": {"labels": {"serving.knative.dev/configuration": "batch"}}});
    cluster.create("revisions/batch-1", owned_by(&configuration, merged(revision(), of_batch)));
    cluster.create("routes/batch", following("batch"));
    let traffic = json!({"traffic": [{"revisionName": "batch-1", "latestRevision": true, "percent": 100}]});
    cluster.set_status("routes/batch", merged(conditions(&["Ready True"]), traffic));
    let share = |kubeconfig: &str| explain("configuration/batch", kubeconfig)["revisions"][0]["percent"].take();
    assert_eq!(share(&cluster.admin_kubeconfig()), 100);

    for unread in ["configurations", "configmaps", "routes"] {
        let rest = Vec::from_iter(READ.into_iter().filter(|resource| *resource != unread)).join(",");
        let reader = cluster.account(&format!("no-{unread}"), "clusterrole", "list", &rest);
        let (code, findings, notes) = audit(&reader, &[]);
        assert!(code == 2 && findings.is_empty(), "without {unread}: {findings:?}");
        assert!(notes.contains(&format!("cannot list {unread}")), "{notes}");
        if unread == "routes" {
            assert_eq!(share(&reader), Value::Null);
            continue;
        }
        for target in ["ksvc/ledger", "route/batch"] {
            let answer = explain(target, &reader);
            assert_eq!(answer["findings"], json!([]), "without {unread}");
            assert!(!answer.to_string().contains("there is no Configuration"), "{answer}");
        }
    }

    let admin = cluster.admin_kubeconfig();
    cluster.configure("config-features", json!({"kubernetes.podspec-nodeselector": "disabled"}));
    let pinned = json!({"spec": {"template": {"spec": {"nodeSelector": {"disk": "ssd"}}}}});
    cluster.create("ksvc/pinned", merged(template(), pinned));
    for flags in [&[][..], &["--knative-version=1.22", "--upgrade-to=1.23"]] {
        assert_eq!(audit(&admin, flags).1, ["warning update-refused Service pinned"]);
    }
}

#[test]
fn a_tenant_is_told_no_name_of_a_secret_or_from_another_namespace() {
    let cluster = Cluster::start(&["references"]);
    cluster.configure("config-domain", json!({"example.com": ""}));
    cluster.configure("config-network", json!({"domain-template": "{{.Name}}.{{.Domain}}"}));
    cluster.create("namespaces/takeover-bid", json!({}));
    cluster.create("takeover-bid:ksvc/ledger", template());
    cluster.create("clusterdomainclaims/bid.example", json!({"spec": {"namespace": "takeover-bid"}}));
    cluster.create("secrets/payments-token-7", json!({}));
    let _server = cluster.serve(&["--warn-only", "--grace=0s"]);

    let container = json!({"image": "example.com/app", "envFrom": [{"secretRef": {"name": "payments-token-1"}}]});
    let paying = json!({"spec": {"template": {"spec": {"containers": [container]}}}});
    for (target, object, rule) in [
        ("domainmappings/bid.example", mapping_to("serving.knative.dev/v1", "Service", "ledger"), "[domain-claim]"),
        ("ksvc/ledger", template(), "[host-taken]"),
        ("ksvc/till", paying, "[object-missing]"),
    ] {
        cluster.create(target, object);
        let at_admission = || cluster.kubectl(&["annotate", target, "a=b", "--dry-run=server"], "").unwrap();
        let in_the_condition = || cluster.message(target, "RoutingValid");
        for read in [&at_admission as &dyn Fn() -> String, &in_the_condition] {
            let said = eventually(rule, || Some(read()).filter(|said| said.contains(rule)));
            assert!(!said.contains("takeover-bid") && !said.contains("token-7"), "{said}");
        }
    }
    let events = json!(cluster.list("events")).to_string();
    assert!(events.contains("[domain-claim]") && !events.contains("takeover-bid") && !events.contains("token-7"));
}
