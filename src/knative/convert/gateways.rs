//! v1alpha1 may set Istio's gateways at the top of `spec`. v1beta1 sets them only under `spec.ingress.istio`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::memo::is_default;
use super::{Unconvertible, map_at};

/// Each gateway's name at the top, and under `spec.ingress.istio`.
pub const NAMES: [(&str, &str); 2] =
    [("knative-ingress-gateway", "knative-ingress-gateway"), ("cluster-local-gateway", "knative-local-gateway")];

/// What [`nest`] did, so that [`unnest`] can undo it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Nested {
    #[serde(skip_serializing_if = "is_default")]
    pub moved: Vec<String>,
    /// Those without effect: empty, or overridden under `spec.ingress.istio`.
    #[serde(skip_serializing_if = "is_default")]
    pub idle: Map<String, Value>,
    #[serde(skip_serializing_if = "is_default")]
    made: Option<Parent>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Parent {
    Ingress,
    Istio,
}

/// Go clients write both gateways as `{}` when they set neither.
pub fn is_empty(gateway: &Value) -> bool {
    gateway.is_null() || gateway.as_object().is_some_and(|members| members.values().all(is_empty))
}

pub fn nest(object: &mut Value) -> Result<Nested, Unconvertible> {
    let mut nested = Nested::default();
    for (top, inner) in NAMES {
        let Some(gateway) = object.get_mut("spec").and_then(|spec| spec.as_object_mut()?.remove(top)) else { continue };
        let ingress = &object["spec"]["ingress"];
        if is_empty(&gateway) || !ingress["istio"][inner].is_null() {
            nested.idle.insert(top.to_owned(), gateway);
            continue;
        }
        if ingress.is_null() {
            // Istio is on without `spec.ingress`, and would be off with one that is silent about it.
            nested.made = Some(Parent::Ingress);
            map_at(object, &["spec", "ingress", "istio"])?.insert("enabled".to_owned(), true.into());
        } else if ingress["istio"].is_null() {
            nested.made = Some(Parent::Istio);
        }
        map_at(object, &["spec", "ingress", "istio"])?.insert(inner.to_owned(), gateway);
        nested.moved.push(top.to_owned());
    }
    Ok(nested)
}

/// Moves back what is there now, so a gateway that was edited stays edited and one that was removed stays removed.
pub fn unnest(spec: &mut Map<String, Value>, mut nested: Nested) {
    let mut moved_back = false;
    for (top, inner) in NAMES {
        let istio = spec.get_mut("ingress").and_then(|ingress| ingress.get_mut("istio")?.as_object_mut());
        let gateway = if nested.moved.iter().any(|name| name == top) {
            let istio = istio.filter(|istio| istio.get(inner).is_some_and(|gateway| !is_empty(gateway)));
            istio.and_then(|istio| istio.remove(inner)).inspect(|_| moved_back = true)
        } else {
            let is_overridden = istio.is_some_and(|istio| istio.contains_key(inner));
            nested.idle.remove(top).filter(|gateway| is_overridden || is_empty(gateway))
        };
        spec.extend(gateway.map(|gateway| (top.to_owned(), gateway)));
    }
    match (nested.made.filter(|_| moved_back), spec.get_mut("ingress")) {
        (Some(Parent::Ingress), Some(ingress)) if *ingress == json!({"istio": {"enabled": true}}) => {
            spec.remove("ingress");
        }
        (Some(Parent::Istio), Some(Value::Object(ingress))) if ingress.get("istio") == Some(&json!({})) => {
            ingress.remove("istio");
        }
        _ => {}
    }
}
