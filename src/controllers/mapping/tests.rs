//! What only a planner can show. Each reason is reached on a real cluster, in `tests/cluster/mapping.rs`.

use serde_json::Value;

use super::target::Backend;
use super::*;
use crate::document::Document;
use crate::testing::{at, merged, object, settings, stored, world};

fn mapping(rest: Value) -> Value {
    let spec = json!({"ref": {"apiVersion": "serving.knative.dev/v1", "kind": "Service", "name": "cart"}});
    merged(
        object(Kind::DomainMapping, "shop.example", json!({"metadata": {"finalizers": [FINALIZER]}, "spec": spec})),
        rest,
    )
}

fn claim(namespace: &str, manager: &str) -> Value {
    let rest =
        json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": manager}}, "spec": {"namespace": namespace}});
    object(Kind::ClusterDomainClaim, "shop.example", rest)
}

fn actions(objects: &[Value], autocreate: bool) -> Vec<Action> {
    let settings = settings(
        json!({"config-network": {"autocreate-cluster-domain-claims": autocreate.to_string(), "external-domain-tls": "Enabled"}}),
    );
    let mut world = world(objects);
    world.settings = settings.clone().into();
    let address = Ok("http://cart.shop.svc.cluster.local".into());
    plan(&stored(&objects[0]), &world, &Inputs { address: &address, refused: None, now: at(0) })
}

#[test]
fn a_second_pass_writes_nothing() {
    let (mut objects, mut created) = (vec![mapping(json!({}))], Vec::new());
    for action in actions(&objects, true) {
        match action {
            Action::Create(new, content) => {
                let identity = json!({"apiVersion": new.kind.api_version(), "kind": new.kind.name(), "metadata": {"name": new.name}});
                objects.push(merged(content, identity));
                created.push(new.kind.name());
            }
            Action::PatchStatus(_, status) => objects[0]["status"] = status,
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(created, ["ClusterDomainClaim", "Certificate", "Ingress"]);
    assert_eq!(actions(&objects, true), []);
}

#[test]
fn only_a_claim_that_we_made_for_this_namespace_goes_with_the_mapping() {
    let leaving = mapping(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    let deletes = |claim, autocreate| {
        matches!(actions(&[leaving.clone(), claim], autocreate)[..], [Action::Delete(_), Action::Patch(..)])
    };
    assert!(deletes(claim("shop", "kn-usher"), true));
    for (claim, autocreate) in
        [(claim("shop", "helm"), true), (claim("other", "kn-usher"), true), (claim("shop", "kn-usher"), false)]
    {
        assert!(!deletes(claim, autocreate));
    }
}

#[test]
fn an_address_must_be_a_service_of_the_mappings_namespace() {
    for (url, expected) in [
        ("http://cart.shop.svc.cluster.local", Ok("cart")),
        ("https://cart.shop.svc.cluster.local/", Ok("cart")),
        ("http://cart.shop.svc.cluster.local/v1", Err("has a path")),
        ("http://cart.other.svc.cluster.local", Err("is not of the form")),
        ("http://a.cart.shop.svc.cluster.local", Err("is not of the form")),
        ("cart", Err("is not of the form")),
    ] {
        match (Backend::at(&Ok(url.into()), "shop", "cluster.local"), expected) {
            (Ok(backend), Ok(service)) => assert_eq!(backend.service, service),
            (Err(fault), Err(cause)) => assert!(fault.contains(cause), "{fault}"),
            _ => panic!("{url}"),
        }
    }
}

#[test]
fn a_target_is_in_the_mappings_namespace_and_may_list_its_addresses() {
    let named = |reference: Value| TargetName::of(&stored(&mapping(json!({"spec": {"ref": reference}}))));
    assert!(named(json!({"namespace": "other"})).is_err_and(|fault| fault.contains("\"other\"")));
    let target = json!({"status": {"address": {"url": "single"}, "addresses": [{"name": "a", "url": "first"}, {"name": "b", "url": "second"}]}});
    let address =
        |reference| named(reference).unwrap().address_in(Document::of(&target).unwrap().root(), "cluster.local").ok();
    assert_eq!(
        [json!({}), json!({"address": "b"}), json!({"address": "c"})].map(address),
        [Some("first".into()), Some("second".into()), None]
    );
}

#[test]
fn a_refusal_in_new_words_is_written_only_after_a_while() {
    let settings = settings(json!({"config-network": {"autocreate-cluster-domain-claims": "true"}}));
    let mut world = World::default();
    world.settings = settings.clone().into();
    let status = |mapping: &Value, words, second| {
        let inputs =
            Inputs { address: &Err(String::new()), refused: Some((Kind::ClusterDomainClaim, words)), now: at(second) };
        let Action::PatchStatus(_, status) = plan(&stored(mapping), &world, &inputs).into_iter().next()? else {
            panic!()
        };
        Some(status)
    };
    let refused = mapping(json!({"status": status(&mapping(json!({})), "request 1", 0)}));
    assert_eq!(status(&refused, "request 2", 299), None);
    assert!(status(&refused, "request 3", 300).unwrap().to_string().contains("request 3"));
}
