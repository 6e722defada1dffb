//! `RoutingValid`.

use super::findings::{self, keep_stored_if_unsynced};
use super::{ConditionType, Fault, Pass, Verdict};
use crate::document::syntax::Quoted;
use crate::knative::Kind;
use crate::knative::condition::Condition;
use crate::world::Ingress;
use crate::world::model::Exposure;

pub const VALID: ConditionType = ConditionType {
    name: "RoutingValid",
    on: &[Kind::Service, Kind::Route, Kind::Configuration, Kind::Revision, Kind::DomainMapping],
    is_lazy: true,
    verdict,
};

const NOT_PICKED_UP: &str = "IngressNotPickedUp";

fn verdict(pass: &Pass, stored: Option<&Condition>) -> Verdict {
    let verdict = match (findings::verdict(pass, stored), ingress_not_picked_up(pass)) {
        (Verdict::Bad(fault), _) => Verdict::Bad(fault),
        (_, Some(fault)) if pass.is_past_grace() => Verdict::Bad(fault),
        (_, Some(_)) if stored.is_some_and(|stored| &*stored.reason == NOT_PICKED_UP) => Verdict::KeepStored,
        (milder, _) => milder,
    };
    keep_stored_if_unsynced(verdict, pass, stored)
}

fn ingress_not_picked_up(pass: &Pass) -> Option<Fault> {
    let meta = pass.object.meta;
    let owner = match meta.kind {
        // A Service's Route has the Service's name.
        Kind::Service | Kind::Route => Kind::Route,
        Kind::DomainMapping => Kind::DomainMapping,
        _ => return None,
    };
    let mut ingresses = pass.cluster.linked_to::<Ingress>(owner, &meta.namespace, &meta.name);
    let ingress = ingresses.find(|ingress| ingress.status.observed_generation < ingress.meta.generation)?;
    let (name, class, origin) = (Quoted(&ingress.meta.name), Quoted(&ingress.class), origin(&ingress.class, pass));
    let message = format!(
        "no plugin has picked up the Ingress {name}. Its class {class} {origin}. Install that plugin, or change the class"
    );
    Some(Fault::new(NOT_PICKED_UP, message))
}

fn origin(class: &str, pass: &Pass) -> String {
    let (meta, document) = (pass.object.meta, pass.object.document());
    match Exposure::of(meta.kind, &meta.namespace, document.root(), pass.cluster.settings()).class() {
        effective if effective.text() != class => "is on the Ingress alone".into(),
        effective if effective.is_written() => format!("comes from {}", effective.source()),
        _ => "is Knative's default, as config-network names none".into(),
    }
}
