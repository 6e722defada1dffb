//! Each effect, beside a twin that is harmless.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::apply::apply;
use super::compare;
use crate::knative::Kind;
use crate::rules::effects::What::{self, *};
use crate::testing::{merged, object, owned_by, settings_in, world};
use crate::world::{Coverage, World};

const PRIVATE: &str = "networking.knative.dev/visibility";
const KOURIER: &str = "kourier.ingress.networking.knative.dev";

fn service(name: &str, rest: Value) -> Value {
    object(
        Kind::Service,
        name,
        merged(json!({"spec": {"template": {"spec": {"containers": [{"image": "a/b"}]}}}}), rest),
    )
}

fn web(rest: Value) -> Value {
    service("web", rest)
}

fn plain() -> Value {
    web(json!({}))
}

fn labelled(labels: Value) -> Value {
    web(json!({"metadata": {"labels": labels}}))
}

fn annotated(key: &str, value: &str) -> Value {
    web(json!({"metadata": {"annotations": {format!("networking.knative.dev/{key}"): value}}}))
}

fn routing(traffic: Value) -> Value {
    web(json!({"spec": {"traffic": traffic}}))
}

fn with_pod(spec: Value) -> Value {
    web(json!({"spec": {"template": {"spec": spec}}}))
}

fn config(name: &str, data: Value) -> Value {
    object(Kind::ConfigMap, &format!("config-{name}"), json!({"data": data}))
}

fn mapping(target: &str) -> Value {
    let reference = json!({"apiVersion": "serving.knative.dev/v1", "kind": "Service", "name": target});
    object(Kind::DomainMapping, "shop.example", json!({"spec": {"ref": reference}}))
}

fn revision(name: &str, ready: &str) -> Value {
    let rest = json!({
        "metadata": {"labels": {"serving.knative.dev/routingState": "reserve"}},
        "status": {"conditions": [{"type": "Ready", "status": ready}]},
    });
    owned_by(Kind::Configuration, "web", object(Kind::Revision, name, rest))
}

/// A cluster with a public domain. Of two objects with one name, the last counts.
fn cluster(parts: [&[Value]; 2]) -> World {
    let objects = [&[config("domain", json!({"example.com": ""})), plain()], parts[0], parts[1]].concat();
    let mut cluster = world(&objects);
    cluster.store_mut(Kind::Revision).set_coverage(None, Coverage::All);
    cluster.settings = settings_in(&objects).into();
    cluster
}

/// `change` is laid over `base`. Gives the words of the first effect's edit.
#[track_caller]
fn gives(base: &[Value], change: Value, wanted: &[What]) -> String {
    let mut effects = compare(&cluster([base, &[]]), &cluster([base, &[change]]));
    effects.sort_by_key(|effect| effect.what);
    assert_eq!(Vec::from_iter(effects.iter().map(|effect| effect.what)), wanted, "{effects:#?}");
    effects.first().map(|effect| effect.edit.words.clone()).unwrap_or_default()
}

#[test]
fn a_service_becomes_public_or_private() {
    let private = [labelled(json!({PRIVATE: "cluster-local", "team": "a"}))];
    assert!(gives(&private, plain(), &[BecomesPublic]).ends_with("visibility\"] is removed"));
    gives(&private, labelled(json!({PRIVATE: "cluster-local"})), &[]);
    gives(&[], private[0].clone(), &[BecomesPrivate]);

    let domains = |selector: &str| config("domain", json!({"example.com": "", "svc.cluster.local": selector}));
    let inner = [domains("selector: {tier: inner}"), labelled(json!({"a": "b", "tier": "inner"}))];
    assert_eq!(gives(&inner, plain(), &[BecomesPublic]), "metadata.labels.tier is removed");
    let words = gives(&inner, config("domain", json!({"example.com": ""})), &[BecomesPublic, SettingChanges]);
    assert_eq!(words, "\"svc.cluster.local\" in config-domain is removed");
    gives(&inner, domains("selector:\n  tier: inner\n"), &[]);
}

