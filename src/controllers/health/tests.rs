use serde_json::Value;

use super::*;
use crate::document::Document;
use crate::testing::{at, merged, object, owned_by, world};

const KOURIER: &str = "kourier.ingress.networking.knative.dev";

/// A pass over the first object, whose fault, if it has one, began at 0 s. The grace period is 60 s.
fn pass(objects: &[Value], second: i64) -> Plan {
    let kind = Kind::named(objects[0]["apiVersion"].as_str().unwrap(), objects[0]["kind"].as_str().unwrap()).unwrap();
    let policy = Policy::default();
    let mut world = world(objects);
    world.read_settings();
    let context = Context { policy: &policy, world: &world };
    let clock = Clock { now: at(second), grace: SignedDuration::from_secs(60), pending_since: Some(at(0)) };
    plan(&Key::new(kind, "shop", "cart"), &context, &clock, &Reads::default())
}

/// The conditions that the plan writes.
fn written(plan: &Plan) -> Vec<Value> {
    let Some(Action::PatchStatus(_, status)) = plan.actions.first() else { return Vec::new() };
    assert_eq!(Vec::from_iter(status.as_object().unwrap().keys()), ["conditions"]);
    status["conditions"].as_array().unwrap().clone()
}

fn summary(plan: &Plan) -> String {
    let words = |condition: &Value| {
        ["type", "status", "severity", "reason"].map(|key| condition[key].as_str().unwrap_or("-")).join(" ")
    };
    written(plan).iter().map(words).collect::<Vec<_>>().join(", ")
}

fn after(plan: &Plan, object: &Value) -> Value {
    merged(object.clone(), json!({"status": {"conditions": written(plan)}}))
}

fn deployment(owner: Kind, wanted: i64, available: i64, failure: Option<&str>) -> Value {
    let mut conditions = vec![
        json!({"type": "Progressing", "status": "True"}),
        json!({"type": "Available", "status": if available > 0 { "True" } else { "False" }}),
    ];
    conditions.extend(failure.map(|reason| json!({"type": "ReplicaFailure", "status": "True", "reason": reason})));
    let status = json!({"replicas": wanted, "updatedReplicas": wanted, "availableReplicas": available, "conditions": conditions});
    let metadata = json!({"name": "pods"});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"replicas": wanted}, "status": status});
    owned_by(owner, "cart", deployment)
}

fn network(class: &str) -> Value {
    object(Kind::ConfigMap, "config-network", json!({"data": {"ingress-class": class}}))
}

#[test]
fn a_lack_of_pods_is_written_only_after_the_grace_period() {
    let revision = object(Kind::Revision, "cart", json!({}));
    let with = |wanted, available, second| {
        pass(&[revision.clone(), deployment(Kind::Revision, wanted, available, None)], second)
    };
    assert_eq!([with(1, 1, 99), with(0, 0, 99)], [Plan::default(), Plan::default()]);
    assert_eq!(with(1, 0, 59), Plan { again_at: Some(at(60)), pending_since: Some(at(0)), ..Plan::default() });
    assert_eq!(summary(&with(1, 0, 60)), "DeploymentHealthy False Warning NoAvailablePod");
}

#[test]
fn a_failure_shows_at_once_and_outlives_scaling_to_zero() {
    let with = |revision: &Value, wanted, available, failure| {
        pass(&[revision.clone(), deployment(Kind::Revision, wanted, available, failure)], 99)
    };
    let revision =
        object(Kind::Revision, "cart", json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}));
    let failing = with(&revision, 1, 0, Some("FailedCreate"));
    assert_eq!(summary(&failing), "DeploymentHealthy False Warning FailedCreate, Ready True - -");
    assert!(matches!(&failing.actions[1..], [Action::Warn { reason, .. }] if &**reason == "FailedCreate"));

    let failed = after(&failing, &revision);
    for (wanted, failure) in [(1, Some("FailedCreate")), (0, None), (0, Some("Other")), (1, None)] {
        assert_eq!(with(&failed, wanted, 0, failure).actions, []);
    }
    let recovered = with(&failed, 1, 1, None);
    assert_eq!((&*summary(&recovered), recovered.actions.len()), ("DeploymentHealthy True Info -, Ready True - -", 1));
}

