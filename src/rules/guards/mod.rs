//! The guards: mistakes that Knative accepts without a word.
//!
//! ```text
//! Request ──▶ Subject ──▶ each guard that judges its kind ──▶ policy, waiver, ratchet ──▶ findings
//! ```
//!
//! A guard is one file in the folder of its group, and only says what it sees. This module decides what becomes of that.

#[macro_use]
mod guard;
mod key_walk;
mod policy;
mod prelude;
mod subject;

pub mod files;
pub mod install;
pub mod network;
pub mod namespace;
pub mod routing;
pub mod settings;
pub mod status;
pub mod upgrade;
pub mod workload;

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

pub use guard::{Guard, Need};
pub use policy::{Policy, Selector, waivers};
pub use subject::Subject;

use self::namespace::{namespace_default, namespace_limit};
use self::routing::visibility_public;
use super::{Operation, Origin, Request};
use crate::document::syntax::effort::{self, MICROSECOND};
use crate::document::{Edits, Step};
use crate::finding::{Certainty, Finding, Level, Report, Rule, Severity};
use crate::knative::{Kind, Object};
use crate::world::{Lister, Queries, Query};

/// `/mutate`. Every change comes with a warning, and a second pass changes nothing.
pub(super) fn apply_defaults(
    world: Lister,
    policy: &Policy,
    request: &Request,
    edits: &mut Edits,
    report: &mut Report,
) {
    if !is_exempt(request) {
        report.findings = run(Guard::judging(request.kind, true), world, policy, request);
        waive(policy, request, report);
        report.findings.iter().flat_map(|finding| &finding.fix).for_each(|fix| edits.include(fix.clone()));
        // A file may be applied to other namespaces too, so `check --fix` must not write these into it.
        let defaults = report.findings.iter_mut().filter(|it| it.rule == namespace_default::GUARD.rule());
        defaults.filter(|_| request.origin == Origin::File).for_each(|finding| finding.fix = None);
    }
}

/// `/validate`.
pub(super) fn check(world: Lister, policy: &Policy, request: &Request, report: &mut Report) {
    // Copied from a Service, which has been judged. Denying the copy would wedge Knative's controller.
    let is_copied_from_service = matches!(request.kind, Kind::Route | Kind::Configuration)
        && request.object.controlled_by(Kind::Service).is_some();
    // Where waivers are restricted, a forged owner must not serve as one.
    let trusts_owner = policy.local.as_ref().is_none_or(|it| it.waivers.is_none()) || is_from_a_controller(request);
    if is_exempt(request) {
        return;
    }
    // Anyone can forge an owner reference, so `namespace-limit` still judges an object that claims to be a copy.
    let only_limits = [&namespace_limit::GUARD];
    let guards =
        if is_copied_from_service && trusts_owner { &only_limits } else { Guard::judging(request.kind, false) };
    report.findings = run(guards, world, policy, request);
    waive(policy, request, report);
    if report.has_errors() {
        // The ratchet: a fault that is already stored never blocks a change, even one that removes its waiver.
        let stored = match request.operation {
            Operation::Update => run(guards, world, policy, &Request { object: request.old, ..*request }),
            _ => Vec::new(),
        };
        let had: HashSet<_> = stored.iter().filter(|it| it.is_error()).map(fault).collect();
        for finding in &mut report.findings {
            if (trusts_owner && would_wedge_a_controller(request, finding)) || had.contains(&fault(finding)) {
                finding.severity = Severity::Warning;
            }
        }
    }
    visibility_public::keep_the_gravest(&mut report.findings);
}

/// What the guards that deny in that report have read of other objects.
pub fn evidence(world: Lister, policy: &Policy, request: &Request, report: &Report) -> BTreeSet<Query> {
    let denies = |guard: &Guard| report.findings.iter().any(|it| it.is_error() && it.rule == guard.rule());
    let guards = Guard::judging(request.kind, false).iter().copied();
    let (guards, queries) =
        (Vec::from_iter(guards.filter(|it| !it.reads.is_empty() && denies(it))), Queries::default());
    let world = world.noting_evidence_in(&queries);
    run(&guards, world, &policy.in_namespace(world, request.namespace, request.origin), request);
    queries.into_inner()
}

