//! What a replica takes to watch many ready Services, each with what Knative makes for it, in namespaces with policies.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::objects::{conditions, deployment, following, with_pods};
use crate::harness::{Cluster, merged, owned_by};
use crate::support::Server;

const WRITERS: usize = 4;
const SERVICES_IN_A_NAMESPACE: usize = 20;
/// Longer than the watcher waits for a kind that it is refused.
const QUIET: Duration = Duration::from_secs(20);

/// The kinds of which there are many.
const LISTS: [&str; 10] = [
    "apis/serving.knative.dev/v1/services",
    "apis/serving.knative.dev/v1/configurations",
    "apis/serving.knative.dev/v1/routes",
    "apis/serving.knative.dev/v1/revisions",
    "apis/networking.internal.knative.dev/v1alpha1/ingresses",
    "apis/apps/v1/deployments",
    "apis/networking.k8s.io/v1/networkpolicies",
    "api/v1/limitranges",
    "api/v1/resourcequotas",
    "api/v1/namespaces",
];

/// The namespace `default`, which the reviews of the other benchmark name, gets the last entry.
const POLICY: &str = r#"
[[namespaces]]
selector = "tier=legacy"
rules = { all = "warn" }

[[namespaces]]
names = ["team-*", "default"]
limits = { max-scale = 1000, domains = ["*.example.com"] }
"#;

pub fn measure(services: usize, then: Option<&str>) {
    let cluster = &Cluster::empty();
    cluster.install_knative_crds();
    cluster.configure("config-autoscaler", json!({"max-scale": "100"}));
    fill(cluster, services);
    cluster.deploy(&[]);
    let policy = cluster.plane.folder.path().join("kn-usher.toml");
    fs::write(&policy, POLICY).unwrap();

    println!(
        "{:>8}{:>11}{:>14}{:>7}{:>8}{:>7}{:>10}{:>23}",
        "Services", "listing s", "first sync s", "CPU s", "passes", "MiB", "peak MiB", "passes for a neighbour"
    );
    for round in 0..3 {
        let listing = time_to_list(cluster).as_secs_f64();
        let (start, server) = (Instant::now(), cluster.launch(&["--policy", policy.to_str().unwrap()]));
        let (passes, last_pass) = settle(&server, 0.0);
        let (sync, cpu) = ((last_pass - start).as_secs_f64(), cpu_seconds(&server));
        let [resident, peak] = ["VmRSS", "VmHWM"].map(|field| server.process.mebibytes(field));
        cluster.patch("team-0:limitranges/limits", limit_range(8 + round + 1));
        let again = settle(&server, passes).0 - passes;
        println!("{services:>8}{listing:>11.2}{sync:>14.2}{cpu:>7.2}{passes:>8}{resident:>7.1}{peak:>10.1}{again:>23}");
        server.stop();
    }
    if let Some(command) = then {
        let mut shell = Command::new("sh");
        shell.env("KN_USHER_KUBECONFIG", cluster.kubeconfig_of("kn-usher", "kn-usher")).env("KN_USHER_POLICY", policy);
        assert!(shell.args(["-c", command]).status().unwrap().success());
    }
}

/// The count of passes once it has passed `before` and stopped growing, and when it last grew.
fn settle(server: &Server, before: f64) -> (f64, Instant) {
    let (mut passes, mut last_pass) = (before, Instant::now());
    while passes == before || last_pass.elapsed() < QUIET {
        assert!(last_pass.elapsed() < 10 * QUIET, "the watcher made no pass");
        thread::sleep(Duration::from_millis(100));
        let so_far = server.metric("reconciles_total");
        if so_far > passes {
            (passes, last_pass) = (so_far, Instant::now());
        }
    }
    (passes, last_pass)
}

fn cpu_seconds(server: &Server) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", server.process.id())).unwrap();
    let ticks = stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

/// All kinds at once, in pages of the watcher's size, keeping nothing.
fn time_to_list(cluster: &Cluster) -> Duration {
    #[derive(Deserialize)]
    struct Page {
        metadata: Value,
    }
    let list = |path: &str| {
        let mut token = Some(String::new());
        while let Some(from) = token {
            let page: Page =
                serde_json::from_slice(&cluster.bytes_at(&format!("/{path}?limit=200&continue={from}"))).unwrap();
            token = page.metadata["continue"].as_str().filter(|it| !it.is_empty()).map(String::from);
        }
    };
    let start = Instant::now();
    thread::scope(|scope| LISTS.iter().for_each(|path| drop(scope.spawn(|| list(path)))));
    start.elapsed()
}

fn fill(cluster: &Cluster, services: usize) {
    let fill_namespace = |team: usize| {
        let namespace = format!("team-{team}");
        cluster.create(&format!("namespaces/{namespace}"), json!({"metadata": {"labels": {"tier": "standard"}}}));
        let indices = (team * SERVICES_IN_A_NAMESPACE..services).take(SERVICES_IN_A_NAMESPACE);
        indices.for_each(|index| add(cluster, &namespace, index));
        add_neighbours(cluster, &namespace);
    };
    let teams = services.div_ceil(SERVICES_IN_A_NAMESPACE);
    thread::scope(|scope| {
        (0..WRITERS)
            .for_each(|writer| drop(scope.spawn(move || (writer..teams).step_by(WRITERS).for_each(fill_namespace))));
    });
    add_neighbours(cluster, "default");
}

