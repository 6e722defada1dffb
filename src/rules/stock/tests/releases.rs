//! Where the releases differ.

use super::*;
use crate::knative::release::{Release, V1_18, V1_19, V1_20, V1_21, V1_22, V1_23};

impl Case {
    fn on(&self, release: Release) -> Self {
        Self { settings: self.settings.in_release(release), ..self.clone() }
    }

    /// The releases that accept it.
    fn accepted_by(&self) -> Vec<Release> {
        Release::KNOWN.iter().copied().filter(|release| !self.on(*release).report().has_errors()).collect()
    }
}

fn since(first: Release) -> Vec<Release> {
    Release::KNOWN.iter().copied().filter(|release| *release >= first).collect()
}

fn until(last: Release) -> Vec<Release> {
    Release::KNOWN.iter().copied().filter(|release| *release <= last).collect()
}

fn mounting(mut volume: Value, mount: Value) -> Case {
    volume["name"] = "data".into();
    let mount = merged(json!({"name": "data", "mountPath": "/data"}), mount);
    Case::revision(json!({"volumes": [volume], "containers": [{"image": "cart", "volumeMounts": [mount]}]}))
        .enabling(&["kubernetes.podspec-volumes-image", "kubernetes.podspec-volumes-ephemeral"])
}

fn config_map(name: &str, data: Value) -> Case {
    Case::new(Kind::ConfigMap, json!({"metadata": {"name": name}, "data": data}))
}

#[test]
fn each_release_has_its_verdicts() {
    let annotated =
        json!({"spec": {"template": {"metadata": {"annotations": {"networking.knative.dev/visibility": "x"}}}}});
    let file_key = json!([{"image": "init", "name": "a", "env": [{"name": "A", "valueFrom": {"fileKeyRef": {}}}]}]);
    let empty_context = Case::revision(json!({"securityContext": {}}));
    for (case, releases) in [
        (mounting(json!({"image": {"reference": "a"}}), json!({"readOnly": true})), since(V1_19)),
        (mounting(json!({"ephemeral": {}}), json!({})), since(V1_23)),
        (Case::container(json!({"startupProbe": {}})), until(V1_22)),
        (Case::container(json!({"livenessProbe": {"exec": {}, "terminationGracePeriodSeconds": 1}})), since(V1_21)),
        (Case::service(annotated), until(V1_20)),
        (
            Case::revision(json!({"initContainers": file_key})).enabling(&["kubernetes.podspec-init-containers"]),
            until(V1_20),
        ),
        (empty_context.under("config-features", json!({"secure-pod-defaults": "allowed"})), until(V1_19)),
        (config_map("config-tracing", json!({"backend": "zipkin"})), since(V1_20)),
        (config_map("config-tracing", json!({"enable": "yes"})), since(V1_20)),
        (config_map("config-tracing", json!({"enable": "yes", "backend": "none"})), since(V1_18)),
        (config_map("config-observability", json!({"profiling.enable": "yes"})), since(V1_19)),
        (config_map("config-observability", json!({"metrics-protocol": "grpc"})), until(V1_18)),
        (config_map("config-logging", json!({"loglevel.webhook": "warning"})), since(V1_21)),
        (config_map("config-gc", json!({"retain-since-create-time": "1h "})), since(V1_19)),
        (config_map("config-deployment", json!({})), vec![]),
    ] {
        assert_eq!(case.accepted_by(), releases, "{}", case.object);
    }
}

#[test]
fn a_feature_of_a_later_release_is_named_as_such() {
    let report = mounting(json!({"ephemeral": {}}), json!({"readOnly": true})).on(V1_21).report();
    assert!(
        report.findings[0].message.consequence.contains("needs Knative 1.23, and this is 1.21"),
        "{:?}",
        report.findings
    );
}

#[test]
fn secure_defaults_overrule_a_container_and_still_warn_until_1_19() {
    let root = Case::container(json!({"securityContext": {"runAsNonRoot": false}})).enabling(&["secure-pod-defaults"]);
    let non_root = |release| {
        root.on(release).defaulted().object["spec"]["containers"][0]["securityContext"]["runAsNonRoot"].clone()
    };
    assert_eq!([V1_19, V1_20].map(non_root), [true, false]);
    assert_eq!([V1_19, V1_20].map(|release| root.on(release).report().count(Severity::Warning)), [1, 0]);
}

#[test]
fn a_field_that_the_release_cannot_decode_is_dropped() {
    let case = Case::revision(json!({"initContainers": [{"image": "a", "restartPolicyRules": [{}]}]}));
    let is_kept =
        |release| case.on(release).defaulted().object["spec"]["initContainers"][0].get("restartPolicyRules").is_some();
    assert_eq!([V1_20, V1_21].map(is_kept), [false, true]);
}

#[test]
fn until_1_19_a_flag_or_an_annotation_asks_for_the_trial_of_a_pod() {
    let is_tried = |case: &Case, release, dry_run| {
        case.on(release).run(|request, settings| dry_run_pod(&Request { dry_run, ..*request }, settings)).is_some()
    };
    let plain = Case::service(json!({}));
    let opted_in =
        Case::service(json!({"metadata": {"annotations": {"features.knative.dev/podspec-dryrun": "strict"}}}));
    assert!(!is_tried(&plain, V1_19, true) && is_tried(&plain, V1_20, true));
    assert!(is_tried(&opted_in, V1_19, false) && !is_tried(&opted_in, V1_20, false));
    assert!(is_tried(&plain.enabling(&["kubernetes.podspec-dryrun"]), V1_19, false));
    assert!(!is_tried(&opted_in.then(json!({"metadata": {"labels": {"a": "b"}}})), V1_19, false));
}