#[test]
fn routing_gives_the_guards_findings() {
    let public = json!({"metadata": {"labels": {"serving.knative.dev/visibility": "cluster-local"}}});
    for kind in [Kind::Service, Kind::Route] {
        assert_eq!(
            summary(&pass(&[object(kind, "cart", public.clone())], 0)),
            "RoutingValid False Warning VisibilityPublic"
        );
        assert_eq!(pass(&[object(kind, "cart", json!({}))], 0), Plan::default());
    }
    let copy = owned_by(Kind::Service, "cart", object(Kind::Route, "cart", public.clone()));
    let leaving = merged(
        object(Kind::Service, "cart", public),
        json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}),
    );
    assert_eq!([pass(&[copy], 0), pass(&[leaving], 0)], [Plan::default(), Plan::default()]);
}

#[test]
fn an_ingress_that_nobody_picks_up_names_its_class_and_the_origin() {
    let class = |class: &str| json!({"metadata": {"annotations": {"networking.knative.dev/ingress.class": class}}});
    let ingress = |name| owned_by(Kind::Route, "cart", object(Kind::Ingress, "cart", class(name)));
    let plain = object(Kind::Service, "cart", json!({}));
    for (objects, origin) in [
        (vec![plain.clone(), ingress("istio.ingress.networking.knative.dev")], "Knative's default"),
        (vec![plain.clone(), ingress(KOURIER), network(KOURIER)], "from ingress-class in config-network"),
        (vec![merged(plain.clone(), class("acme")), ingress("acme")], "\"acme\" comes from the annotation"),
    ] {
        assert_eq!(pass(&objects, 59).actions, []);
        let condition = written(&pass(&objects, 60)).remove(0);
        assert!(
            condition["reason"] == "IngressNotPickedUp" && condition["message"].as_str().unwrap().contains(origin),
            "{condition}"
        );
    }
    let picked_up = merged(ingress(KOURIER), json!({"status": {"observedGeneration": 1}}));
    assert_eq!(pass(&[plain, picked_up], 60), Plan::default());
}

#[test]
fn a_knative_serving_is_held_to_its_config_map_and_deployments() {
    let spec =
        json!({"spec": {"ingress": {"kourier": {"enabled": true}}, "config": {"network": {"ingress-class": KOURIER}}}});
    let serving = object(Kind::KnativeServing, "cart", spec);
    let healthy = deployment(Kind::KnativeServing, 1, 1, None);
    let stuck = merged(healthy.clone(), json!({"status": {"replicas": 2}}));
    let with = |class, deployment: &Value, second| pass(&[serving.clone(), network(class), deployment.clone()], second);

    let good = with(KOURIER, &healthy, 0);
    assert_eq!(summary(&good), "IngressConfigured True Info -, WorkloadsHealthy True Info -");
    assert_eq!(pass(&[after(&good, &serving), network(KOURIER), stuck.clone()], 59).actions, []);
    let bad = with("other", &stuck, 60);
    assert_eq!(
        summary(&bad),
        "IngressConfigured False Warning ClassNotApplied, WorkloadsHealthy False Warning RolloutUnfinished"
    );
    assert!(written(&bad)[1]["message"].as_str().unwrap().contains("\"pods\" has not finished"));
    for (available, failure, second, expected) in [
        (0, None, 0, "Unknown Warning DeploymentUnavailable"),
        (0, None, 60, "False Warning DeploymentUnavailable"),
        (1, Some("FailedCreate"), 0, "False Warning DeploymentFailed"),
    ] {
        assert!(
            summary(&with(KOURIER, &deployment(Kind::KnativeServing, 1, available, failure), second))
                .ends_with(expected)
        );
    }
}