#[test]
fn a_host_goes_or_comes() {
    gives(&[], config("domain", json!({})), &[HostLost, SettingChanges]);
    gives(&[], config("domain", json!({"example.com": "", "example.org": "selector: {a: b}"})), &[SettingChanges]);
    let flat = config("network", json!({"domain-template": "{{.Name}}-{{.Namespace}}.{{.Domain}}"}));
    assert!(gives(&[], flat.clone(), &[HostLost, HostAdded, SettingChanges]).starts_with("domain-template in"));
    gives(&[labelled(json!({PRIVATE: "cluster-local"}))], flat, &[SettingChanges]);
    let tagged = routing(json!([{"latestRevision": true, "percent": 100, "tag": "next"}]));
    gives(&[], tagged.clone(), &[HostAdded]);
    gives(&[tagged], plain(), &[HostLost]);
    gives(&[], service("other", json!({})), &[Created]);
}

#[test]
fn a_host_changes_hands() {
    let base = [service("other", json!({})), mapping("web")];
    gives(&base, mapping("other"), &[HostChangesHands]);
    gives(&base, merged(mapping("web"), json!({"spec": {"ref": {"namespace": "shop"}}})), &[]);
    let route =
        object(Kind::Route, "old", json!({"spec": {"traffic": [{"configurationName": "web", "percent": 100}]}}));
    let effects = compare(&cluster([&[service("old", json!({}))], &[]]), &cluster([&[route], &[]]));
    assert_eq!(Vec::from_iter(effects.iter().map(|it| it.what)), [HostChangesHands, Created]);
}

#[test]
fn tls_or_its_redirect_is_lost() {
    let network = |tls: &str, http: &str| config("network", json!({"external-domain-tls": tls, "http-protocol": http}));
    let secure = [network("Enabled", "Redirected")];
    gives(&secure, annotated("disable-external-domain-tls", "true"), &[TlsLost]);
    gives(&secure, annotated("disable-external-domain-tls", "false"), &[]);
    gives(&secure, annotated("http-protocol", "enabled"), &[RedirectLost]);
    gives(&secure, annotated("http-protocol", "redirected"), &[]);
    gives(&secure, network("Disabled", "Redirected"), &[TlsLost, SettingChanges]);
    gives(&secure, network("Enabled", "Enabled"), &[RedirectLost, SettingChanges]);
    gives(&secure, config("network", json!({"auto-tls": "enabled", "httpProtocol": "redirected"})), &[]);
    gives(&[merged(mapping("web"), json!({"spec": {"tls": {"secretName": "a"}}}))], mapping("web"), &[TlsLost]);
}

#[test]
fn the_class_changes() {
    let kourier = config("network", json!({"ingress-class": KOURIER}));
    gives(&[], kourier.clone(), &[ClassChanges, SettingChanges]);
    gives(&[annotated("ingress-class", KOURIER)], kourier.clone(), &[SettingChanges]);
    gives(&[kourier], annotated("ingress-class", KOURIER), &[]);
    let base = [object(Kind::KnativeServing, "main", json!({"spec": {}}))];
    let effects = compare(&cluster([&base, &[]]), &cluster([&base, &[annotated("ingress-class", KOURIER)]]));
    assert!(effects[0].consequence.ends_with("the KnativeServing leaves off"), "{effects:?}");
}

#[test]
fn a_target_is_lost() {
    for (target, wanted) in [("old", &[HostLost, TargetLost][..]), ("web", &[HostLost])] {
        let base = [mapping(target)];
        let effects = compare(&cluster([&base, &[service("old", json!({}))]]), &cluster([&base, &[]]));
        assert_eq!(Vec::from_iter(effects.iter().map(|it| it.what)), wanted);
    }
    gives(&[mapping("web")], mapping("absent"), &[HostChangesHands, TargetLost]);
}