fn run(guards: &[&'static Guard], world: Lister, policy: &Policy, request: &Request) -> Vec<Finding> {
    let (mut subject, mut findings) = (Subject::new(request, policy, world), Vec::new());
    for guard in guards.iter().copied().filter(|guard| guard.has_its_needs(request) && policy.is_on(guard)) {
        let mut seen = Report::default();
        subject.world = world.limited_to(guard.reads);
        (guard.check)(&subject, &mut seen);
        let rests_on_a_guess = subject.has_read_settings.take() && world.lacks_settings();
        if seen.findings.is_empty() || rests_on_a_guess {
            continue;
        }
        if !effort::spend(seen.findings.len() * 5 * MICROSECOND) {
            break;
        }
        findings.extend(seen.findings.into_iter().map(|finding| {
            debug_assert!(guard.fixable || finding.fix.is_none(), "declare {} with `fixable: true`", guard.id);
            Finding { rule: guard.rule(), severity: severity(guard, finding.certainty, &subject), ..finding }
        }));
    }
    findings
}

fn waive(policy: &Policy, request: &Request, report: &mut Report) {
    if !report.findings.is_empty() {
        let known = policy::waivers(request.judged()).filter(|id| Guard::all().any(|guard| guard.id == *id));
        let waived: HashSet<_> = known.collect();
        let is_waived = |finding: &mut Finding| waived.contains(finding.rule.id) && policy.may_waive(finding.rule.id);
        report.waived.extend(report.findings.extract_if(.., is_waived).map(|finding| finding.rule));
        report.waived.dedup();
        for finding in report.findings.iter_mut().filter(|finding| waived.contains(finding.rule.id)) {
            finding.message.add_advice("The waiver has no effect, as the namespace's policy does not allow it");
        }
    }
}

fn severity(guard: &Guard, certainty: Certainty, subject: &Subject) -> Severity {
    match certainty {
        Certainty::Advisory => Severity::Warning,
        Certainty::Transient if subject.origin == Origin::Review => Severity::Warning,
        Certainty::Certain if guard.level != Level::Warn => subject.policy.severity(guard, Severity::Error),
        _ => subject.policy.severity(guard, Severity::Warning),
    }
}

/// Status writes and the removal of finalizers must always go through.
fn is_exempt(request: &Request) -> bool {
    !request.subresource.is_empty() || (request.operation != Operation::Create && request.old.is_terminating())
}

/// Whether a write comes from an account outside the object's namespace. Of a stored object, the writer is not known.
fn is_from_a_controller(request: &Request) -> bool {
    let account = request.user.strip_prefix("system:serviceaccount:").and_then(|it| it.split_once(':'));
    request.origin != Origin::Review || account.is_some_and(|(namespace, _)| namespace != request.namespace)
}

/// A controller cannot read our advice, and would only try again for ever.
fn would_wedge_a_controller(request: &Request, finding: &Finding) -> bool {
    let object = request.object;
    match request.kind {
        _ if finding.rule == namespace_limit::GUARD.rule() => false,
        Kind::ConfigMap => {
            object.metadata().get("ownerReferences").items().any(|owner| owner.kind() == Some(Kind::KnativeServing))
        }
        Kind::Revision => request.operation == Operation::Create && object.controlled_by(Kind::Configuration).is_some(),
        // `visibility-public` still denies, as publishing a private Service is worse than blocking its controller.
        Kind::Service => object.controller().is_some() && finding.rule != visibility_public::GUARD.rule(),
        _ => false,
    }
}

/// What makes two findings the same fault. Positions in lists are left out, as reordering changes nothing.
fn fault(finding: &Finding) -> (Rule, Vec<&Step>, &str) {
    (finding.rule, finding.path.0.iter().filter(|step| matches!(step, Step::Key(_))).collect(), &finding.subject)
}
