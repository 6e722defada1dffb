use serde_json::{Value, json};

use super::*;
use crate::document::Document;

fn findings<T>(check: fn(Kind, Field, &mut Report) -> T, kind: Kind, object: Value) -> Vec<String> {
    let mut report = Report::default();
    check(kind, Document::of(&object).unwrap().root(), &mut report);
    report.findings.iter().map(ToString::to_string).collect()
}

fn newest_required(kind: Kind, object: Field, report: &mut Report) {
    required(kind, object, Release::NEWEST, report);
}

fn revision(container: Value) -> Value {
    json!({"spec": {"containers": [container]}})
}

#[test]
fn each_wrong_type_is_named_with_what_was_found() {
    for (container, expected) in [
        (json!({"env": [{"value": 8080}]}), "env[0].value: expected text, found 8080. Put it in quotes"),
        (json!({"args": "-v"}), r#"args: expected a list, found "-v""#),
        (json!({"ports": [{"containerPort": 2147483648_i64}]}), "at most 32 bits, without quotes, found 2147483648"),
        (json!({"livenessProbe": {"httpGet": {"port": 1.5}}}), "port: expected a name, or a whole number"),
        (json!({"resources": {"limits": {"memory": "1GB"}}}), "limits.memory: expected a quantity"),
        (json!({"resources": {"limits": {"memory": "1Gi\n"}}}), "limits.memory: expected a quantity"),
        (json!({"resources": {"limits": {"memory": true}}}), "limits.memory: expected a quantity"),
        (json!({"securityContext": {"RunAsNonRoot": "true"}}), "RunAsNonRoot: expected true or false"),
    ] {
        let found = findings(wrong_types, Kind::Revision, revision(container));
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{found:?}");
    }
    let route = json!({"metadata": {"creationTimestamp": "2030-01-31 12:00:00Z", "deletionTimestamp": "2030-01-31T1:00:00.5+01:00"}, "status": {"url": "http://a b"}});
    assert_eq!(findings(wrong_types, Kind::Route, route).len(), 2);
}

#[test]
fn nulls_unknown_fields_and_bare_quantities_decode() {
    let container = json!({"image": null, "args": [null], "future": [1], "resources": {"limits": {"cpu": 0.5, "memory": " 1Gi\u{a0}"}}});
    assert_eq!(findings(wrong_types, Kind::Revision, revision(container)), [""; 0]);
}

#[test]
fn an_unknown_field_gets_advice() {
    for (spec, expected) in [
        (json!({"trafic": []}), "spec.trafic: unknown field. Did you mean traffic?"),
        (json!({"traffic": [{"latest_revision": true}]}), "Did you mean latestRevision?"),
        (json!({"containers": []}), "Did you mean to put it under template.spec?"),
        (json!({"runLatest": {}}), "The fields here are template, traffic"),
        (json!({"template": {"spec": {"nodeName": "a"}}}), "Knative does not support it"),
    ] {
        let found = findings(strict, Kind::Service, json!({"spec": spec}));
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{found:?}");
    }
}

#[test]
fn the_crd_does_not_look_inside_open_fields() {
    let object = json!({"spec": {"containers": [], "initContainers": [{"tty": true, "future": 1, "env": [{}, {}]}]}});
    assert_eq!(findings(strict, Kind::Revision, object.clone()), [""; 0]);
    assert_eq!(findings(newest_required, Kind::Revision, object), [""; 0]);
}

#[test]
fn required_fields_and_repeated_keys_are_named() {
    assert_eq!(
        findings(newest_required, Kind::Revision, json!({"spec": {}})),
        ["spec.containers: containers is required"]
    );
    assert_eq!(
        findings(newest_required, Kind::ClusterDomainClaim, json!({"spec": {}})),
        ["spec.namespace: namespace is required"]
    );
    assert_eq!(
        findings(newest_required, Kind::Revision, revision(json!({"env": [{"name": "A"}, {"name": "A"}]}))),
        [r#"spec.containers[0].env[1].name: "A" is in env twice. Remove one"#]
    );
}

#[test]
fn a_knative_serving_is_held_to_its_crd() {
    let gateway = json!({"servers": [{"tls": {"mode": "simple"}}]});
    for (spec, expected) in [
        (json!({"highAvailability": {}}), "spec.highAvailability: unknown field. Did you mean high-availability?"),
        (json!({"config": {"autoscaler": {"min-scale": 1}}}), "min-scale: expected text, found 1"),
        (json!({"high-availability": {}}), "spec.high-availability.replicas: replicas is required"),
        (
            json!({"workloads": [{"name": "a", "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "a"}]}]}),
            "whenUns",
        ),
        (json!({"ingress": {"istio": {"knative-local-gateway": gateway}}}), "\"simple\" is not a TLS mode"),
        (json!({"workloads": [null]}), "spec.workloads[0]: this item is empty"),
        (json!({"resources": [{"container": "a", "limits": {"cpu": 0.5}}]}), "found 0.5. Put it in quotes"),
        (json!({"clusterProfileRef": {"name": "a", "namespace": ""}}), "namespace: namespace cannot be empty"),
    ] {
        let found = [strict, newest_required]
            .map(|check| findings(check, Kind::KnativeServing, json!({"spec": spec})))
            .concat();
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{found:?}");
    }
}

#[test]
fn times_and_urls_compare_by_value() {
    for (shape, pair, differs) in [
        (Shape::Time, ["2030-01-31T12:00:00Z", "2030-01-31T13:00:00+01:00"], false),
        (Shape::Time, ["2030-01-31T12:00:00Z", "2030-01-31T12:00:01Z"], true),
        (Shape::Url, ["http://a/%20", "HTTP://a/ "], false),
        (Shape::Url, ["http://a", "http://b"], true),
    ] {
        let values = pair.map(Value::from);
        let [new, old] = values.each_ref().map(|value| Document::of(value).unwrap());
        assert_eq!(shape.differs(new.root(), old.root(), Empty::Absent, &mut |_, _| true), differs, "{pair:?}");
    }
}

#[test]
fn an_older_operator_may_know_fewer_fields_and_demand_less() {
    let spec = json!({"ingress": {"gateway-api": {"enabled": true}}, "workloads": [{"env": [{}]}]});
    let (object, env) = (json!({"spec": spec}), "spec.workloads[0].env[0].container");
    let found = |release| {
        let mut report = Report::default();
        required(Kind::KnativeServing, Document::of(&object).unwrap().root(), Release::new(1, release), &mut report);
        Vec::from_iter(report.findings.iter().map(|finding| (finding.path.to_string(), finding.is_error())))
    };
    assert_eq!(found(21), [(env.into(), true), ("spec.ingress.gateway-api".into(), false)]);
    assert_eq!(found(22), [("spec.workloads[0].name".into(), true), (env.into(), true)]);
}
