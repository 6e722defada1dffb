use super::*;
use crate::knative::keys::ROUTE;
use crate::testing::{merged, owned_by, settings};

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
    let delete = |user| Case { user, ..update(revision.clone(), Value::Null) };
    let live =
        route("web", "status", json!([{"revisionName": "v1", "percent": 30}, {"revisionName": "v1", "percent": 10}]));
    let owner = object(Kind::Configuration, "cart", json!({}));
    let in_use = [live.clone(), owner.clone()];

    among(&in_use, delete("ada")).is_denied("revision-in-use", "\"web\" sends 40%");
    among(&in_use, delete("system:serviceaccount:other:controller")).is_denied("revision-in-use", "");
    among(&in_use, delete("system:serviceaccount:shop:controller")).passes();
    among(&in_use, delete("system:serviceaccount:kube-system:generic-garbage-collector")).passes();
    among(&[live.clone(), terminating(owner)], delete("ada")).passes();
    among(&[terminating(live)], delete("ada")).passes();
    let idle = |part| [route("web", part, json!([{"revisionName": "v1", "percent": 0, "tag": "old"}]))];
    among(&idle("spec"), delete("ada")).is_denied("revision-in-use", "names this Revision at 0%");
    among(&idle("status"), delete("ada")).passes();
    delete("ada").passes();
}

#[test]
fn a_configuration_has_one_route_when_the_rule_is_on() {
    let to_cart = |name| route(name, "spec", json!([{"configurationName": "cart"}, {"configurationName": "cart"}]));
    let policy = with_levels("configuration-in-use=deny");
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
    among(&claim("a.example.com", "bank"), mapping()).is_denied("domain-claim", "another namespace");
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

#[test]
fn only_routes_known_to_be_gone_are_stale() {
    let revision = annotated(Kind::Revision, json!({crate::knative::keys::ROUTES: "live,gone"}));
    let stored = || Case { origin: Some(Origin::Cluster), ..create(revision.clone()) };
    let live = [object(Kind::Route, "live", json!({}))];
    among(&live, stored()).is_warned("stale-hold", "the Route \"gone\" no longer exists");
    among(&live, create(revision.clone())).passes();
    stored().passes();
}

#[test]
fn every_stored_version_but_todays_blocks_an_upgrade() {
    let with = |storage: &str, stored: &[&str]| {
        let versions = json!([{"name": storage, "storage": true}]);
        let spec = json!({"group": "serving.knative.dev", "names": {"kind": "DomainMapping"}, "versions": versions});
        let rest = json!({"spec": spec, "status": {"storedVersions": stored}});
        let definition = object(Kind::CustomResourceDefinition, "domainmappings.serving.knative.dev", rest);
        Case { origin: Some(Origin::Cluster), ..create(definition) }
    };
    with("v1beta1", &["v1beta1"]).passes();
    with("v1beta1", &["v1alpha1", "v1beta1"]).is_denied("stored-version", "stored as \"v1alpha1\", so");
    with("v1alpha1", &["v1alpha1"]).is_denied("stored-version", "Store v1beta1, rewrite every object");
}

#[test]
fn without_spec_ingress_the_clusters_class_is_taken_to_be_served() {
    let asking = || create(annotated(Kind::Service, json!({CLASS: KOURIER})));
    among(&[serving(json!({})), network(KOURIER)], asking()).passes();
    among(&[on_openshift(serving(json!({})))], asking()).passes();
    among(&[serving(json!({"ingress": {"contour": {"enabled": true}}})), network(KOURIER)], asking())
        .is_warned("ingress-class-unserved", "leaves kourier off");
}
