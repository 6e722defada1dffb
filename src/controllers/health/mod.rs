//! The `health` reconciler: conditions of our own on Knative's objects. None of them affects Ready.
//!
//! Each file gives a [`Verdict`] on the present. This one decides what that does to the stored condition.

mod dependents;
mod revision;
mod routing;
mod serving;
mod findings;

#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

pub use dependents::Dependents;

use super::{Action, Key, Plan, Reference};
use crate::finding::{Rule, Severity};
use crate::knative::Kind;
use crate::knative::condition::{Condition, Conditions, State};
use crate::rules::Context;
use crate::rules::guards::Policy;
use crate::world::{Entry, Lister, Lookup, Reads, World, has_opted_out};

/// Every condition that we write.
const CONDITIONS: [ConditionType; 4] =
    [serving::INGRESS_CONFIGURED, serving::WORKLOADS_HEALTHY, routing::VALID, revision::DEPLOYMENT_HEALTHY];

/// For a condition's message. An Event takes 1 KiB.
const MAX_MESSAGE: usize = 900;

struct ConditionType {
    name: &'static str,
    on: &'static [Kind],
    /// Whether it is written only once there is a fault, so that healthy objects cost no writes.
    is_lazy: bool,
    verdict: fn(&Pass, Option<&Condition>) -> Verdict,
}

pub struct Clock {
    pub now: Timestamp,
    /// How long a fault that may pass by itself is given to do so.
    pub grace: SignedDuration,
    pub pending_since: Option<Timestamp>,
}

/// One look at one object.
struct Pass<'a> {
    object: Entry<'a>,
    context: &'a Context<'a>,
    cluster: Lister<'a>,
    clock: &'a Clock,
    has_pending_fault: Cell<bool>,
    is_waiting: Cell<bool>,
    findings: RefCell<Vec<(Rule, Severity)>>,
}

struct Fault {
    reason: Box<str>,
    message: Box<str>,
}

enum Verdict {
    Good,
    /// True, with a reason. Argo CD takes any False condition as Degraded, and a warning must not cause that.
    Warning(Fault),
    Bad(Fault),
    /// Bad, if it lasts for the grace period.
    Pending(Fault),
    Unknown(Fault),
    /// Whatever is stored stands.
    KeepStored,
    /// The condition has no meaning for this object.
    Remove,
}

impl Fault {
    fn new(reason: &str, message: impl AsRef<str>) -> Self {
        let message = message.as_ref();
        let shown = &message[..message.floor_char_boundary(MAX_MESSAGE + 50)];
        let ellipsis = if shown.len() < message.len() { "..." } else { "" };
        Self { reason: reason.into(), message: [shown, ellipsis].concat().into() }
    }
}

impl Pass<'_> {
    /// Whether a pending fault has outlasted the grace period. Calling this starts the timer, and a pass that does
    /// not call it resets the timer.
    fn is_past_grace(&self) -> bool {
        self.has_pending_fault.set(true);
        self.clock.pending_since.unwrap_or(self.clock.now) + self.clock.grace <= self.clock.now
    }
}

/// Every condition that we write, and on which kind.
pub fn condition_types() -> impl Iterator<Item = (Kind, &'static str)> {
    CONDITIONS.into_iter().flat_map(|condition| condition.on.iter().map(move |kind| (*kind, condition.name)))
}

/// A ConfigMap has no status, so its findings are only Events.
fn is_judged(kind: Kind) -> bool {
    kind == Kind::ConfigMap || condition_types().any(|(on, _)| on == kind)
}

pub fn kinds_read(policy: &Policy) -> BTreeSet<Kind> {
    let guards = policy.guards_of_stored_objects().filter(|guard| guard.judges.iter().copied().any(is_judged));
    let own = Kind::all().filter(|kind| is_judged(*kind)).chain([Kind::Ingress, Kind::Deployment, Kind::Namespace]);
    guards.flat_map(|guard| guard.reads).copied().chain(own).collect()
}

pub fn everything(world: &World) -> Vec<Key> {
    let entries = Kind::all().filter(|kind| is_judged(*kind)).flat_map(|kind| world.store(kind).entries());
    entries.filter(|entry| entry.excerpt.is_some()).map(|entry| Key::of(entry.meta)).collect()
}

