//! The objects that tell the API server to call us, and what we keep current in each.

use serde_json::{Value, json};

use crate::knative::Kind;
use crate::knative::config::Settings;
use crate::knative::config::detection::Source;
use crate::knative::release::V1_19;
use crate::rules::Endpoint;
use crate::rules::stock;

#[derive(Clone, Debug)]
pub struct Registration {
    pub kind: Kind,
    pub name: String,
    /// Set for stock's own, which are shipped incomplete and left to its webhook to fill in.
    stock: Option<Endpoint>,
}

/// Knative's namespace, with which its registrations are deleted.
pub struct Owner {
    reference: Value,
    /// `None` while nothing tells the release, and what is stored is the best guess.
    is_controller: Option<bool>,
}

impl Owner {
    pub fn new(reference: Value, settings: &Settings) -> Self {
        let is_sure = settings.detected().source != Source::Default;
        Self { reference, is_controller: is_sure.then_some(settings.release <= V1_19) }
    }
}

impl Registration {
    pub fn ours(name: &str) -> [Self; 2] {
        [Kind::MutatingWebhooks, Kind::ValidatingWebhooks].map(|kind| Self { kind, name: name.into(), stock: None })
    }

    pub fn stocks() -> [Self; 3] {
        [
            (Kind::MutatingWebhooks, "webhook.serving.knative.dev", Endpoint::Defaulting),
            (Kind::ValidatingWebhooks, "validation.webhook.serving.knative.dev", Endpoint::ResourceValidation),
            (Kind::ValidatingWebhooks, "config.webhook.serving.knative.dev", Endpoint::ConfigValidation),
        ]
        .map(|(kind, name, endpoint)| Self { kind, name: name.into(), stock: Some(endpoint) })
    }

    pub fn conversion(crd: &str) -> Self {
        Self { kind: Kind::CustomResourceDefinition, name: crd.into(), stock: None }
    }

    pub fn is_stocks(&self) -> bool {
        self.stock.is_some()
    }

    /// Each `caBundle` that is ours to keep, in base64.
    pub fn bundles(&self, object: &Value) -> Vec<String> {
        let mut object = object.clone();
        self.webhooks(&mut object)
            .iter()
            .filter_map(|webhook| webhook["clientConfig"]["caBundle"].as_str().map(String::from))
            .collect()
    }

    /// The object as it should be.
    pub fn desired(&self, object: &Value, bundle: &str, owner: Option<&Owner>) -> Value {
        let mut object = object.clone();
        for webhook in self.webhooks(&mut object) {
            webhook["clientConfig"]["caBundle"] = bundle.into();
            if let Some(endpoint) = self.stock {
                complete(webhook, endpoint);
            }
        }
        if let (Some(_), Some(owner)) = (self.stock, owner) {
            let (mut reference, references) = (owner.reference.clone(), &mut object["metadata"]["ownerReferences"]);
            let stored = references.pointer("/0/controller").and_then(Value::as_bool);
            reference["controller"] = owner.is_controller.or(stored).unwrap_or(false).into();
            *references = json!([reference]);
        }
        object
    }

    fn webhooks<'a>(&self, object: &'a mut Value) -> Vec<&'a mut Value> {
        if self.kind == Kind::CustomResourceDefinition {
            return object.pointer_mut("/spec/conversion/webhook").into_iter().collect();
        }
        let all = object.get_mut("webhooks").and_then(Value::as_array_mut).into_iter().flatten();
        all.filter(|webhook| self.stock.is_none() || webhook["name"] == *self.name).collect()
    }
}

