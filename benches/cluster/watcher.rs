//! The memory that a replica takes to watch many ready Services, each with its Configuration, Route, Revision and Deployment.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::objects::{conditions, deployment, following, with_pods};
use crate::harness::{Cluster, merged, owned_by};

/// Each fills a namespace of its own.
const WRITERS: usize = 4;
/// Without a pass for this long, the first sync is over.
const QUIET: Duration = Duration::from_secs(5);

pub fn measure(services: usize) {
    let cluster = &Cluster::empty();
    cluster.install_knative_crds();
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            scope.spawn(move || {
                let namespace = format!("team-{writer}");
                cluster.create(&format!("namespaces/{namespace}"), json!({}));
                (writer..services).step_by(WRITERS).for_each(|index| add(cluster, &namespace, index));
            });
        }
    });
    cluster.deploy(&[]);

    // No Route has an Ingress. The grace period keeps the watcher from writing that on each.
    let (start, server) = (Instant::now(), cluster.admit(cluster.launch(&["--grace=1h"])));
    let (mut passes, mut last_pass) = (0.0, Instant::now());
    while passes < services as f64 || last_pass.elapsed() < QUIET {
        assert!(last_pass.elapsed() < 30 * QUIET, "the watcher stopped after {passes} passes");
        thread::sleep(Duration::from_millis(500));
        let so_far = server.metric("reconciles_total");
        if so_far > passes {
            (passes, last_pass) = (so_far, Instant::now());
        }
    }
    let [resident, peak] = ["VmRSS", "VmHWM"].map(|field| server.process.mebibytes(field));
    let seconds = (last_pass - start).as_secs_f64();
    println!(
        "{services} Services: {passes} passes in {seconds:.0} s, then {resident:.1} MiB. {peak:.1} MiB at the peak"
    );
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
    create("routes", "", owned_by(&service, following(&name)), ready(&parts, traffic));
    let status = ready(&["Active True", "ContainerHealthy True", "ResourcesAvailable True"], json!({}));
    let revision = owned_by(&configuration, merged(template, json!({"metadata": marks})));
    let revision = create("revisions", "-00001", revision, status);
    create("deployments", "-00001-deployment", owned_by(&revision, deployment()), with_pods(1));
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
