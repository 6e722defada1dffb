//! The DomainMapping reconciler.
//!
//! ```text
//! claim ──▶ certificate ──▶ reference ──▶ Ingress ──▶ status
//! ```
//!
//! A step that fails ends the pass: later conditions keep their values, and children that exist stay.

mod children;
mod failure;
mod steps;
mod target;

#[cfg(test)]
mod tests;

use jiff::Timestamp;
use serde_json::json;

pub use target::{Address, TargetName};

use self::failure::Failure;
use super::{Action, Key, Reference};
use crate::knative::Kind;
use crate::knative::condition::{Condition, ConditionSet, READY, State};
use crate::world::model::Exposure;
use crate::world::{Cached, Change, DomainMapping, World};

const FINALIZER: &str = "domainmappings.serving.knative.dev";

const DOMAIN_CLAIMED: &str = "DomainClaimed";
const CERTIFICATE_PROVISIONED: &str = "CertificateProvisioned";
const REFERENCE_RESOLVED: &str = "ReferenceResolved";
const INGRESS_READY: &str = "IngressReady";
const SET: ConditionSet = ConditionSet(&[DOMAIN_CLAIMED, CERTIFICATE_PROVISIONED, REFERENCE_RESOLVED, INGRESS_READY]);

/// What the shell found out for this pass.
pub struct Inputs<'a> {
    /// Of the mapping's target.
    pub address: &'a Address,
    /// A child that the API server has just refused, by kind, and its words. The plan then only reports that.
    pub refused: Option<(Kind, &'a str)>,
    pub now: Timestamp,
}

/// One pass, as it is being worked out.
struct Pass<'a> {
    mapping: &'a Cached<DomainMapping>,
    exposure: Exposure<'a>,
    world: &'a World,
    inputs: &'a Inputs<'a>,
    scheme: &'a str,
    updates: Vec<Condition>,
    actions: Vec<Action>,
}

pub const KINDS_READ: [Kind; 7] = [
    Kind::DomainMapping,
    Kind::ClusterDomainClaim,
    Kind::Ingress,
    Kind::Certificate,
    Kind::Service,
    Kind::Route,
    Kind::CoreService,
];

pub fn has_synced(world: &World) -> bool {
    world.mappings.is_listed()
        && world.claims.is_listed()
        && world.ingresses.is_listed()
        && world.certificates.is_listed()
}

pub fn plan(mapping: &Cached<DomainMapping>, world: &World, inputs: &Inputs) -> Vec<Action> {
    let finalizer = Action::set_finalizer(mapping, FINALIZER, !mapping.meta.terminating);
    match (mapping.meta.terminating, finalizer) {
        (true, None) => Vec::new(),
        (true, Some(removal)) => release_claim(mapping, world).into_iter().chain([removal]).collect(),
        (false, Some(addition)) => vec![addition],
        (false, None) => {
            let (document, scheme) = (mapping.document(), &world.settings.network.external_scheme);
            let exposure = Exposure::of(Kind::DomainMapping, &mapping.meta.namespace, document.root(), &world.settings);
            let mut pass = Pass { mapping, exposure, world, inputs, scheme, updates: Vec::new(), actions: Vec::new() };
            let failure = pass.run().err();
            pass.finish(failure)
        }
    }
}

/// Whether its target was found for this generation, so that trouble in reading it again is no news.
pub fn is_resolved(mapping: &Cached<DomainMapping>) -> bool {
    let is_current = mapping.status.observed_generation == mapping.meta.generation;
    is_current && mapping.status.conditions.get(REFERENCE_RESOLVED).is_some_and(Condition::is_true)
}

fn release_claim(mapping: &Cached<DomainMapping>, world: &World) -> Option<Action> {
    let domain = Some(&mapping.meta.name).filter(|_| world.settings.network.autocreate_claims)?;
    match world.claims.get("", domain) {
        Some(claim) => {
            (claim.made_by_us && *claim.holder == *mapping.meta.namespace).then(|| Action::Delete(Reference::to(claim)))
        }
        // The cache may lack a claim that was just created, so a live read confirms that none is left behind.
        None => Some(Action::Confirm(Reference::absent(Kind::ClusterDomainClaim, "", domain))),
    }
}

impl Pass<'_> {
    fn finish(mut self, failure: Option<Failure>) -> Vec<Action> {
        let has_failed = failure.is_some();
        self.updates.extend(failure.map(|failure| failure.into_condition(self.mapping, self.inputs.now)));
        let Self { mapping, mut actions, .. } = self;
        let (stored, generation) = (&mapping.status, mapping.meta.generation);
        let conditions = SET.update(&stored.conditions, &self.updates, self.inputs.now);
        let url = format!("{}://{}", self.scheme, mapping.meta.name);
        let has_url = [&mapping.url, &mapping.address].iter().all(|stored| stored.as_deref() == Some(&url));
        if conditions != stored.conditions || stored.observed_generation != generation || !has_url {
            let status = json!({"observedGeneration": generation, "url": url, "address": {"url": url}, "conditions": conditions});
            actions.push(Action::PatchStatus(Reference::to(mapping), status));
        }
        let is_new = |ready: &&Condition| stored.conditions.get(READY) != Some(ready);
        // Knative has no reason for an Ingress that cannot be written, so that failure leaves Ready Unknown.
        let is_blocked = |ready: &&Condition| ready.state == State::False || has_failed;
        if let Some(ready) = conditions.get(READY).filter(is_new).filter(is_blocked) {
            let (reason, note) = (ready.reason.clone(), ready.message.clone());
            actions.push(Action::Warn { about: Reference::to(mapping), reason, note });
        }
        actions
    }
}

pub fn affected(change: &Change, world: &World) -> Vec<Key> {
    let (namespace, name, key) = (&change.namespace, &change.name, |it: &Cached<DomainMapping>| Key::of(&it.meta));
    match change.kind {
        Kind::DomainMapping => vec![Key::new(Kind::DomainMapping, namespace, name)],
        Kind::ClusterDomainClaim => world.mappings.named(name).map(key).collect(),
        // It could be a target, a Secret or a child.
        _ => world.mappings.linked_to(Kind::DomainMapping, namespace, name).map(key).collect(),
    }
}

pub fn everything(world: &World) -> Vec<Key> {
    world.mappings.all().map(|mapping| Key::of(&mapping.meta)).collect()
}