#[test]
fn traffic_moves_and_perhaps_to_a_revision_that_cannot_take_it() {
    let base = [revision("web-00001", "True"), revision("web-00002", "False")];
    let to =
        |name: &str| routing(json!([{"revisionName": name, "percent": 10}, {"latestRevision": true, "percent": 90}]));
    gives(&base, to("web-00001"), &[TrafficMoves]);
    gives(&base, to("web-00002"), &[RevisionFailed]);
    gives(&base, to("web-00003"), &[RevisionAbsent]);
    let edited = json!({"spec": {"template": {"spec": {"timeoutSeconds": 5}}}});
    gives(&base, merged(to("web-00003"), edited), &[NewRevision, TrafficMoves]);
    gives(&base, routing(json!([{"latestRevision": true, "percent": 100}])), &[]);
}

#[test]
fn a_tag_that_leads_elsewhere_moves_traffic() {
    let tagged =
        |name: &str| routing(json!([{"latestRevision": true, "percent": 100}, {"revisionName": name, "tag": "next"}]));
    let base = [revision("web-00001", "True"), revision("web-00002", "True"), tagged("web-00001")];
    gives(&base, tagged("web-00002"), &[TrafficMoves]);
    gives(&base, tagged("web-00001"), &[]);
}

#[test]
fn a_template_makes_a_revision_unless_only_its_defaults_are_written_out() {
    assert!(gives(&[], with_pod(json!({"containers": [{"image": "a/c"}]})), &[NewRevision]).ends_with("to \"a/c\""));
    let password =
        |text: &str| with_pod(json!({"containers": [{"image": "a/b", "env": [{"name": "A", "value": text}]}]}));
    assert!(!gives(&[password("one")], password("hunter2"), &[NewRevision]).contains("hunter2"));
    let container =
        json!({"image": "a/b", "name": "user-container", "readinessProbe": {"tcpSocket": {}, "successThreshold": 1}});
    gives(&[], with_pod(json!({"timeoutSeconds": 300, "enableServiceLinks": false, "containers": [container]})), &[]);
    let limited =
        |cpu: &str| with_pod(json!({"containers": [{"image": "a/b", "resources": {"limits": {"cpu": cpu}}}]}));
    gives(&[limited("1")], limited("1000m"), &[]);
}

#[test]
fn a_stored_object_would_be_refused() {
    let features = |a: &str, b: &str| {
        config("features", json!({"kubernetes.podspec-affinity": a, "kubernetes.podspec-nodeselector": b}))
    };
    let base = [features("enabled", "enabled"), with_pod(json!({"nodeSelector": {"a": "b"}}))];
    let words = gives(&base, features("disabled", "disabled"), &[UpdateRefused, SettingChanges, SettingChanges]);
    assert!(words.starts_with("kubernetes.podspec-nodeselector"), "{words}");
    gives(&base, features("disabled", "enabled"), &[SettingChanges]);
    let named = |name: &str, timeout: u8| {
        web(json!({"spec": {"template": {"metadata": {"name": name}, "spec": {"timeoutSeconds": timeout}}}}))
    };
    gives(&[named("web-a", 1)], named("web-a", 2), &[UpdateRefused]);
    gives(&[named("web-a", 1)], named("web-b", 2), &[NewRevision]);
}

#[test]
fn settings_restart_pods_or_have_revisions_collected() {
    let deployment = |key: &str, value: &str| config("deployment", json!({"queue-sidecar-image": "a/q", key: value}));
    let base = [deployment("queue-sidecar-cpu-request", "25m")];
    gives(&base, deployment("queue-sidecar-cpu-request", "50m"), &[PodsRestart]);
    gives(&base, deployment("queue-sidecar-cpu-request", "0.025"), &[]);
    gives(&base, deployment("progress-deadline", "5m"), &[SettingChanges]);
    gives(&[], config("logging", json!({"loglevel.queueproxy": "debug"})), &[PodsRestart]);
    gives(&[], config("logging", json!({"loglevel.controller": "debug"})), &[SettingChanges]);

    let keeping = |count: &str| config("gc", json!({"min-non-active-revisions": count}));
    let base = [revision("web-00001", "True"), revision("web-00002", "True")];
    gives(&base, keeping("1"), &[RevisionsCollected]);
    gives(&base, keeping("2"), &[SettingChanges]);
    gives(&base, keeping("30"), &[SettingChanges]);
}

