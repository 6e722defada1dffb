use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::document::Document;
use crate::knative::ingress_class::Plugin;

const ALPHA: &str = "operator.knative.dev/v1alpha1";
const BETA: &str = "operator.knative.dev/v1beta1";

fn serving(api_version: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": "KnativeServing", "metadata": {"name": "main"}, "spec": spec})
}

fn converted(mut object: Value, desired: &str) -> Value {
    convert(&mut object, desired).unwrap();
    object
}

fn gateway(name: &str) -> Value {
    json!({"selector": {"app": name}})
}

#[test]
fn only_a_gateway_that_moves_makes_an_ingress() {
    let cases = [
        (json!({}), json!({})),
        (json!({"cluster-local-gateway": {}, "knative-ingress-gateway": {}}), json!({})),
        (
            json!({"cluster-local-gateway": gateway("a")}),
            json!({"ingress": {"istio": {"enabled": true, "knative-local-gateway": gateway("a")}}}),
        ),
        (
            json!({"knative-ingress-gateway": gateway("a"), "ingress": {}}),
            json!({"ingress": {"istio": {"knative-ingress-gateway": gateway("a")}}}),
        ),
        (
            json!({"cluster-local-gateway": gateway("a"), "ingress": {"istio": {"knative-local-gateway": gateway("b")}}}),
            json!({"ingress": {"istio": {"knative-local-gateway": gateway("b")}}}),
        ),
    ];
    for (alpha, beta) in cases {
        assert_eq!(converted(serving(ALPHA, alpha), BETA)["spec"], beta);
    }
}

#[test]
fn an_edit_in_v1beta1_wins() {
    let resources = |cpu: &str| json!([{"container": "webhook", "limits": {"cpu": cpu}}]);
    let beta =
        converted(serving(ALPHA, json!({"cluster-local-gateway": gateway("a"), "resources": resources("1")})), BETA);
    let after = |spec: Value| {
        let mut edited = beta.clone();
        edited["spec"] = spec;
        converted(edited, ALPHA)["spec"].take()
    };
    let istio = json!({"enabled": true, "knative-local-gateway": gateway("b")});
    assert_eq!(
        after(json!({"ingress": {"istio": istio}, "resources": resources("2")})),
        json!({"cluster-local-gateway": gateway("b"), "resources": resources("2")})
    );
    let kourier = json!({"ingress": {"kourier": {"enabled": true}}, "resources": []});
    assert_eq!(after(kourier.clone()), kourier);
}

#[test]
fn what_v1alpha1_held_stays_in_its_view_beside_what_is_hidden() {
    let spec = json!({"workloads": [{"name": "webhook"}]});
    let mut beta = converted(serving(ALPHA, spec.clone()), BETA);
    beta["spec"]["services"] = json!([{"name": "webhook"}]);
    assert_eq!(converted(beta, ALPHA)["spec"], spec);
}

#[test]
fn removing_a_gateway_in_v1alpha1_leaves_a_hidden_plugin_on() {
    let mut beta = converted(serving(ALPHA, json!({"knative-ingress-gateway": gateway("a")})), BETA);
    beta["spec"]["ingress"]["gateway-api"] = json!({"enabled": true});
    let mut alpha = converted(beta, ALPHA);
    let without_gateways = json!({"knative-ingress-gateway": null});
    json_patch::merge(&mut alpha["spec"], &without_gateways);
    json_patch::merge(&mut alpha["spec"], &json!({"ingress": {"istio": without_gateways}}));
    assert_eq!(plugins(&converted(alpha, BETA)), [Plugin::Istio, Plugin::GatewayApi]);
}

#[test]
fn an_edit_in_v1alpha1_wins() {
    let deployments = json!([{"name": "a", "hostNetwork": true}, {"name": "b", "hostNetwork": false}]);
    let spec = json!({"deployments": deployments, "ingress": {"gateway-api": {"enabled": true}}, "services": []});
    let mut alpha = converted(serving(BETA, spec), ALPHA);
    assert_eq!(alpha["spec"], json!({"deployments": [{"name": "a"}, {"name": "b"}], "ingress": {}}));
    alpha["spec"] = json!({"deployments": [{"name": "b", "replicas": 2}, {"name": "c"}]});
    assert_eq!(
        converted(alpha, BETA),
        serving(
            BETA,
            json!({"deployments": [{"name": "b", "replicas": 2, "hostNetwork": false}, {"name": "c"}], "services": []})
        )
    );
}

#[test]
fn a_domain_mapping_keeps_its_audience() {
    let status = json!({"address": {"url": "http://a.example", "audience": "a"}});
    let beta =
        json!({"apiVersion": "serving.knative.dev/v1beta1", "kind": "DomainMapping", "metadata": {}, "status": status});
    let alpha = converted(beta.clone(), "serving.knative.dev/v1alpha1");
    assert_eq!(alpha["status"], json!({"address": {"url": "http://a.example"}}));
    assert_eq!(converted(alpha, "serving.knative.dev/v1beta1"), beta);
}

