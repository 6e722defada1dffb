//! `RoutingValid`.

use super::{ConditionType, Fault, Verdict, findings};
use crate::api::condition::Status;
use crate::api::{Kind, Object, keys};
use crate::rules::guards::Context;
use crate::snapshot::{Excerpt, Meta, Snapshot};
use crate::syntax::Quoted;

pub const VALID: ConditionType = ConditionType { name: "RoutingValid", is_lazy: true };

pub fn judge(kind: Kind, excerpt: &Excerpt, meta: &Meta, status: &Status, context: &Context) -> Verdict {
    // What has not been listed yet could be the very cause of a stored fault.
    if context.snapshot.awaited > 0 && status.conditions.get(VALID.name).is_some_and(|stored| !stored.is_true()) {
        return Verdict::Silent;
    }
    if let Some(fault) = findings(kind, excerpt, meta, context) {
        return Verdict::Bad(fault);
    }
    let owner = if kind == Kind::Service { Kind::Route } else { kind };
    let mut ingresses = context.snapshot.ingresses.linked_to(owner, &meta.namespace, &meta.name);
    match ingresses.find(|ingress| ingress.status.observed_generation < ingress.meta.generation) {
        Some(ingress) => {
            let (name, class) = (Quoted(&ingress.meta.name), Quoted(&ingress.class));
            let origin = origin(&ingress.class, excerpt, context.snapshot, &context.policy.knative_namespace);
            let message = format!(
                "no plugin has picked up the Ingress {name}. Its class {class} {origin}. Install that plugin, or change the class"
            );
            Verdict::Pending(Fault::new("IngressNotPickedUp", message))
        }
        None => Verdict::Good,
    }
}

fn origin(class: &str, excerpt: &Excerpt, snapshot: &Snapshot, knative_namespace: &str) -> String {
    let document = excerpt.document();
    let annotation = document.root().annotations().first_of(keys::INGRESS_CLASS).filter(|field| field.text() == class);
    let setting = snapshot
        .network_configs
        .get(knative_namespace, "config-network")
        .and_then(|config| config.ingress_class.as_deref());
    match (annotation, setting) {
        (Some(annotation), _) => format!("comes from the annotation {}", annotation.key()),
        (None, Some(setting)) if setting == class => "comes from ingress-class in config-network".into(),
        (None, None) if class == crate::api::ingress_class::Plugin::Istio.class() => {
            "is Knative's default, as config-network names none".into()
        }
        _ => "is on the Ingress alone".into(),
    }
}
