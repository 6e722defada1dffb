//! The guards of `audit --upgrade-to`, beyond their examples.

use super::*;
use crate::knative::release::{Release, V1_18, V1_19, V1_20, V1_22, V1_23};
use crate::rules::guards::upgrade::upgrade_skips_releases;
use crate::testing::settings_in;

/// The findings of the upgrade's guards on the last object.
fn upgrading(from: Release, to: Release, objects: &[Value]) -> Vec<String> {
    let (settings, new) = (settings_in(objects).in_release(from), objects.last().unwrap().clone());
    let policy = Policy { upgrade_to: Some(to), ..Policy::default() };
    let case = Case { origin: Some(Origin::Cluster), policy, settings, new, ..Case::default() };
    let findings = case.checked().findings.into_iter().map(|finding| finding.to_string());
    findings.filter(|finding| finding.contains("[upgrade-")).collect()
}

fn map(name: &str, data: Value) -> Value {
    crate::testing::object(Kind::ConfigMap, name, json!({"data": data}))
}

#[track_caller]
fn assert_says(found: Vec<String>, expected: &[&str]) {
    let agree = found.len() == expected.len() && found.iter().zip(expected).all(|(found, part)| found.contains(part));
    assert!(agree, "found {found:#?}\nexpected {expected:#?}");
}

#[test]
fn only_what_the_upgrade_makes_invalid_is_refused() {
    let template = json!({
        "metadata": {"annotations": {"networking.knative.dev/visibility": "cluster-local"}},
        "spec": {"containers": [{"image": "cart"}], "timeoutSeconds": 9000},
    });
    let service = [crate::testing::object(Kind::Service, "cart", json!({"spec": {"template": template}}))];
    assert_says(upgrading(V1_19, V1_23, &service), &["/visibility\"]: Knative 1.23 would refuse the next change"]);
    assert_says(upgrading(V1_19, V1_20, &service), &[]);

    let spec = json!({"workloads": [{"replicas": 2}], "config": {"deployment": {"pod-is-always-schedulable": "yes"}}});
    let serving = [crate::testing::object(Kind::KnativeServing, "main", json!({"spec": spec}))];
    assert_says(upgrading(V1_20, V1_22, &serving), &["spec.workloads[0].name", "deployment.pod-is-always-schedulable"]);
}

#[test]
fn a_dropped_key_is_named_with_its_replacement() {
    let tracing = [map("config-tracing", json!({"sample-rate": "0.5", "stackdriver-project-id": "long gone"}))];
    assert_says(upgrading(V1_18, V1_19, &tracing), &[r#"Set tracing-sampling-rate in config-observability to "0.5""#]);
    assert_says(upgrading(V1_19, V1_23, &tracing), &[]);
    let features = [map("config-features", json!({"kubernetes.podspec-dryrun": "enabled"}))];
    assert_says(upgrading(V1_18, V1_19, &features), &[]);
    assert_says(upgrading(V1_18, V1_23, &features), &["Knative 1.20 and later do not read kubernetes.podspec-dryrun"]);
}

#[test]
fn a_default_is_reported_only_where_it_has_an_effect() {
    let untouched = |name: &&str| upgrading(V1_18, V1_23, &[map(name, json!({}))]);
    let metrics = [r#"set metrics-protocol in config-observability to "prometheus""#, "set request-metrics-protocol"];
    assert_says(crate::knative::config::NAMES.iter().flat_map(untouched).collect(), &metrics);

    let logging = [map("config-observability", json!({"logging.enable-request-log": "true"}))];
    assert_says(upgrading(V1_20, V1_22, &logging), &["another default for logging.request-log-template"]);
    let secure =
        |value: &str| upgrading(V1_19, V1_20, &[map("config-features", json!({"secure-pod-defaults": value}))]);
    assert_says(secure("allowed"), &[r#"would read "allowed" as "disabled""#]);
    assert_says(secure("enabled"), &[]);
}

#[test]
fn the_steps_are_listed_if_there_is_more_than_one() {
    let policy = Policy { upgrade_to: Some(V1_23), ..Policy::default() };
    let said = |today| {
        Vec::from_iter(upgrade_skips_releases::check(today, &policy).map(|finding| finding.message.line().to_string()))
    };
    assert_says(said(V1_20), &["Upgrade to 1.21, then 1.22, then 1.23, and"]);
    assert_says(said(V1_22), &[]);
}