#[test]
fn a_setting_reaches_the_services_that_do_not_override_it() {
    let own = json!({"spec": {"template": {"metadata": {"annotations": {"autoscaling.knative.dev/minScale": "3"}}}}});
    let base = [service("a", own), service("b", json!({}))];
    let effects =
        compare(&cluster([&base, &[]]), &cluster([&base, &[config("autoscaler", json!({"min-scale": "1"}))]]));
    assert_eq!(Vec::from_iter(effects.iter().map(|it| (it.what, it.reach))), [(SettingChanges, Some(2))]);
    gives(&base, config("autoscaler", json!({"min-scale": "0", "stable-window": "1m"})), &[]);
}

#[test]
fn an_apply_takes_back_only_what_it_wrote() {
    let stored = |metadata| {
        merged(
            json!({"metadata": {"labels": {"ours": "a", "shared": "b", "theirs": "c"}}, "spec": {"a": 1}}),
            json!({"metadata": metadata}),
        )
    };
    let left = |metadata| {
        Vec::from_iter(
            apply(&stored(metadata), &json!({"spec": {"a": 2}}))["metadata"]["labels"]
                .as_object()
                .unwrap()
                .keys()
                .cloned(),
        )
    };
    assert_eq!(left(json!({})), ["ours", "shared", "theirs"]);
    let last = json!({"metadata": {"labels": {"ours": "a"}}}).to_string();
    assert_eq!(left(json!({"annotations": {crate::document::LAST_APPLIED: last}})), ["shared", "theirs"]);
    let managers = json!([
        {"manager": "flux", "operation": "Apply", "fieldsV1": {"f:metadata": {"f:labels": {"f:ours": {}, "f:shared": {}}}, "f:spec": {"f:a": {}}}},
        {"manager": "other", "operation": "Apply", "fieldsV1": {"f:metadata": {"f:labels": {"f:shared": {}, "f:theirs": {}}}}},
    ]);
    assert_eq!(left(json!({"managedFields": managers})), ["shared", "theirs"]);
}

fn any_object() -> impl Strategy<Value = Value> {
    prop::sample::select(vec![
        labelled(json!({PRIVATE: "cluster-local"})),
        labelled(json!({"tier": "inner"})),
        annotated("ingress-class", "nothing"),
        annotated("disable-external-domain-tls", "true"),
        routing(json!([{"revisionName": "web-00002", "percent": 100, "tag": "a"}])),
        with_pod(json!({"nodeSelector": {"a": "b"}})),
        service("other", json!({"spec": null})),
        mapping("other"),
        mapping("absent"),
        revision("web-00002", "False"),
        config("domain", json!({"svc.cluster.local": "selector: {tier: inner}", "example.org": ""})),
        config("domain", json!({})),
        config(
            "network",
            json!({"external-domain-tls": "Enabled", "http-protocol": "Redirected", "tag-template": "{{.Name}}-{{.Tag}}"}),
        ),
        config("features", json!({"kubernetes.podspec-nodeselector": "enabled"})),
        config("gc", json!({"max-non-active-revisions": "disabled"})),
    ])
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    /// A setting that reaches no one makes the comparison look at every object, where equal text would spare it that.
    #[test]
    fn a_world_against_itself_gives_nothing(objects in prop::collection::vec(any_object(), 0..8)) {
        prop_assert_eq!(compare(&cluster([&objects, &[]]), &cluster([&objects, &[]])), []);
        gives(&objects, config("autoscaler", json!({"stable-window": "90s"})), &[SettingChanges]);
    }
}
