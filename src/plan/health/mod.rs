//! The `health` reconciler: conditions of our own on Knative's objects. None of them affects Ready.
//!
//! Each file gives a [`Verdict`] on the present. This one decides what that does to the stored condition.

mod revision;
mod routing;
mod serving;

#[cfg(test)]
mod tests;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{Action, Change, Key, Plan, Reference};
use crate::api::Kind;
use crate::api::condition::{Condition, State, Status};
use crate::finding::{Report, Rule, Severity};
use crate::rules::Request;
use crate::rules::guards::{self, Context};
use crate::snapshot::{Cached, Excerpt, Meta, Snapshot, Tabled};

/// Every condition that we write, and on which kind.
pub const CONDITION_TYPES: &[(Kind, &str)] = &[
    (Kind::KnativeServing, serving::INGRESS_CONFIGURED.name),
    (Kind::KnativeServing, serving::WORKLOADS_HEALTHY.name),
    (Kind::Service, routing::VALID.name),
    (Kind::Route, routing::VALID.name),
    (Kind::DomainMapping, routing::VALID.name),
    (Kind::Revision, revision::DEPLOYMENT_HEALTHY.name),
];

/// For a condition's message. An Event takes 1 KiB.
const MAX_MESSAGE: usize = 900;

pub struct Clock {
    pub now: Timestamp,
    /// How long a fault that may pass by itself is given to do so.
    pub grace: SignedDuration,
    pub pending_since: Option<Timestamp>,
}

struct Fault {
    reason: Box<str>,
    message: Box<str>,
}

enum Verdict {
    Good,
    Bad(Fault),
    /// Bad, if it lasts for the grace period.
    Pending(Fault),
    Unknown(Fault),
    /// Whatever is stored stands.
    Silent,
}

/// One of our condition types.
struct ConditionType {
    name: &'static str,
    /// Whether it is written only once it has been False, so that healthy objects cost no writes.
    is_lazy: bool,
}

impl Fault {
    fn new(reason: &str, message: impl AsRef<str>) -> Self {
        let message = message.as_ref();
        let shown = &message[..message.floor_char_boundary(MAX_MESSAGE + 50)];
        Self {
            reason: reason.into(),
            message: [shown, if shown.len() < message.len() { "..." } else { "" }].concat().into(),
        }
    }
}

pub fn plan(key: &Key, context: &Context, clock: &Clock) -> Plan {
    let (snapshot, namespace, name) = (context.snapshot, &*key.namespace, &*key.name);
    let routing = |excerpt, meta, status| [(routing::VALID, routing::judge(key.kind, excerpt, meta, status, context))];
    let plan = match key.kind {
        Kind::KnativeServing => snapshot.servings.get(namespace, name).map(|serving| {
            let verdicts = [
                (serving::INGRESS_CONFIGURED, serving::ingress(serving, context)),
                (serving::WORKLOADS_HEALTHY, serving::workloads(serving, snapshot)),
            ];
            record(serving, &serving.status, verdicts, clock)
        }),
        Kind::Service => snapshot.services.get(namespace, name).map(|service| {
            record(service, &service.status, routing(&service.excerpt, &service.meta, &service.status), clock)
        }),
        Kind::Route => snapshot.routes.get(namespace, name).and_then(|route| {
            Some(record(route, &route.status, routing(route.excerpt.as_ref()?, &route.meta, &route.status), clock))
        }),
        Kind::DomainMapping => snapshot.mappings.get(namespace, name).map(|mapping| {
            record(mapping, &mapping.status, routing(&mapping.excerpt, &mapping.meta, &mapping.status), clock)
        }),
        Kind::Revision => snapshot.revisions.get(namespace, name).map(|revision| {
            record(
                revision,
                &revision.status,
                [(revision::DEPLOYMENT_HEALTHY, revision::judge(revision, snapshot))],
                clock,
            )
        }),
        _ => None,
    };
    plan.unwrap_or_default()
}

