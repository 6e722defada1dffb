//! After any series of applies, a KnativeServing has the plugins and the class that creating the last one would give.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Cluster, tool};

const MAIN: &str = "knative-serving:knativeservings/main";
const ISTIO: &str = "istio.ingress.networking.knative.dev";
const KOURIER: &str = "kourier.ingress.networking.knative.dev";
const CONTOUR: &str = "contour.ingress.networking.knative.dev";

/// The plugins that are on, and the class in effect.
type Outcome = (Vec<String>, String);

/// Each spec, with what creating it gives. The first four get a default.
fn specs() -> [(Value, Outcome); 7] {
    let on = |plugin: &str| json!({"ingress": {plugin: {"enabled": true}}});
    let class = |class: &str| json!({"config": {"network": {"ingress-class": class}}});
    let gives = |plugins: &[&str], class: &str| (Vec::from_iter(plugins.iter().map(|it| (*it).into())), class.into());
    [
        (on("kourier"), gives(&["kourier"], KOURIER)),
        (on("contour"), gives(&["contour"], CONTOUR)),
        (class(KOURIER), gives(&["kourier"], KOURIER)),
        (class("kong"), gives(&[], "kong")),
        (json!({}), gives(&["istio"], ISTIO)),
        (on("istio"), gives(&["istio"], ISTIO)),
        (crate::harness::merged(on("kourier"), class(KOURIER)), gives(&["kourier"], KOURIER)),
    ]
}

fn outcome(cluster: &Cluster) -> Outcome {
    let spec = cluster.get(MAIN)["spec"].take();
    let plugins = match spec["ingress"].as_object() {
        Some(all) => all.iter().filter(|(_, it)| it["enabled"] == true).map(|(name, _)| name.clone()).collect(),
        None => vec!["istio".into()],
    };
    (plugins, spec["config"]["network"]["ingress-class"].as_str().unwrap_or(ISTIO).into())
}

/// Every spec after each that gets a default, and then a third at random. `apply` is told whether it is the first.
fn ends_as_a_create_would(cluster: &Cluster, apply: impl Fn(&str, bool)) {
    let (specs, mut dice) = (specs(), fastrand::Rng::with_seed(1));
    let pairs = (0..4).flat_map(|first| (0..specs.len()).map(move |second| [first, second]));
    for [first, second] in pairs.filter(|[first, second]| first != second) {
        let (series, is_unnoted) = ([first, second, dice.usize(..specs.len())], dice.bool());
        let mut runs_istio = false;
        for (step, (spec, afresh)) in series.iter().map(|at| &specs[*at]).enumerate() {
            let metadata = json!({"name": "main", "namespace": "knative-serving"});
            let object = json!({"apiVersion": "operator.knative.dev/v1beta1", "kind": "KnativeServing", "metadata": metadata, "spec": spec});
            apply(&object.to_string(), step == 0);
            if step == 0 && is_unnoted {
                // This is how 0.2.0 left the objects that it defaulted.
                cluster.patch(MAIN, json!({"metadata": {"annotations": {"kn-usher.io/defaulted": null}}}));
            }
            let plugins = if runs_istio && spec["ingress"].is_null() { vec!["istio".into()] } else { afresh.0.clone() };
            runs_istio = plugins == ["istio"];
            assert_eq!(
                outcome(cluster),
                (plugins, afresh.1.clone()),
                "step {step} of {series:?}, unnoted: {is_unnoted}"
            );
        }
        cluster.delete(MAIN);
    }
}

#[test]
fn with_kubectl() {
    let cluster = Cluster::start(&[]);
    let _server = cluster.serve(&["--reconcilers=none"]);
    for (first, later) in [("apply", "apply"), ("apply --server-side", "apply --server-side"), ("create", "replace")] {
        ends_as_a_create_would(&cluster, |manifest, is_first| {
            let verb = if is_first { first } else { later };
            let arguments = Vec::from_iter(verb.split(' ').chain(["--validate=false", "-f", "-"]));
            cluster.kubectl(&arguments, manifest).unwrap();
        });
    }
}

#[test]
fn with_helm() {
    let cluster = Cluster::start(&[]);
    let _server = cluster.serve(&["--reconcilers=none"]);
    let chart = cluster.plane.folder.path().join("serving");
    fs::create_dir_all(chart.join("templates")).unwrap();
    fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: serving, version: 1.0.0}").unwrap();
    ends_as_a_create_would(&cluster, |manifest, _| {
        fs::write(chart.join("templates/serving.yaml"), manifest).unwrap();
        let mut helm = tool("helm");
        helm.env_clear().env("HOME", cluster.plane.folder.path()).env("KUBECONFIG", cluster.admin_kubeconfig());
        let output = helm
            .args(["upgrade", "--install", "--history-max=2", "--disable-openapi-validation", "serving"])
            .arg(&chart)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    });
}
