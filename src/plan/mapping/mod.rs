//! The DomainMapping reconciler.
//!
//! ```text
//! claim ──▶ certificate ──▶ reference ──▶ Ingress ──▶ status
//! ```
//!
//! A step that fails ends the pass: later conditions keep their values, and children that exist stay.

mod children;
mod steps;
mod target;

#[cfg(test)]
mod tests;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

pub use target::{Address, TargetName};

use super::{Action, Change, Key, Plan, Reference};
use crate::api::Kind;
use crate::api::condition::{Condition, ConditionSet, READY, State};
use crate::json::Field;
use crate::rules::guards::Context;
use crate::snapshot::{Cached, DomainClaim, DomainMapping, Snapshot};

const FINALIZER: &str = "domainmappings.serving.knative.dev";

const DOMAIN_CLAIMED: &str = "DomainClaimed";
const CERTIFICATE_PROVISIONED: &str = "CertificateProvisioned";
const REFERENCE_RESOLVED: &str = "ReferenceResolved";
const INGRESS_READY: &str = "IngressReady";
const SET: ConditionSet = ConditionSet(&[DOMAIN_CLAIMED, CERTIFICATE_PROVISIONED, REFERENCE_RESOLVED, INGRESS_READY]);

/// What the shell found out for this pass.
pub struct Findings<'a> {
    /// Of the mapping's target.
    pub address: &'a Address,
    /// A child that the API server has just refused, by kind, and its words. The plan then only reports that.
    pub refused: Option<(&'a str, &'a str)>,
    pub now: Timestamp,
}

/// One pass, as it is being worked out.
struct Pass<'a> {
    mapping: &'a Cached<DomainMapping>,
    object: Field<'a>,
    context: &'a Context<'a>,
    findings: &'a Findings<'a>,
    scheme: &'a str,
    updates: Vec<Condition>,
    actions: Vec<Action>,
}

pub fn is_informed(snapshot: &Snapshot) -> bool {
    snapshot.mappings.listed && snapshot.claims.listed && snapshot.ingresses.listed && snapshot.certificates.listed
}

pub fn plan(mapping: &Cached<DomainMapping>, context: &Context, findings: &Findings) -> Plan {
    let finalizer = Action::set_finalizer(mapping, FINALIZER, !mapping.meta.terminating);
    match (mapping.meta.terminating, finalizer) {
        (true, None) => Vec::new(),
        (true, Some(removal)) => release_claim(mapping, context).into_iter().chain([removal]).collect(),
        (false, Some(addition)) => vec![addition],
        (false, None) => {
            let (document, scheme) = (mapping.excerpt.document(), &context.settings.network.external_scheme);
            let (object, updates, actions) = (document.root(), Vec::new(), Vec::new());
            let mut pass = Pass { mapping, object, context, findings, scheme, updates, actions };
            if let Err(failure) = pass.run() {
                pass.updates.push(if findings.refused.is_some() {
                    debounced(failure, mapping, findings.now)
                } else {
                    failure
                });
            }
            pass.finish()
        }
    }
    .into()
}

/// The API server's words for a refusal can differ each time, and to write each would bring on the next attempt at once.
fn debounced(refusal: Condition, mapping: &Cached<DomainMapping>, now: Timestamp) -> Condition {
    const STANDS_FOR: SignedDuration = SignedDuration::from_mins(5);
    let our_words = |condition: &Condition| condition.message.split(": ").next().map(String::from);
    let is_recent = |stored: &&Condition| stored.last_transition_time.is_some_and(|time| now < time + STANDS_FOR);
    let stored = mapping.status.conditions.get(&refusal.kind).filter(is_recent);
    stored.filter(|stored| our_words(stored) == our_words(&refusal)).cloned().unwrap_or(refusal)
}

/// Whether its target was found for this generation, so that trouble in reading it again is no news.
pub fn is_resolved(mapping: &Cached<DomainMapping>) -> bool {
    let is_current = mapping.status.observed_generation == mapping.meta.generation;
    is_current && mapping.status.conditions.get(REFERENCE_RESOLVED).is_some_and(Condition::is_true)
}

fn release_claim(mapping: &Cached<DomainMapping>, context: &Context) -> Option<Action> {
    let domain = Some(&mapping.meta.name).filter(|_| context.settings.network.autocreate_claims)?;
    match context.snapshot.claims.get("", domain) {
        Some(claim) => {
            (claim.made_by_us && claim.holder == mapping.meta.namespace).then(|| Action::Delete(Reference::to(claim)))
        }
        // One made a moment ago would be left behind for good.
        None => Some(Action::Confirm(Reference::absent::<DomainClaim>("", domain))),
    }
}

impl Pass<'_> {
    fn finish(self) -> Vec<Action> {
        let Self { mapping, mut actions, .. } = self;
        let (stored, generation) = (&mapping.status, mapping.meta.generation);
        let conditions = SET.update(&stored.conditions, &self.updates, self.findings.now);
        let url = format!("{}://{}", self.scheme, mapping.meta.name);
        let has_url = [&mapping.url, &mapping.address].iter().all(|stored| stored.as_deref() == Some(&url));
        if conditions != stored.conditions || stored.observed_generation != generation || !has_url {
            let status = json!({"observedGeneration": generation, "url": url, "address": {"url": url}, "conditions": conditions});
            actions.push(Action::PatchStatus(Reference::to(mapping), status));
        }
        let is_new = |ready: &&Condition| stored.conditions.get(READY) != Some(ready);
        let is_blocked =
            |ready: &&Condition| ready.state == State::False || ready.message.starts_with(steps::NO_INGRESS);
        if let Some(ready) = conditions.get(READY).filter(is_new).filter(is_blocked) {
            actions.push(Action::Warn {
                about: Reference::to(mapping),
                reason: ready.reason.clone(),
                note: ready.message.clone(),
            });
        }
        actions
    }
}

pub fn affected(change: &Change, snapshot: &Snapshot) -> Vec<Key> {
    match change.kind {
        Some(Kind::DomainMapping) => vec![Key::new(Kind::DomainMapping, change.namespace, change.name)],
        _ => snapshot
            .mappings_near(change.namespace, change.name)
            .into_iter()
            .map(|mapping| Key::of(Kind::DomainMapping, &mapping.meta))
            .collect(),
    }
}

pub fn everything(snapshot: &Snapshot) -> Vec<Key> {
    snapshot.mappings.all().map(|mapping| Key::of(Kind::DomainMapping, &mapping.meta)).collect()
}