fn record<T: Tabled, const N: usize>(
    object: &Cached<T>,
    status: &Status,
    verdicts: [(ConditionType, Verdict); N],
    clock: &Clock,
) -> Plan {
    let (mut plan, mut conditions) = (Plan::default(), status.conditions.clone());
    if object.meta.terminating {
        return plan;
    }
    for (condition_type, verdict) in verdicts {
        let stored = status.conditions.get(condition_type.name).map(|stored| stored.state);
        let (state, fault) = match verdict {
            Verdict::Silent => continue,
            Verdict::Good => (State::True, Fault::new("", "")),
            Verdict::Bad(fault) => (State::False, fault),
            Verdict::Unknown(fault) => (State::Unknown, fault),
            Verdict::Pending(fault) => {
                let deadline = *plan.pending_since.insert(clock.pending_since.unwrap_or(clock.now)) + clock.grace;
                plan.again_at = Some(deadline).filter(|deadline| *deadline > clock.now);
                match stored {
                    _ if plan.again_at.is_none() => (State::False, fault),
                    // Only the first word is written meanwhile, as what is in doubt changes by the second.
                    Some(_) => continue,
                    None => (State::Unknown, fault),
                }
            }
        };
        if condition_type.is_lazy && stored.is_none() && state != State::False {
            continue;
        }
        let Fault { reason, message } = fault;
        conditions
            .set(Condition::new(condition_type.name, state).because(&reason, message.clone()).advisory(), clock.now);
        if state == State::False && stored != Some(State::False) {
            plan.actions.push(Action::Warn { about: Reference::to(object), reason, note: message });
        }
    }
    if conditions != status.conditions {
        plan.actions.insert(0, Action::PatchStatus(Reference::to(object), json!({"conditions": conditions})));
    }
    plan
}

/// What the guards say of a stored object. The reason is the gravest rule's id in CamelCase.
fn findings(kind: Kind, excerpt: &Excerpt, meta: &Meta, context: &Context) -> Option<Fault> {
    let (document, mut report) = (excerpt.document(), Report::default());
    guards::check(&Request::create(kind, &meta.namespace, document.root()), context, &mut report);
    report.findings.sort_by_key(|finding| !finding.is_error());
    let reason = format!("{:?}", report.findings.first()?.rule?);
    report.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    Some(Fault::new(&reason, report.lines(Severity::Warning, MAX_MESSAGE).join("; ")))
}

pub fn affected(change: &Change, context: &Context) -> Vec<Key> {
    let (snapshot, key) = (context.snapshot, |kind, name| Key::new(kind, change.namespace, name));
    let near = snapshot.mappings_near(change.namespace, change.name);
    let mut keys: Vec<_> = near.into_iter().map(|mapping| Key::of(Kind::DomainMapping, &mapping.meta)).collect();
    match change.kind {
        Some(Kind::KnativeServing | Kind::ConfigMap) => keys.extend(written_by_users(snapshot)),
        // A Deployment or an Ingress, which link to their owners. A Service's Route has the Service's name.
        None | Some(Kind::Ingress) => {
            keys.extend(change.links.iter().map(|(kind, name)| key(*kind, name)));
            keys.extend(
                change.links.iter().filter(|(kind, _)| *kind == Kind::Route).map(|(_, name)| key(Kind::Service, name)),
            );
        }
        Some(Kind::Configuration) if context.policy.is_on(Rule::ConfigurationInUse) => {
            let users = snapshot.routes.linked_to(Kind::Configuration, change.namespace, change.name);
            keys.extend(users.map(|route| Key::of(Kind::Route, &route.meta)));
            keys.extend(change.links.iter().map(|(kind, name)| key(*kind, name)));
        }
        Some(kind @ (Kind::Service | Kind::Route | Kind::DomainMapping | Kind::Revision)) => {
            keys.push(key(kind, change.name))
        }
        Some(_) => {}
    }
    keys
}

pub fn everything(snapshot: &Snapshot) -> Vec<Key> {
    written_by_users(snapshot)
        .chain(snapshot.revisions.all().map(|revision| Key::of(Kind::Revision, &revision.meta)))
        .collect()
}

fn written_by_users(snapshot: &Snapshot) -> impl Iterator<Item = Key> {
    let servings = snapshot.servings.all().map(|serving| Key::of(Kind::KnativeServing, &serving.meta));
    servings
        .chain(snapshot.services.all().map(|service| Key::of(Kind::Service, &service.meta)))
        .chain(snapshot.routes.all().map(|route| Key::of(Kind::Route, &route.meta)))
        .chain(snapshot.mappings.all().map(|mapping| Key::of(Kind::DomainMapping, &mapping.meta)))
}
