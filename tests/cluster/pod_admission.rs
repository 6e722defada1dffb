//! Holds the guards on LimitRanges, quotas and Pod Security to the API server's own admission, on generated Pods.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Cluster, merged};
use crate::support::{eventually, kn_usher};

const NAMESPACES: usize = 60;
const PODS_IN_EACH: usize = 10;

/// A map with each of those members, or without it. A member takes one of its values.
fn some_of(random: &mut Rng, percent: u8, members: &[(&str, Value)]) -> Value {
    let chosen = members.iter().filter_map(|(key, values)| {
        let value = random.choice(values.as_array().unwrap()).unwrap().clone();
        (random.u8(..100) < percent).then(|| ((*key).to_owned(), value))
    });
    Value::Object(chosen.collect())
}

fn amounts(random: &mut Rng, percent: u8, cpu: Value, memory: Value) -> Value {
    some_of(random, percent, &[("cpu", cpu), ("memory", memory)])
}

/// The namespace, and what bounds its Pods.
fn surroundings(random: &mut Rng, name: &str) -> Vec<Value> {
    let level = some_of(random, 35, &[("pod-security.kubernetes.io/enforce", json!(["baseline", "restricted"]))]);
    let pinned = some_of(random, 20, &[("pod-security.kubernetes.io/enforce-version", json!(["v1.18", "v1.22"]))]);
    let object = |kind: &str, spec| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", "namespace": name}, "spec": spec});
    let mut limit = |kind: &str| {
        let mut limit = json!({
            "type": kind,
            "min": amounts(random, 15, json!(["20m", "100m"]), json!(["64Mi"])),
            "max": amounts(random, 15, json!(["1", "3"]), json!(["2Gi"])),
            "maxLimitRequestRatio": amounts(random, 10, json!(["2", "7.5"]), json!(["4"])),
        });
        if kind == "Container" {
            limit["default"] = amounts(random, 50, json!(["400m", "800m"]), json!(["512Mi"]));
            limit["defaultRequest"] = amounts(random, 25, json!(["200m"]), json!(["128Mi"]));
        }
        limit
    };
    let range = object("LimitRange", json!({"limits": [limit("Container"), limit("Pod")]}));
    let hard = [
        ("cpu", json!(["1", "9"])),
        ("limits.cpu", json!(["2", "9"])),
        ("requests.memory", json!(["1Gi", "9Gi"])),
        ("limits.memory", json!(["9Gi"])),
        ("requests.ephemeral-storage", json!(["1Gi"])),
    ];
    let quota = object("ResourceQuota", json!({"hard": some_of(random, 20, &hard)}));
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": merged(level, pinned)}});
    vec![namespace, range, quota]
}

fn restricted() -> Value {
    json!({"allowPrivilegeEscalation": false, "runAsNonRoot": true, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}})
}

fn container(random: &mut Rng, name: &str) -> Value {
    let lapses = [
        ("allowPrivilegeEscalation", json!([true, null])),
        ("runAsNonRoot", json!([false, null])),
        ("runAsUser", json!([0, 1000])),
        ("capabilities", json!([null, {"add": ["NET_BIND_SERVICE"]}, {"add": ["CHOWN"]}, {"add": ["NET_ADMIN"]}])),
        ("seccompProfile", json!([null, {"type": "Unconfined"}])),
    ];
    let requests = amounts(random, 60, json!(["50m", "500m"]), json!(["32Mi", "600Mi"]));
    let limits = amounts(random, 60, json!(["500m", "2"]), json!(["600Mi", "1Gi"]));
    let security = merged(restricted(), some_of(random, 10, &lapses));
    json!({"name": name, "image": "example.com/app", "resources": {"requests": requests, "limits": limits}, "securityContext": security})
}

