//! `kn-usher explain` on a cluster, and `audit`'s rule `not-ready`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::objects::{conditions, deployment, template};
use crate::harness::{Cluster, merged, shared};
use crate::support::kn_usher;

const KINDS: &str = "ksvc,routes,configurations,revisions,domainmappings,deployments,replicasets,pods,events";

/// Creates the objects of a dump, and then writes their statuses, as their controllers would.
fn load(cluster: &Cluster, dump: &str) {
    let mut list: Value = serde_saphyr::from_str(dump).unwrap();
    for object in list["items"].as_array_mut().unwrap() {
        let [version, kind, namespace] = [&object["apiVersion"], &object["kind"], &object["metadata"]["namespace"]]
            .map(|text| text.as_str().unwrap_or_default().to_lowercase());
        if matches!((&*version, &*kind), ("v1", "service" | "configmap" | "resourcequota") | (_, "clusterdomainclaim"))
        {
            continue;
        }
        let (root, plural) = (if version == "v1" { "api" } else { "apis" }, if kind == "ingress" { "es" } else { "s" });
        let path = format!("/{root}/{version}/namespaces/{namespace}/{kind}{plural}");
        object["metadata"]["resourceVersion"] = Value::Null;
        cluster.request("POST", &path, object).unwrap();
        if let Some(status) = object.get("status") {
            let path = format!("{path}/{}/status", object["metadata"]["name"].as_str().unwrap());
            cluster.request("PATCH", &path, &json!({"status": status})).unwrap();
        }
    }
}

fn with_a_crashing_service() -> Cluster {
    let cluster = Cluster::empty();
    cluster.install_knative_crds();
    load(&cluster, include_str!("../support/crashing.yaml"));
    cluster
}

/// The exit code, the JSON, and standard error.
fn run(arguments: &[&str]) -> (i32, Value, String) {
    let output = kn_usher().args(arguments).arg("--format=json").output().unwrap();
    let answer = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code().unwrap(), answer, String::from_utf8(output.stderr).unwrap())
}