fn limit_range(most_cpus: usize) -> Value {
    let (limits, requests) = (json!({"cpu": "1", "memory": "1Gi"}), json!({"cpu": "25m", "memory": "64Mi"}));
    json!({"spec": {"limits": [{"type": "Container", "max": {"cpu": most_cpus}, "default": limits, "defaultRequest": requests}]}})
}

fn add_neighbours(cluster: &Cluster, namespace: &str) {
    let create = |target: &str, rest| drop(cluster.create(&format!("{namespace}:{target}"), rest));
    let from = |peer: Value| json!({"spec": {"podSelector": {}, "ingress": [{"from": [peer]}]}});
    let knatives = json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "knative-serving"}}});
    create("limitranges/limits", limit_range(8));
    create("resourcequotas/quota", json!({"spec": {"hard": {"requests.cpu": "500", "limits.memory": "2Ti"}}}));
    create("networkpolicies/deny-all", json!({"spec": {"podSelector": {}, "policyTypes": ["Ingress"]}}));
    create("networkpolicies/from-here", from(json!({"podSelector": {}})));
    create("networkpolicies/from-knative", from(knatives));
}

fn add(cluster: &Cluster, namespace: &str, index: usize) {
    let name = format!("service-{index}");
    let create = |plural: &str, suffix: &str, rest, status| {
        let target = format!("{namespace}:{plural}/{name}{suffix}");
        let object = cluster.create(&target, rest);
        cluster.set_status(&target, status);
        object
    };
    let ready = |others: &[&str], rest| merged(conditions(&[others, &["Ready True"]].concat()), rest);
    let first = format!("{name}-00001");
    let latest = json!({"latestCreatedRevisionName": first, "latestReadyRevisionName": first});
    let traffic = json!({"traffic": [{"revisionName": first, "latestRevision": true, "percent": 100}]});
    let (template, labels) = (typical_template(), json!({"app.kubernetes.io/name": name, "team": namespace}));
    let templated = json!({"metadata": {"labels": labels}, "spec": {"template": template}});
    let marks = json!({
        "annotations": {"serving.knative.dev/routes": name},
        "labels": {"serving.knative.dev/routingState": "active", "serving.knative.dev/configuration": name},
    });
    let status = ready(&["ConfigurationsReady True", "RoutesReady True"], merged(latest.clone(), traffic.clone()));
    let service = create("ksvc", "", templated.clone(), status);
    let configuration = create("configurations", "", owned_by(&service, templated), ready(&[], latest));
    let parts = ["AllTrafficAssigned True", "CertificateProvisioned True TLSNotEnabled", "IngressReady True"];
    let route = create("routes", "", owned_by(&service, following(&name)), ready(&parts, traffic));
    let status = ready(&["LoadBalancerReady True", "NetworkConfigured True"], json!({}));
    create("ingresses", "", owned_by(&route, ingress(namespace, &name)), status);
    let status = ready(&["Active True", "ContainerHealthy True", "ResourcesAvailable True"], json!({}));
    let revision = owned_by(&configuration, merged(template, json!({"metadata": marks})));
    let revision = create("revisions", "-00001", revision, status);
    create("deployments", "-00001-deployment", owned_by(&revision, deployment()), with_pods(1));
}

fn ingress(namespace: &str, name: &str) -> Value {
    let revision = format!("{name}-00001");
    let headers = json!({"Knative-Serving-Namespace": namespace, "Knative-Serving-Revision": revision});
    let split = json!({"serviceName": revision, "serviceNamespace": namespace, "servicePort": 80, "percent": 100, "appendHeaders": headers});
    let rule = |visibility: &str, suffixes: &[&str]| {
        let hosts = Vec::from_iter(suffixes.iter().map(|suffix| format!("{name}.{namespace}{suffix}")));
        json!({"hosts": hosts, "visibility": visibility, "http": {"paths": [{"splits": [split]}]}})
    };
    json!({
        "metadata": {"annotations": {"networking.knative.dev/ingress.class": "kourier.ingress.networking.knative.dev"}},
        "spec": {"rules": [rule("ClusterLocal", &["", ".svc", ".svc.cluster.local"]), rule("ExternalIP", &[".example.com"])]},
    })
}

/// An application with 20 variables and a sidecar: about 2.5 KB of JSON.
fn typical_template() -> Value {
    let plain =
        (0..16).map(|index| json!({"name": format!("APP_SETTING_{index}"), "value": "db.shop.example.com:5432"}));
    let secret = |index| json!({"name": format!("TOKEN_{index}"), "valueFrom": {"secretKeyRef": {"name": "tokens", "key": "a"}}});
    let container = |name: &str, rest| {
        let resources =
            json!({"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"cpu": "1", "memory": "512Mi"}});
        let security =
            json!({"allowPrivilegeEscalation": false, "runAsNonRoot": true, "capabilities": {"drop": ["ALL"]}});
        let image = format!("example.com/shop/{name}:2.2.0");
        merged(json!({"name": name, "image": image, "resources": resources, "securityContext": security}), rest)
    };
    let probe = json!({"httpGet": {"path": "/healthz", "port": 0}, "periodSeconds": 5, "failureThreshold": 3});
    let app = json!({
        "env": Value::from_iter(plain.chain((0..4).map(secret))), "ports": [{"containerPort": 8080, "protocol": "TCP"}],
        "readinessProbe": probe, "livenessProbe": probe,
    });
    json!({
        "metadata": {"annotations": {"autoscaling.knative.dev/min-scale": "1", "autoscaling.knative.dev/max-scale": "20"}},
        "spec": {"containerConcurrency": 80, "timeoutSeconds": 60, "containers": [container("app", app), container("agent", json!({}))]},
    })
}
