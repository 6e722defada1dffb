//! What the chart renders, with no cluster.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{chart, helm, run};
use crate::harness::tool;
use crate::support::checkout;

/// Each kustomize component, and the value that stands for it.
const COMPONENTS: [(&str, &str); 6] = [
    ("cert-manager", "certManager.enabled=true"),
    ("conversion", "conversion.enabled=true"),
    ("fail-closed", "failurePolicy=Fail"),
    ("monitoring", "monitoring.enabled=true"),
    ("reconcilers", "reconcilers.enabled=true"),
    ("references", "references.enabled=true"),
];

/// By kind, namespace and name.
type Objects = BTreeMap<String, Value>;

/// Leaves out what means nothing to a cluster: Helm's labels, and the order of variables.
fn objects(yaml: &str) -> Objects {
    let tidy = |mut object: Value| {
        let helms = ["app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "app.kubernetes.io/version"];
        let labels = object["metadata"]["labels"].as_object_mut().unwrap();
        labels.retain(|key, _| key != "helm.sh/chart" && !helms.contains(&key.as_str()));
        if let Some(Value::Array(variables)) = object.pointer_mut("/spec/template/spec/containers/0/env") {
            variables.sort_by_key(|variable| variable["name"].to_string());
        }
        let parts = ["/kind", "/metadata/namespace", "/metadata/name"];
        (Vec::from_iter(parts.iter().filter_map(|part| object.pointer(part)?.as_str())).join("/"), object)
    };
    serde_saphyr::from_multiple::<Value>(yaml).unwrap().into_iter().map(tidy).collect()
}

fn template(arguments: &[&str]) -> Result<Objects, String> {
    let folder = TempDir::new().unwrap();
    run(helm(folder.path()).args(["template", "guards", &chart(), "--kube-version=1.30.0"]).args(arguments))
        .map(|yaml| objects(&yaml))
}

fn with_values(yaml: &str) -> Result<Objects, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, yaml).unwrap();
    template(&["--namespace=ops", "--values", file.path().to_str().unwrap()])
}

fn kustomize(components: &[&str]) -> Objects {
    let folder = TempDir::new().unwrap();
    // kustomize takes no absolute path.
    std::os::unix::fs::symlink(checkout().join("deploy"), folder.path().join("deploy")).unwrap();
    let components = Vec::from_iter(components.iter().map(|component| format!("deploy/{component}")));
    let kustomization = json!({"resources": ["deploy"], "components": components});
    fs::write(folder.path().join("kustomization.yaml"), kustomization.to_string()).unwrap();
    objects(&run(tool("kustomize").arg("build").arg(folder.path())).unwrap())
}

#[test]
fn the_chart_renders_what_kustomize_does_for_every_pair_of_components() {
    let folders = fs::read_dir(checkout().join("deploy")).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(folders.filter(|folder| folder.join("kustomization.yaml").exists()).count(), COMPONENTS.len());

    let all = 0..1u32 << COMPONENTS.len();
    for set in all.filter(|set| set.count_ones() <= 2 || set.count_ones() as usize == COMPONENTS.len()) {
        let chosen = COMPONENTS.into_iter().enumerate().filter(|(index, _)| set >> index & 1 == 1);
        let (mut components, values): (Vec<_>, Vec<_>) = chosen.map(|(_, component)| component).unzip();
        let charts = template(&["--namespace=kn-usher", "--no-hooks", "--set", &values.join(",")]).unwrap();
        for _ in 0..components.len().clamp(1, 2) {
            let mut expected = kustomize(&components);
            expected.remove("Namespace/kn-usher").unwrap();
            let case = format!("with {components:?}");
            assert_eq!(Vec::from_iter(charts.keys()), Vec::from_iter(expected.keys()), "{case}");
            for (name, object) in &expected {
                let difference = json_patch::diff(&charts[name], object);
                assert!(difference.is_empty(), "the chart's {name} lacks {difference} {case}");
            }
            components.reverse();
        }
    }
}

