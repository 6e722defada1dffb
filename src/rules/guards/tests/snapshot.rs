use super::*;
use crate::api::keys::ROUTE;
use crate::finding::{Level, Rule};
use crate::testing::{merged, owned_by, settings, snapshot};

fn among(objects: &[Value], case: Case) -> Case {
    Case { snapshot: snapshot(objects), ..case }
}

fn route(name: &str, part: &str, traffic: Value) -> Value {
    object(Kind::Route, name, json!({part: {"traffic": traffic}}))
}

fn terminating(object: Value) -> Value {
    merged(object, json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}))
}

#[test]
fn an_annotation_needs_a_plugin_that_the_cluster_has() {
    let asking = || create(annotated(Kind::Service, json!({CLASS: KOURIER})));
    asking().passes();
    among(&[serving(json!({}))], asking()).is_warned("ingress-class-unserved", "leaves kourier off");
    among(&[serving(json!({"ingress": {"kourier": {"enabled": true}}}))], asking()).passes();
}

#[test]
fn a_revision_with_traffic_is_deleted_only_by_cleaning_up() {
    let revision = owned_by(Kind::Configuration, "cart", object(Kind::Revision, "v1", json!({})));
    let policy = Policy { knative_namespace: "knative".into(), ..Policy::default() };
    let delete = |user| Case { user, policy: policy.clone(), ..update(revision.clone(), Value::Null) };
    let live =
        route("web", "status", json!([{"revisionName": "v1", "percent": 30}, {"revisionName": "v1", "percent": 10}]));
    let owner = object(Kind::Configuration, "cart", json!({}));
    let in_use = [live.clone(), owner.clone()];

    among(&in_use, delete("ada")).is_denied("revision-in-use", "\"web\" sends 40%");
    among(&in_use, delete("system:serviceaccount:shop:controller")).is_denied("revision-in-use", "");
    among(&in_use, delete("system:serviceaccount:knative:controller")).passes();
    among(&in_use, delete("system:serviceaccount:kube-system:generic-garbage-collector")).passes();
    among(&[live.clone(), terminating(owner)], delete("ada")).passes();
    among(&[terminating(live)], delete("ada")).passes();
    among(&[route("web", "spec", json!([{"revisionName": "v1", "percent": 0}]))], delete("ada")).passes();
    delete("ada").passes();
}

#[test]
fn a_configuration_has_one_route_when_the_rule_is_on() {
    let to_cart = |name| route(name, "spec", json!([{"configurationName": "cart"}, {"configurationName": "cart"}]));
    let policy = Policy { levels: [(Rule::ConfigurationInUse, Level::Deny)].into(), ..Policy::default() };
    let second = || Case { policy: policy.clone(), ..create(to_cart("second")) };
    let held_by = |route: &str| object(Kind::Configuration, "cart", json!({"metadata": {"labels": {ROUTE: route}}}));
    let of_a_service = [owned_by(Kind::Service, "first", object(Kind::Configuration, "cart", json!({})))];

    among(&of_a_service, create(to_cart("second"))).passes();
    among(&of_a_service, second())
        .is_denied("configuration-in-use", "\"cart\" belongs to the Route \"first\", so the Route \"second\"");
    among(&[to_cart("first")], second()).is_denied("configuration-in-use", "\"first\"");
    among(&[held_by("second"), to_cart("first"), to_cart("second")], second()).passes();
    among(&[held_by("gone"), to_cart("second")], second()).passes();
}

#[test]
fn a_domain_needs_a_claim_of_its_own_namespace() {
    let mapping = || create(object(Kind::DomainMapping, "a.example.com", json!({})));
    let claim =
        |domain, holder: &str| [object(Kind::ClusterDomainClaim, domain, json!({"spec": {"namespace": holder}}))];
    mapping().passes();
    among(&claim("a.example.com", "shop"), mapping()).passes();
    among(&claim("a.example.com", "bank"), mapping()).is_denied("domain-claim", "namespace \"bank\"");
    let unclaimed = among(&claim("b.example.com", "shop"), mapping());
    unclaimed.is_warned("domain-claim", r#"metadata: {name: "a.example.com"}, spec: {namespace: "shop"}"#);
    Case { settings: settings(json!({"config-network": {"autocreate-cluster-domain-claims": "true"}})), ..unclaimed }
        .passes();
}

#[test]
fn a_mapping_needs_port_80_and_its_secret() {
    let spec = json!({"ref": {"apiVersion": "v1", "kind": "Service", "name": "web"}, "tls": {"secretName": "tls"}});
    let mapping = || create(object(Kind::DomainMapping, "a.example.com", json!({"spec": spec})));
    let core = |kind: &str, name: &str, port: u16| {
        [json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": {"ports": [{"port": port}]}})]
    };
    among(&core("Service", "web", 80), mapping()).passes();
    among(&core("Service", "web", 8080), mapping()).is_warned("reference-missing", "no port 80");
    among(&core("Secret", "tls", 0), mapping()).passes();
    among(&core("Secret", "other", 0), mapping()).is_warned("reference-missing", "no Secret \"tls\"");
}