/// How many lists of these resources the API server has answered, leaving out its own, which span the cluster.
fn lists(cluster: &Cluster, resources: &[&str]) -> u64 {
    let metrics = cluster.kubectl(&["get", "--raw=/metrics"], "").unwrap();
    let is_counted = |line: &&str| {
        line.starts_with("apiserver_request_total{")
            && line.contains(r#"verb="LIST""#)
            && !line.contains(r#"scope="cluster""#)
            && resources.iter().any(|resource| line.contains(&format!(r#",resource="{resource}"#)))
    };
    metrics.lines().filter(is_counted).map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

#[test]
fn a_cluster_gives_the_answer_of_its_dump_and_a_role_in_one_namespace_is_enough() {
    let cluster = with_a_crashing_service();
    cluster.configure("config-autoscaler", json!({"max-scale": "7"}));
    let admin = cluster.admin_kubeconfig();
    let (code, live, _) = run(&["explain", "cart", "--kubeconfig", &admin]);
    assert!(code == 1 && live["summary"].as_str().unwrap().ends_with("DATABASE_URL is not set"), "{live}");
    assert!(live["settings"].to_string().contains("max-scale in config-autoscaler"), "{live}");

    let dump = cluster.plane.folder.path().join("dump.yaml");
    fs::write(&dump, cluster.kubectl(&["get", "-A", "-o=yaml", &format!("{KINDS},configmaps")], "").unwrap()).unwrap();
    assert_eq!(run(&["explain", "cart", "--from", dump.to_str().unwrap()]).1, live);

    let developer =
        cluster.account("developer", "role", "get,list", &KINDS.replace("ksvc", "services.serving.knative.dev"));
    let (code, limited, _) = run(&["explain", "cart", "--kubeconfig", &developer]);
    assert_eq!((code, &limited["causes"], &limited["hosts"]), (1, &live["causes"], &live["hosts"]));
    assert!(limited["unread"].to_string().contains("configmaps is forbidden"), "{limited}");

    let (code, _, error) = run(&["explain", "crat", "--kubeconfig", &developer]);
    assert!(code == 2 && error.contains(r#"The nearest name is "cart""#), "{error}");
    let (code, _, error) = run(&["explain", "cart", "-n", "default", "--kubeconfig", &developer]);
    assert!(code == 2 && error.contains("cannot read Service default/cart") && error.contains("forbidden"), "{error}");
}

#[test]
fn wait_ends_once_it_is_ready_or_a_cause_is_certain_and_doctor_sees_what_a_dump_does() {
    let cluster = with_a_crashing_service();
    let admin = cluster.admin_kubeconfig();
    // An hour's wait would outlast the test.
    let (code, answer, _) = run(&["explain", "http://cart.shop/x", "--wait=1h", "--kubeconfig", &admin]);
    assert!(code == 1 && answer["summary"].as_str().unwrap().ends_with("DATABASE_URL is not set"), "{answer}");

    cluster.create("ksvc/new", template());
    assert_eq!(run(&["explain", "new", "--wait=1s", "--kubeconfig", &admin]).1["causes"][0]["standing"], "stale");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| run(&["explain", "new", "--wait=1h", "--kubeconfig", &admin]));
        cluster.set_status("ksvc/new", merged(conditions(&["Ready True"]), json!({"observedGeneration": 1})));
        assert_eq!(waiting.join().unwrap().0, 0);
    });

    assert_eq!(run(&["doctor", "--kubeconfig", &admin]).1["causes"][0]["reason"], "NotInstalled");
    cluster.configure("config-network", json!({}));
    cluster.create("knative-serving:deployments/controller", merged(deployment(), json!({"spec": {"replicas": 0}})));
    let (code, live, _) = run(&["doctor", "--kubeconfig", &admin]);
    assert_eq!((code, &live["causes"][0]["reason"]), (1, &json!("ScaledToZero")), "{live}");
    let dump = cluster.plane.folder.path().join("dump.yaml");
    fs::write(&dump, cluster.kubectl(&["get", "-A", "-o=yaml", &format!("{KINDS},configmaps")], "").unwrap()).unwrap();
    assert_eq!(run(&["doctor", "--from", dump.to_str().unwrap()]).1["causes"], live["causes"]);

    let tenant = cluster.account("tenant", "role", "list", "services.serving.knative.dev");
    let (code, _, error) = run(&["doctor", "--kubeconfig", &tenant]);
    assert!(code == 2 && error.contains("nothing of Knative could be read"), "{error}");

    // One fault of the platform, for any number of Services.
    ["a", "b", "c"].iter().for_each(|name| drop(cluster.create(&format!("ksvc/{name}"), template())));
    let report = run(&["audit", "--rule=all=off", "--rule=not-ready=warn", "--grace=0s", "--kubeconfig", &admin]).1;
    assert_eq!(report.to_string().matches("is scaled to zero. That also holds for 2 more").count(), 1, "{report}");
}

#[test]
fn its_requests_do_not_grow_with_the_namespace_and_none_is_for_a_secret() {
    let cluster = with_a_crashing_service();
    cluster.patch("domainmappings/shop.example.org", json!({"spec": {"tls": {"secretName": "absent"}}}));
    let cost = || {
        let before = lists(&cluster, &[""]);
        for target in ["cart", "dm/shop.example.org"] {
            assert_eq!(run(&["explain", target, "--kubeconfig", &cluster.admin_kubeconfig()]).0, 1);
        }
        lists(&cluster, &[""]) - before
    };
    let (of_secrets, alone) = (lists(&cluster, &["secrets"]), cost());
    // More than a page.
    (0..510).for_each(|number| drop(cluster.create(&format!("ksvc/other-{number}"), template())));
    assert!((10..90).contains(&alone), "{alone}");
    assert_eq!((cost(), lists(&cluster, &["secrets"])), (alone, of_secrets));
}

#[test]
fn audit_names_the_cause_of_what_has_been_unready_for_long() {
    let cluster = with_a_crashing_service();
    cluster.create("ksvc/new", template());
    let audit = |kubeconfig: &str, flags: &[&str]| {
        let (code, report, notes) = run(&[&["audit", "--rule=all=off", "--kubeconfig", kubeconfig], flags].concat());
        let messages =
            report["findings"].as_array().unwrap().iter().map(|it| it["message"].as_str().unwrap().to_owned());
        (code, messages.collect::<Vec<_>>(), notes)
    };
    let (admin, warn) = (cluster.admin_kubeconfig(), ["--rule=not-ready=warn", "--grace=1h"]);
    let summary = run(&["explain", "cart", "--kubeconfig", &admin]).1["summary"].take();
    let expected = format!("{}. For more, run kn-usher explain service/cart -n shop", summary.as_str().unwrap());
    assert_eq!(audit(&admin, &warn), (0, vec![expected], String::new()));
    let (code, messages, _) = audit(&admin, &["--rule=not-ready=deny", "--grace=0s"]);
    assert!(code == 1 && messages[1].contains("has not reported on the Service \"new\""), "{messages:?}");

    let auditor = cluster.account("auditor", "clusterrole", "list", "configmaps,services.serving.knative.dev");
    let (code, messages, notes) = audit(&auditor, &warn);
    assert!(code == 0 && messages.len() == 1 && notes.contains("note: cannot list routes"), "{messages:?} {notes}");

    cluster.set_status("ksvc/cart", conditions(&["Ready True"]));
    let before = lists(&cluster, &["services", "revisions", "pods", "events"]);
    assert_eq!(audit(&admin, &warn).1, [""; 0]);
    assert_eq!(lists(&cluster, &["services", "revisions", "pods", "events"]), before);
}

#[test]
#[ignore = "needs KN_USHER_SHARED"]
fn every_recorded_dump_gives_the_same_causes_from_a_cluster() {
    let cluster = Cluster::empty();
    cluster.install_knative_crds();
    let cases = fs::read_dir(shared().unwrap().join("stuck")).unwrap().map(|entry| entry.unwrap().path());
    let cases = Vec::from_iter(cases.filter(|case| case.is_dir()));
    assert!(!cases.is_empty());
    for case in cases {
        let (name, dump) = (case.file_name().unwrap().to_str().unwrap(), cluster.plane.folder.path().join("dump.yaml"));
        let about: Value = serde_saphyr::from_str(&fs::read_to_string(case.join("about.yaml")).unwrap()).unwrap();
        let text = fs::read_to_string(case.join("cluster.yaml"))
            .unwrap()
            .replace("namespace: shop", &format!("namespace: {name}"));
        cluster.create(&format!("namespaces/{name}"), json!({}));
        load(&cluster, &text);
        fs::write(&dump, text).unwrap();
        let causes = |source: [&str; 2]| {
            let (code, mut answer, _) =
                run(&[["explain", about["target"].as_str().unwrap()], ["-n", name], source].concat());
            (code, answer["causes"].take())
        };
        assert_eq!(
            causes(["--kubeconfig", &cluster.admin_kubeconfig()]),
            causes(["--from", dump.to_str().unwrap()]),
            "{name}"
        );
    }
}