/// A Service, and the Pod that Knative makes of it.
fn workload(random: &mut Rng, namespace: &str, name: &str) -> (Value, Value) {
    let shared = [("runAsNonRoot", json!([true])), ("seccompProfile", json!([{"type": "RuntimeDefault"}]))];
    let spec = json!({
        "containers": [container(random, "app")],
        "initContainers": Vec::from_iter((random.u8(..4) == 0).then(|| container(random, "init"))),
        "securityContext": some_of(random, 30, &shared),
    });
    let requests = merged(json!({"cpu": "25m"}), amounts(random, 60, json!(["100m"]), json!(["100Mi"])));
    let limits = amounts(random, 60, json!(["150m", "700m"]), json!(["200Mi"]));
    let sized = [("request", &requests), ("limit", &limits)].into_iter().flat_map(|(bound, amounts)| {
        let key = move |resource| format!("queue.sidecar.serving.knative.dev/{resource}-resource-{bound}");
        amounts.as_object().unwrap().iter().map(move |(resource, amount)| (key(resource), amount.clone()))
    });
    let (metadata, template) = (
        json!({"name": name, "namespace": namespace}),
        json!({"metadata": {"annotations": Value::Object(sized.collect())}, "spec": spec}),
    );
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    let sidecar = json!({"name": "queue-proxy", "image": "example.com/queue", "resources": {"requests": requests, "limits": limits}, "securityContext": restricted()});
    pod["spec"]["containers"].as_array_mut().unwrap().push(sidecar);
    (
        json!({"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": metadata, "spec": {"template": template}}),
        pod,
    )
}

/// No controller runs, so this gives the quota its status and the namespace its ServiceAccount.
fn store(cluster: &Cluster, objects: &[Value]) {
    let [namespace, range, quota] = objects else { unreachable!() };
    let path = format!("/api/v1/namespaces/{}", namespace["metadata"]["name"].as_str().unwrap());
    cluster.request("POST", "/api/v1/namespaces", namespace).unwrap();
    cluster.request("POST", &format!("{path}/serviceaccounts"), &json!({"metadata": {"name": "default"}})).unwrap();
    cluster.request("POST", &format!("{path}/limitranges"), range).unwrap();
    let hard = &cluster.request("POST", &format!("{path}/resourcequotas"), quota).unwrap()["spec"]["hard"];
    let used =
        Value::Object(hard.as_object().into_iter().flatten().map(|(key, _)| (key.clone(), "0".into())).collect());
    cluster
        .request("PATCH", &format!("{path}/resourcequotas/a/status"), &json!({"status": {"hard": hard, "used": used}}))
        .unwrap();
}

#[test]
fn check_refuses_the_pods_that_the_api_server_does() {
    let (cluster, mut random) = (Cluster::empty(), Rng::with_seed(1));
    let features = json!({"kubernetes.podspec-init-containers": "enabled", "kubernetes.podspec-securitycontext": "enabled", "kubernetes.containerspec-addcapabilities": "enabled"});
    let mut manifests = vec![
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "config-features", "namespace": "knative-serving"}, "data": features}),
    ];
    let mut pods = Vec::new();
    for namespace in (0..NAMESPACES).map(|number| format!("n{number}")) {
        let objects = surroundings(&mut random, &namespace);
        store(&cluster, &objects);
        let workloads =
            (0..PODS_IN_EACH).map(|number| workload(&mut random, &namespace, &format!("{namespace}-{number}")));
        let (services, own): (Vec<_>, Vec<_>) = workloads.unzip();
        manifests.extend(objects.into_iter().chain(services));
        pods.extend(own);
    }
    let input = json!({"apiVersion": "v1", "kind": "List", "items": manifests}).to_string();
    let output =
        assert_cmd::Command::from_std(kn_usher()).args(["check", "--format=json", "-"]).write_stdin(input).output();
    let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let refusals =
        report["findings"].as_array().unwrap().iter().filter(|it| it["rule"].as_str().unwrap().starts_with("pod-"));
    let foreseen = BTreeSet::from_iter(refusals.map(|it| it["object"]["name"].as_str().unwrap()));
    assert!((pods.len() / 4..pods.len() * 3 / 4).contains(&foreseen.len()), "{} is too one-sided", foreseen.len());

    let difference = |pod: &Value| {
        let [namespace, name] = ["namespace", "name"].map(|key| pod["metadata"][key].as_str().unwrap());
        let refusal = cluster.request("POST", &format!("/api/v1/namespaces/{namespace}/pods?dryRun=All"), pod).err();
        (refusal.is_some() != foreseen.contains(name)).then(|| format!("{refusal:?} for {pod}"))
    };
    // Admission reads from caches. They are full once the last namespace's objects have come into effect.
    eventually("the caches", || {
        pods.iter().rev().take(PODS_IN_EACH).all(|pod| difference(pod).is_none()).then_some(())
    });
    assert_eq!(Vec::from_iter(pods.iter().filter_map(difference)), [""; 0]);
}