/// Exactly as stock's webhook does it, or the two would undo each other's work during a rollout.
fn complete(webhook: &mut Value, endpoint: Endpoint) {
    if let Some(service) = webhook["clientConfig"].get_mut("service") {
        service["path"] = endpoint.path().into();
    }
    webhook["rules"] = match endpoint {
        Endpoint::ConfigValidation => json!([{
            "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps/*"],
            "operations": ["CREATE", "UPDATE"], "scope": "Namespaced",
        }]),
        Endpoint::ResourceValidation => rules(&["CREATE", "UPDATE", "DELETE"]),
        _ => rules(&["CREATE", "UPDATE"]),
    };
    if endpoint != Endpoint::ConfigValidation {
        let opt_out = json!({"key": "webhooks.knative.dev/exclude", "operator": "DoesNotExist"});
        let expressions = &mut webhook["namespaceSelector"]["matchExpressions"];
        let is_foreign = |expression: &&Value| !expression["key"].as_str().unwrap_or_default().contains("knative.dev");
        *expressions = [&opt_out]
            .into_iter()
            .chain(expressions.as_array().into_iter().flatten().filter(is_foreign))
            .cloned()
            .collect();
    }
    if endpoint == Endpoint::Defaulting {
        webhook["reinvocationPolicy"] = "IfNeeded".into();
    }
}

fn rules(operations: &[&str]) -> Value {
    let mut kinds = stock::KINDS.to_vec();
    kinds.sort_by_key(|kind| (kind.group(), kind.version(), kind.plural()));
    let rule = |kind: Kind| {
        json!({
            "apiGroups": [kind.group()], "apiVersions": [kind.version()],
            "resources": [kind.plural(), format!("{}/status", kind.plural())],
            "operations": operations, "scope": "*",
        })
    };
    kinds.into_iter().map(rule).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_our_own_only_the_bundle_changes() {
        let with =
            |config: Value| json!({"metadata": {}, "webhooks": [{"name": "a", "rules": [1], "clientConfig": config}]});
        let desired = Registration::ours("kn-usher")[0].desired(
            &with(json!({"url": "u"})),
            "CA",
            Some(&Owner::new(json!({}), &Settings::default())),
        );
        assert_eq!(desired, with(json!({"url": "u", "caBundle": "CA"})));
    }

    #[test]
    fn the_namespace_controls_knatives_own_until_1_19() {
        let is_controller = |stored: bool, settings: Settings| {
            let object = json!({"metadata": {"ownerReferences": [{"controller": stored}]}});
            let desired = Registration::stocks()[0].desired(&object, "CA", Some(&Owner::new(json!({}), &settings)));
            desired["metadata"]["ownerReferences"] == json!([{"controller": true}])
        };
        let of = |release| Settings::of_flag(Some(release));
        assert!(is_controller(false, of(V1_19)) && !is_controller(true, of(V1_19.next())));
        assert!(is_controller(true, Settings::default()) && !is_controller(false, Settings::default()));
    }

    #[test]
    fn a_crd_without_a_webhook_is_left_alone() {
        let crd = json!({"spec": {"conversion": {"strategy": "None"}}});
        assert_eq!(Registration::conversion("x").desired(&crd, "CA", None), crd);
    }

    #[test]
    fn stocks_are_completed_and_foreign_parts_kept() {
        let [registration, ..] = Registration::stocks();
        let selector = json!({"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "control-plane"}, {"key": "old.knative.dev/x"}]});
        let stored = json!({"metadata": {}, "webhooks": [
            {"name": registration.name, "clientConfig": {"service": {}}, "namespaceSelector": selector},
            {"name": "other"},
        ]});
        let desired = registration.desired(&stored, "CA", None);
        let webhook = &desired["webhooks"][0];
        assert_eq!(webhook["clientConfig"], json!({"service": {"path": "/defaulting"}, "caBundle": "CA"}));
        assert_eq!(webhook["rules"][0]["resources"], json!(["metrics", "metrics/status"]));
        let expressions =
            json!([{"key": "webhooks.knative.dev/exclude", "operator": "DoesNotExist"}, {"key": "control-plane"}]);
        assert_eq!(webhook["namespaceSelector"], json!({"matchLabels": {"a": "b"}, "matchExpressions": expressions}));
        assert_eq!(desired["webhooks"][1], json!({"name": "other"}));
        assert_eq!(registration.desired(&desired, "CA", None), desired);
    }
}