#[test]
fn what_cannot_be_converted_says_why() {
    let with_memo = |text: String| {
        let mut object = serving(ALPHA, json!({}));
        object["metadata"]["annotations"] = json!({"kn-usher.io/conversion": text});
        object
    };
    let cases = [
        (with_memo("{".into()), BETA, "is damaged"),
        (with_memo(" ".repeat(256 << 10) + "{}"), BETA, "over the 256 KiB"),
        (with_memo(json!("x".repeat(9_000)).to_string()), BETA, "Restore it or remove it"),
        (serving(ALPHA, json!(7)), BETA, "spec is not a map"),
        (
            serving(ALPHA, json!({"ingress": [], "cluster-local-gateway": gateway("a")})),
            BETA,
            "spec.ingress is not a map",
        ),
        (serving(BETA, json!({"services": "x".repeat(300_000)})), ALPHA, "256 KiB"),
        (serving(BETA, json!({})), "serving.knative.dev/v1alpha1", "not \"serving.knative.dev/v1alpha1\""),
        (json!({"apiVersion": ALPHA, "kind": "KnativeEventing"}), BETA, "\"KnativeEventing\""),
    ];
    for (mut object, desired, cause) in cases {
        let message = convert(&mut object, desired).unwrap_err().to_string();
        assert!(message.contains(cause) && message.len() < 1024, "{message}");
    }
}

/// A map with any subset of those members.
fn some_of(members: Vec<(&'static str, BoxedStrategy<Value>)>) -> BoxedStrategy<Value> {
    let optional = |(name, value): (&'static str, BoxedStrategy<Value>)| {
        proptest::option::of(value.prop_map(move |value| (name.to_owned(), value)))
    };
    let members: Vec<_> = members.into_iter().map(optional).collect();
    members.prop_map(|members| Value::Object(members.into_iter().flatten().collect())).boxed()
}

fn any_serving(api_version: &'static str) -> impl Strategy<Value = Value> {
    let word = || "[ab]".prop_map(Value::from).boxed();
    let flag = || any::<bool>().prop_map(Value::from).boxed();
    let list = |item: BoxedStrategy<Value>| vec(item, 0..3).prop_map(Value::from).boxed();
    let gateway = || some_of(vec![("selector", some_of(vec![("app", word())])), ("servers", list(word()))]);
    let plugin = || some_of(vec![("enabled", flag()), ("http-port", word())]);
    let limits = || some_of(vec![("cpu", word()), ("storage", word()), ("example.com/gpu", word())]);
    let resources = || list(some_of(vec![("container", word()), ("limits", limits())]));
    let istio = vec![("enabled", flag()), ("knative-ingress-gateway", gateway()), ("knative-local-gateway", gateway())];
    let mut spec = vec![
        ("deployments", list(some_of(vec![("name", word()), ("hostNetwork", flag()), ("resources", resources())]))),
        ("ingress", some_of(vec![("istio", some_of(istio)), ("kourier", plugin()), ("gateway-api", plugin())])),
        ("resources", resources()),
        ("services", list(word())),
        ("version", word()),
    ];
    if api_version == ALPHA {
        spec.extend([("knative-ingress-gateway", gateway()), ("cluster-local-gateway", gateway())]);
    }
    let status = some_of(vec![("version", word()), ("annotations", word())]);
    let metadata = some_of(vec![("annotations", Just(json!({"team": "a"})).boxed())]);
    (some_of(vec![("spec", some_of(spec)), ("status", status)]), metadata).prop_map(move |(mut object, metadata)| {
        object["apiVersion"] = api_version.into();
        object["kind"] = "KnativeServing".into();
        object["metadata"] = metadata;
        object
    })
}

fn plugins(object: &Value) -> Vec<Plugin> {
    Plugin::enabled_by(Document::of(object).unwrap().root())
}

proptest! {
    #![proptest_config(crate::testing::seeded(1000))]

    #[test]
    fn v1alpha1_comes_back_whole_with_the_same_plugins(alpha in any_serving(ALPHA)) {
        let beta = converted(alpha.clone(), BETA);
        prop_assert_eq!(plugins(&beta), plugins(&alpha));
        prop_assert_eq!(&beta["spec"]["resources"], &alpha["spec"]["resources"]);
        prop_assert_eq!(converted(beta, ALPHA), alpha);
    }

    #[test]
    fn resources_survive_a_v1beta1_that_prunes_them(mut alpha in any_serving(ALPHA)) {
        v1alpha1::schema(Kind::KnativeServing).strip(&mut alpha, &Value::Null);
        let mut beta = converted(alpha.clone(), BETA);
        beta.get_mut("spec").and_then(|spec| spec.as_object_mut()?.remove("resources"));
        prop_assert_eq!(converted(beta, ALPHA), alpha);
    }

    #[test]
    fn v1beta1_comes_back_whole_from_a_pruned_v1alpha1(beta in any_serving(BETA)) {
        let mut alpha = converted(beta.clone(), ALPHA);
        prop_assert_eq!(v1alpha1::schema(Kind::KnativeServing).strip(&mut alpha, &Value::Null), None);
        prop_assert_eq!(converted(alpha, BETA), beta);
    }

    #[test]
    fn any_edit_in_v1beta1_survives_a_round_trip(alpha in any_serving(ALPHA), mut edited in any_serving(BETA)) {
        edited["metadata"] = converted(alpha, BETA)["metadata"].take();
        // Without the key, the annotation's copy would come back.
        edited["spec"]["resources"] = json!([]);
        let back = converted(converted(edited.clone(), ALPHA), BETA);
        prop_assert_eq!((&back["spec"], &back["status"]), (&edited["spec"], &edited["status"]));
    }
}