/// `reads` takes note of every other object that the plan depends on.
pub fn plan(key: &Key, context: &Context, clock: &Clock, reads: &Reads) -> Plan {
    let object = context.world.store(key.kind).find(&key.namespace, &key.name).found();
    // Without an excerpt, it is Knative's copy of a Service.
    let Some(object) = object.filter(|it| it.excerpt.is_some() && !it.meta.terminating) else { return Plan::default() };
    let cluster = Lister::new(context.world, Some(reads));
    match cluster.find(Kind::Namespace, "", &key.namespace) {
        Lookup::Found(namespace) if has_opted_out(namespace) => return remove_conditions(object).into(),
        // Its labels are on their way, and bring on another pass.
        Lookup::Absent => return Plan::default(),
        Lookup::Unknown if cluster.awaits(Kind::Namespace) => return Plan { is_waiting: true, ..Plan::default() },
        _ => {}
    }
    let (has_pending_fault, is_waiting, findings) = Default::default();
    let pass = Pass { object, context, cluster, clock, has_pending_fault, is_waiting, findings };
    let actions = match object.status {
        Some(status) => update_conditions(&pass, &status.conditions),
        None => match findings::verdict(&pass, None) {
            Verdict::Warning(fault) | Verdict::Bad(fault) => vec![event(&pass, fault)],
            _ => Vec::new(),
        },
    };
    let pending_since = pass.has_pending_fault.get().then(|| clock.pending_since.unwrap_or(clock.now));
    let again_at = pending_since.map(|since| since + clock.grace).filter(|deadline| *deadline > clock.now);
    Plan { actions, again_at, pending_since, is_waiting: pass.is_waiting.get(), findings: pass.findings.take() }
}

fn remove_conditions(object: Entry) -> Vec<Action> {
    let Some(status) = object.status else { return Vec::new() };
    let mut conditions = status.conditions.clone();
    condition_types().filter(|(on, _)| *on == object.meta.kind).for_each(|(_, name)| conditions.remove(name));
    let patch = || Action::PatchStatus(Reference::of(object.meta), json!({"conditions": conditions}));
    Vec::from_iter((conditions != status.conditions).then(patch))
}

fn update_conditions(pass: &Pass, before: &Conditions) -> Vec<Action> {
    let (mut conditions, mut actions) = (before.clone(), Vec::new());
    for condition_type in CONDITIONS.iter().filter(|it| it.on.contains(&pass.object.meta.kind)) {
        let stored = before.get(condition_type.name);
        let (state, fault) = match (condition_type.verdict)(pass, stored) {
            Verdict::KeepStored => continue,
            Verdict::Remove => {
                conditions.remove(condition_type.name);
                continue;
            }
            Verdict::Good => (State::True, Fault::new("", "")),
            Verdict::Warning(fault) => (State::True, fault),
            Verdict::Bad(fault) => (State::False, fault),
            Verdict::Pending(fault) if pass.is_past_grace() => (State::False, fault),
            // During the grace period a stored condition is left as it is, as a pending fault's details change often.
            Verdict::Pending(_) if stored.is_some() => continue,
            Verdict::Pending(fault) | Verdict::Unknown(fault) => (State::Unknown, fault),
        };
        let is_a_fault = state != State::Unknown && !fault.reason.is_empty();
        if condition_type.is_lazy && stored.is_none() && !is_a_fault {
            continue;
        }
        let condition = Condition::new(condition_type.name, state).because(&fault.reason, fault.message.clone());
        conditions.set(condition.advisory(), pass.clock.now);
        if is_a_fault && stored.is_none_or(|stored| (stored.state, &stored.reason) != (state, &fault.reason)) {
            actions.push(event(pass, fault));
        }
    }
    if conditions != *before {
        actions.insert(0, Action::PatchStatus(Reference::of(pass.object.meta), json!({"conditions": conditions})));
    }
    actions
}

fn event(pass: &Pass, fault: Fault) -> Action {
    Action::Warn { about: Reference::of(pass.object.meta), reason: fault.reason, note: fault.message }
}