#[test]
fn the_chart_has_the_crates_version() {
    let read = |file: &str| fs::read_to_string(checkout().join("deploy").join(file)).unwrap();
    let chart: Value = serde_saphyr::from_str(&read("chart/Chart.yaml")).unwrap();
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
}

#[test]
fn nothing_is_left_in_the_default_namespaces() {
    let everything = COMPONENTS.map(|(_, value)| value).join(",");
    // The first reads as a number, and the second is Knative's by default.
    for ours in ["2024", "knative-serving"] {
        let objects =
            template(&["--namespace", ours, "--set", &everything, "--set=knative.namespace=serving"]).unwrap();
        for (name, object) in &objects {
            let is_knatives = name.starts_with("Role") && name.ends_with("kn-usher-reconcilers");
            let (home, text) = (&object["metadata"]["namespace"], object.to_string());
            assert!(home.is_null() || home == if is_knatives { "serving" } else { ours }, "{name}");
            let elsewhere =
                text.matches(r#""namespace":"#).count() - text.matches(&format!(r#""namespace":"{ours}""#)).count();
            assert_eq!(elsewhere, usize::from(is_knatives), "{text}");
        }
        let names = &objects[&format!("Certificate/{ours}/kn-usher")]["spec"]["dnsNames"];
        assert_eq!(*names, json!([format!("kn-usher.{ours}.svc")]));
        let annotations = &objects["ValidatingWebhookConfiguration/kn-usher"]["metadata"]["annotations"];
        assert_eq!(annotations["cert-manager.io/inject-ca-from"], format!("{ours}/kn-usher"));
        let conditions = &objects["ValidatingWebhookConfiguration/kn-usher"]["webhooks"][0]["matchConditions"];
        assert!(conditions.to_string().contains("request.namespace == 'serving'"), "{conditions}");
    }
}

#[test]
fn aks_and_argo_cd_are_kept_out() {
    let objects = template(&["--set=certManager.enabled=true"]).unwrap();
    for kind in ["Mutating", "Validating"] {
        let annotations = &objects[&format!("{kind}WebhookConfiguration/kn-usher")]["metadata"]["annotations"];
        assert_eq!(annotations["admissions.enforcer/disabled"], "true");
    }
    // Argo CD runs a hook only if it is spelt post-delete.
    let hooks = objects.values().filter_map(|object| object["metadata"]["annotations"]["helm.sh/hook"].as_str());
    assert_eq!(Vec::from_iter(hooks), ["Post-Delete"; 6]);
}

#[test]
fn values_reach_the_server_and_the_uninstall_hook() {
    let digest = format!("sha256:{}", "0".repeat(64));
    let objects = with_values(&format!(
        "
image: {{repository: 'registry.example.com:5000/kn-usher', digest: '{digest}'}}
imagePullSecrets: [{{name: registry}}]
replicas: 3
resources: {{limits: {{memory: 1Gi}}}}
nodeSelector: {{pool: system}}
tolerations: [{{key: system, operator: Exists}}]
priorityClassName: high
podLabels: {{team: platform}}
rules:
  host-too-long: off
  visibility-public: warn
warnOnly: true
knative: {{version: '1.20'}}
defaultIngressClass: kourier.ingress.networking.knative.dev
reconcilers: {{enabled: true, takeOver: true}}
extraEnv: [{{name: KN_USHER_LOG_LEVEL, value: debug}}]"
    ))
    .unwrap();
    let deployment = &objects["Deployment/ops/kn-usher"]["spec"];
    assert_eq!(deployment["replicas"], 3);
    for template in [&deployment["template"], &objects["Job/ops/kn-usher-uninstall"]["spec"]["template"]] {
        let (pod, container) = (&template["spec"], &template["spec"]["containers"][0]);
        assert_eq!(container["image"], format!("registry.example.com:5000/kn-usher@{digest}"));
        assert_eq!(
            [&pod["imagePullSecrets"][0]["name"], &pod["nodeSelector"]["pool"], &pod["tolerations"][0]["key"]],
            ["registry", "system", "system"]
        );
        assert_eq!(
            [
                &pod["priorityClassName"],
                &template["metadata"]["labels"]["team"],
                &container["resources"]["limits"]["memory"]
            ],
            ["high", "platform", "1Gi"]
        );
    }
    assert_eq!(
        super::variables(&deployment["template"]),
        [
            ("INGRESS_CLASS", "kourier.ingress.networking.knative.dev"),
            ("KN_USHER_KNATIVE_VERSION", "1.20"),
            ("KN_USHER_LOG_FORMAT", "json"),
            ("KN_USHER_LOG_LEVEL", "debug"),
            ("KN_USHER_RECONCILERS", "health,labeler,domain-mapping"),
            ("KN_USHER_RULES", "host-too-long=off,visibility-public=warn"),
            ("KN_USHER_TAKE_OVER", "true"),
            ("KN_USHER_WARN_ONLY", "true"),
        ]
    );
}

#[test]
fn a_policy_is_mounted_and_its_selectors_become_the_webhooks() {
    let selector = "a=1, b == 2,c!=3,d in (4, 5), e notin (6),f,!g";
    let policy = format!("[[namespaces]]\nselector = '{selector}'\nlimits = {{public = false}}");
    let objects = with_values(&json!({"policy": policy, "certManager": {"enabled": true}}).to_string()).unwrap();
    assert_eq!(objects["ConfigMap/ops/kn-usher-policy"]["data"]["kn-usher.toml"], policy);
    let pod = &objects["Deployment/ops/kn-usher"]["spec"]["template"];
    assert!(super::variables(pod).contains(&("KN_USHER_POLICY", "/policy/kn-usher.toml")));
    assert_eq!(pod["spec"]["containers"][0]["volumeMounts"][1]["mountPath"], "/policy");
    assert_eq!(pod["spec"]["volumes"][1]["configMap"]["name"], "kn-usher-policy");

    let on_trial = with_values(&json!({"policy": policy + "\nrules = {all = 'warn'}"}).to_string()).unwrap();
    assert_eq!(on_trial["ValidatingWebhookConfiguration/kn-usher"]["webhooks"][1], Value::Null);
    assert_eq!(objects["MutatingWebhookConfiguration/kn-usher"]["webhooks"][1], Value::Null);
    let limits = &objects["ValidatingWebhookConfiguration/kn-usher"]["webhooks"][1];
    let expressions = limits["namespaceSelector"]["matchExpressions"].as_array().unwrap()[1..].iter();
    let brief = expressions.map(|it| format!("{} {} {}", it["key"], it["operator"], it["values"]).replace('"', ""));
    let expected = "a In [1]; b In [2]; c NotIn [3]; d In [4,5]; e NotIn [6]; f Exists null; g DoesNotExist null";
    assert_eq!(Vec::from_iter(brief).join("; "), expected);
}

#[test]
fn a_misspelt_value_is_refused_by_name() {
    for (values, culprit) in [
        ("replicaCount: 3", "replicaCount"),
        ("image: {repo: a}", "repo"),
        ("image: {repository: 'example.com/kn-usher:1.0'}", "repository"),
        ("certManager: {enable: true}", "enable"),
        ("resources: {limits: {memroy: 1Gi}}", "memroy"),
        ("knative: {version: 1.20}", "version"),
        ("rules: {host-to-long: warn}", "host-to-long"),
        ("policy: '[[namespaces]'", "not valid TOML"),
        ("failurePolicy: fail", "failurePolicy"),
        ("rules: {host-too-long: warning}", "host-too-long"),
        ("reconcilers: {takeOver: true}", "reconcilers.enabled"),
    ] {
        let refusal = with_values(values).unwrap_err();
        assert!(refusal.contains(culprit), "{values}: {refusal}");
    }
}
