use proptest::prelude::*;

use super::*;
use crate::finding::Finding;
use crate::knative::keys::{ROUTES, WAIVER};
use crate::testing::{merged, owned_by, seeded};

const TYPO: &str = "ingress-class-typo";

fn route(class: &str) -> Value {
    annotated(Kind::Route, json!({CLASS: class}))
}

#[test]
fn a_stored_fault_warns_and_a_new_one_denies() {
    update(route("kourier"), route("kourier")).is_warned(TYPO, "");
    update(route("kourier"), route("contour")).is_denied(TYPO, "");
    update(route(KOURIER), route("kourier")).is_denied(TYPO, "");
}

#[test]
fn a_stored_fault_is_the_same_when_its_surroundings_change() {
    let traffic = |targets: Value| object(Kind::Route, &"n".repeat(60), json!({"spec": {"traffic": targets}}));
    update(traffic(json!([{"tag": "long"}])), traffic(json!([{}, {"tag": "long"}]))).is_warned("host-too-long", "");
    let marks = |list: &str| annotated(Kind::Revision, json!({ROUTES: list}));
    update(marks("a, b"), marks(" b,a,c")).is_warned("routing-marks", "");
}

#[test]
fn a_stored_fault_outlasts_its_waiver_and_its_owner() {
    let waived = annotated(Kind::Route, json!({CLASS: "kourier", WAIVER: TYPO}));
    update(waived, route("kourier")).is_warned(TYPO, "");
    update(owned_by(Kind::Service, "cart", route("kourier")), route("kourier")).is_warned(TYPO, "");
}

#[test]
fn a_partial_repair_passes_and_a_fault_beside_a_stored_one_does_not() {
    let annotation = annotated(Kind::Route, json!({"networking.knative.dev/visibility": "cluster-local"}));
    let both = merged(annotation.clone(), json!({"metadata": {"labels": {"visibility": "cluster-local"}}}));
    update(both.clone(), annotation.clone()).is_warned("visibility-public", "not annotations");
    update(annotation, both).is_denied("visibility-public", "does not know this key");

    let marks = |list: &str| annotated(Kind::Revision, json!({ROUTES: list}));
    update(marks("a, b, c"), marks("a,b, c")).is_warned("routing-marks", "");
    assert!(update(marks("a, b"), marks("a, b,a")).checked().has_errors());
}

#[test]
fn a_rule_stops_at_a_thousand_findings_and_hides_no_other() {
    let keys = (0..1500).map(|index| (format!("{index}.knative.dev/min-scale"), json!("1")));
    let mut object = annotated(Kind::Route, Value::Object(keys.collect()));
    object["metadata"]["labels"] = json!({"visibility": "cluster-local"});
    let report = create(object).checked();
    assert_eq!((report.findings.len(), report.has_errors()), (1001, true));
}

#[test]
fn status_writes_and_terminating_objects_pass() {
    Case { subresource: "status", ..update(route(KOURIER), route("kourier")) }.passes();
    let terminating = merged(route("kourier"), json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    update(terminating.clone(), terminating).passes();
}

#[test]
fn controllers_copies_are_never_denied() {
    create(owned_by(Kind::Service, "cart", route("kourier"))).passes();
    let revision = annotated(Kind::Revision, json!({ROUTES: "a,a"}));
    create(owned_by(Kind::Configuration, "cart", revision)).is_warned("routing-marks", "");
    let config_map = object(Kind::ConfigMap, "config-network", json!({"data": {"ingress-class": "kourier"}}));
    create(owned_by(Kind::KnativeServing, "main", config_map)).is_warned(TYPO, "");
}

#[test]
fn levels_can_be_changed() {
    let at = |levels, new| Case { policy: with_levels(levels), ..create(new) };
    at("ingress-class-typo=off", route("kourier")).passes();
    at("ingress-class-typo=warn", route("kourier")).is_warned(TYPO, "");
    at("all=off,routing=warn", route("kourier")).is_warned(TYPO, "");
    at("ingress-class-typo=deny,routing=off,all=warn", route("kourier")).is_denied(TYPO, "");
    assert!(!with_levels("all=deny").is_on(&crate::rules::guards::routing::configuration_in_use::GUARD));
    let mut raised = at("annotation-unknown=deny", annotated(Kind::Route, json!({"min-scale": "1"})));
    raised.is_denied("annotation-unknown", "");
    raised.policy.warn_only = true;
    raised.is_warned("annotation-unknown", "");
}

#[test]
fn a_waiver_covers_only_the_rules_it_names() {
    let waiving = |ids: &str| create(annotated(Kind::Route, json!({CLASS: "kourier", WAIVER: ids})));
    waiving("host-too-long, ingress-class-typo").passes();
    waiving("ingress-class-unserved").is_denied(TYPO, "");
    assert!(waiving("ingress-class").checked().has_errors());
}

#[test]
fn another_controllers_service_is_denied_only_for_visibility() {
    let owner = json!({"apiVersion": "serving.kserve.io/v1beta1", "kind": "InferenceService", "controller": true});
    let owned = |service| create(merged(service, json!({"metadata": {"ownerReferences": [owner]}})));
    owned(annotated(Kind::Service, json!({CLASS: "kourier"}))).is_warned(TYPO, "");
    owned(annotated(Kind::Service, json!({"networking.knative.dev/visibility": "cluster-local"})))
        .is_denied("visibility-public", "");
}

proptest! {
    #![proptest_config(seeded(24))]

    /// A finding can lie under a key of any length, and there can be a thousand of them.
    #[test]
    fn the_bytes_that_findings_hold_do_not_grow_with_a_key(length in 1..300_000_usize, faults in 1..1200_usize, place in 0..4) {
        let (key, each) = ("k".repeat(length), |item: &dyn Fn(usize) -> (String, Value)| Value::from_iter((0..faults).map(item)));
        let object = match place {
            0 => serving(json!({"config": {"domain": {key: format!("selector: {}", each(&|it| (format!("k{it}"), json!([1]))))}}})),
            1 => serving(json!({"config": {"gc": each(&|it| (format!("k{it}"), json!(""))), key: {}}})),
            2 => annotated(Kind::Route, merged(each(&|it| (format!("serving.knative.dev/k{it}"), json!(""))), json!({WAIVER: key}))),
            _ => {
                let header = json!({key: each(&|it| (format!("{}{}", ["e", "E"][it % 2], "xact"), json!(it)))});
                object(Kind::Ingress, "a", json!({"spec": {"rules": [{"http": {"paths": [{"headers": header}]}}]}}))
            }
        };
        let case = create(object);
let mut report = case.checked();
report.append(case.run(Endpoint::ResourceValidation).report);
        let bytes = |it: &Finding| format!("{:?}", it.path).len() + it.message.line().to_string().len() + it.subject.len();
        prop_assert!(!report.findings.is_empty() && report.findings.iter().all(|finding| bytes(finding) < 8192));
    }
}