#[test]
fn a_class_set_by_hand_is_no_fault_of_a_knative_serving_that_names_none() {
    let plan = pass(&[object(Kind::KnativeServing, "cart", json!({})), network("kong")], 0);
    assert!(summary(&plan).starts_with("IngressConfigured True "), "{}", summary(&plan));
}

fn mapping(rest: Value) -> Value {
    merged(object(Kind::DomainMapping, "cart", json!({})), rest)
}

fn claim(domain: &str, holder: &str) -> Value {
    object(Kind::ClusterDomainClaim, domain, json!({"spec": {"namespace": holder}}))
}

#[test]
fn a_stored_fault_stands_while_a_kind_that_its_object_reads_cannot_be_seen() {
    let broken = mapping(json!({"status": {"conditions": [{"type": "RoutingValid", "status": "False"}]}}));
    let writes = [Kind::ClusterDomainClaim, Kind::Deployment].map(|unseen| {
        let mut world = world(std::slice::from_ref(&broken));
        world.awaited.push((unseen, None));
        let context = Context { policy: &Policy::default(), world: &world };
        let clock = Clock { now: at(0), grace: SignedDuration::ZERO, pending_since: None };
        summary(&plan(&Key::new(Kind::DomainMapping, "shop", "cart"), &context, &clock, &Reads::default()))
    });
    assert_eq!(writes, ["", "RoutingValid True Info -"]);
}

#[test]
fn a_warning_keeps_the_condition_true_and_a_missing_object_gets_its_grace() {
    let unclaimed = |mapping: Value, second| pass(&[mapping, claim("other", "shop")], second);
    assert_eq!(unclaimed(mapping(json!({})), 59).actions, []);
    let warned = unclaimed(mapping(json!({})), 60);
    assert_eq!(summary(&warned), "RoutingValid True Warning DomainClaim");
    assert!(matches!(&warned.actions[1..], [Action::Warn { reason, .. }] if &**reason == "DomainClaim"));
    // A new leader does not take it back.
    let again = unclaimed(after(&warned, &mapping(json!({}))), 0);
    assert_eq!(again, Plan { findings: warned.findings, ..Plan::default() });
}

#[test]
fn a_knative_serving_for_another_cluster_raises_no_alarm() {
    let stored = json!([{"type": "WorkloadsHealthy", "status": "Unknown", "reason": "NoDeployments"}]);
    let remote = json!({"spec": {"clusterProfileRef": {"name": "edge"}}, "status": {"conditions": stored}});
    let others = [object(Kind::ConfigMap, "config-gc", json!({})), deployment(Kind::Revision, 1, 1, None)];
    let plan = pass(&[&[object(Kind::KnativeServing, "cart", remote)], &others[..]].concat(), 99);
    assert_eq!(summary(&plan), "IngressConfigured True Info -");
}

#[test]
fn an_object_is_judged_again_only_when_something_that_it_read_changes() {
    let mut world = world(&[mapping(json!({}))]);
    let (key, reads, mut dependents) =
        (Key::new(Kind::DomainMapping, "shop", "cart"), Reads::default(), Dependents::default());
    let context = Context { policy: &Policy::default(), world: &world };
    plan(&key, &context, &Clock { now: at(0), grace: SignedDuration::ZERO, pending_since: None }, &reads);
    dependents.record(&key, reads.into_dependencies());
    let [own, other] = ["cart", "other"].map(|domain| {
        world.insert(Kind::ClusterDomainClaim, Document::of(&claim(domain, "bank")).unwrap().root()).unwrap()
    });
    assert_eq!((dependents.affected(&own), dependents.affected(&other)), (vec![key.clone()], Vec::new()));
    dependents.record(&key, Vec::new());
    assert_eq!(dependents.affected(&own), []);
}
