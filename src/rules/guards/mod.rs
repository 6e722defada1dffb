//! The guards: mistakes that Knative accepts without a word.
//!
//! ```text
//! Request ──▶ Subject ──▶ each guard that judges its kind ──▶ flags ──▶ policy, waiver, ratchet ──▶ findings
//! ```
//!
//! A guard is one file in the folder of its group, and only says what it sees. This module decides what becomes of that.

#[macro_use]
mod guard;
mod findings;
mod policy;
mod subject;

pub mod files;
pub mod install;
pub mod routing;
pub mod settings;
pub mod status;
pub mod upgrade;
pub mod workload;

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

pub use findings::{Findings, Flag, Weight, or_did_you_mean};
pub use guard::{Guard, Need};
pub use policy::{Policy, Selector};
pub use subject::Subject;

use self::routing::visibility_public;
use super::{Operation, Origin, Request};
use crate::document::syntax::effort::{self, MICROSECOND};
use crate::document::{Edits, Step};
use crate::finding::{Finding, Level, Report, Rule, Severity};
use crate::knative::config::Settings;
use crate::knative::{Kind, Object};
use crate::world::{Lister, Queries, Query, World};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub policy: &'a Policy,
    pub world: &'a World,
}

/// `/mutate`. Every change comes with a warning, and a second pass changes nothing.
pub fn apply_defaults(request: &Request, context: &Context, edits: &mut Edits, report: &mut Report) {
    if is_exempt(request) {
        return;
    }
    let flags = run(Guard::judging(request.kind, true), request, context, context.world.lister());
    for Flag { finding, .. } in unwaived(flags, request, &mut report.waived) {
        finding.fix.iter().for_each(|fix| edits.include(fix.clone()));
        report.findings.push(finding);
    }
}

/// `/validate`.
pub fn check(request: &Request, context: &Context, report: &mut Report) {
    let flags = judge(request, context, context.world.lister(), &mut report.waived);
    report.findings.extend(flags.into_iter().map(|flag| flag.finding));
}

/// What the guards that deny in that report have read of other objects.
pub fn evidence(request: &Request, context: &Context, report: &Report) -> BTreeSet<Query> {
    let denies = |guard: &Guard| report.findings.iter().any(|it| it.is_error() && it.rule == Some(guard.rule()));
    let guards = Guard::judging(request.kind, false).iter().copied();
    let (guards, queries) =
        (Vec::from_iter(guards.filter(|it| !it.reads.is_empty() && denies(it))), Queries::default());
    run(&guards, request, context, context.world.lister().noting_evidence_in(&queries));
    queries.into_inner()
}

/// As [`check`], for a caller that wants each finding's weight, or to know what was read.
pub fn assess(request: &Request, context: &Context, cluster: Lister) -> Vec<Flag> {
    judge(request, context, cluster, &mut Vec::new())
}

fn judge(request: &Request, context: &Context, cluster: Lister, waived: &mut Vec<Rule>) -> Vec<Flag> {
    // Copied from a Service, which has been judged. Denying the copy would wedge Knative's controller.
    let is_copied_from_service = matches!(request.kind, Kind::Route | Kind::Configuration)
        && request.object.controlled_by(Kind::Service).is_some();
    if is_exempt(request) || is_copied_from_service {
        return Vec::new();
    }
    let guards = Guard::judging(request.kind, false);
    let mut flags = unwaived(run(guards, request, context, cluster), request, waived);
    if flags.iter().any(|flag| flag.finding.is_error()) {
        // The ratchet: a fault that is already stored must not block a change, be that the end of its waiver or owner.
        let stored = match request.operation {
            Operation::Update => run(guards, &Request { object: request.old, ..*request }, context, cluster),
            _ => Vec::new(),
        };
        let had: HashSet<_> = stored.iter().map(|flag| &flag.finding).filter(|it| it.is_error()).map(fault).collect();
        for Flag { finding, .. } in &mut flags {
            if would_wedge_a_controller(request, finding) || had.contains(&fault(finding)) {
                finding.severity = Severity::Warning;
            }
        }
    }
    visibility_public::keep_the_gravest(&mut flags);
    flags
}

fn run(guards: &[&'static Guard], request: &Request, context: &Context, cluster: Lister) -> Vec<Flag> {
    let (mut subject, mut flags) = (Subject::new(request, context, cluster), Vec::new());
    for guard in guards.iter().copied().filter(|guard| has_its_needs(guard, request) && context.policy.is_on(guard)) {
        let mut findings = Findings { guard, flags: Vec::new() };
        subject.cluster = cluster.limited_to(guard.reads);
        (guard.check)(&subject, &mut findings);
        if !effort::spend(findings.flags.len() * 5 * MICROSECOND) {
            break;
        }
        findings.flags.iter_mut().for_each(|flag| flag.finding.severity = severity(guard, flag.weight, &subject));
        flags.append(&mut findings.flags);
    }
    flags
}

fn unwaived(mut flags: Vec<Flag>, request: &Request, used: &mut Vec<Rule>) -> Vec<Flag> {
    if !flags.is_empty() {
        let known = policy::waivers(request.judged()).filter(|id| Guard::all().any(|guard| guard.id == *id));
        let waived: HashSet<_> = known.collect();
        let is_waived = |flag: &mut Flag| flag.finding.rule.is_some_and(|rule| waived.contains(rule.id));
        used.extend(flags.extract_if(.., is_waived).filter_map(|flag| flag.finding.rule));
        used.dedup();
    }
    flags
}

fn has_its_needs(guard: &Guard, request: &Request) -> bool {
    let is_met = |need: &Need| match need {
        Need::Update => request.operation == Operation::Update,
        Need::Delete => request.operation == Operation::Delete,
        Need::Cluster => request.origin != Origin::File,
        Need::Stored | Need::Upgrade => request.origin == Origin::Cluster,
        Need::Files => request.origin == Origin::File,
    };
    guard.needs.iter().all(is_met) && (request.operation != Operation::Delete || guard.needs.contains(&Need::Delete))
}

fn severity(guard: &Guard, weight: Weight, subject: &Subject) -> Severity {
    match weight {
        Weight::Advisory => Severity::Warning,
        Weight::Transient if subject.origin == Origin::Review => Severity::Warning,
        Weight::Certain if guard.level != Level::Warn => subject.policy.severity(guard, Severity::Error),
        _ => subject.policy.severity(guard, Severity::Warning),
    }
}

/// Status writes and the removal of finalizers must always go through.
fn is_exempt(request: &Request) -> bool {
    !request.subresource.is_empty() || (request.operation != Operation::Create && request.old.is_terminating())
}

/// A controller cannot read our advice, and would only try again for ever.
fn would_wedge_a_controller(request: &Request, finding: &Finding) -> bool {
    let object = request.object;
    match request.kind {
        Kind::ConfigMap => {
            object.metadata().get("ownerReferences").items().any(|owner| owner.kind() == Some(Kind::KnativeServing))
        }
        Kind::Revision => request.operation == Operation::Create && object.controlled_by(Kind::Configuration).is_some(),
        // Publishing a private Service is worse than a wedge.
        Kind::Service => object.controller().is_some() && finding.rule != Some(visibility_public::GUARD.rule()),
        _ => false,
    }
}

/// What makes two findings the same fault. Positions in lists are left out, as reordering changes nothing.
fn fault(finding: &Finding) -> (Option<Rule>, Vec<&Step>, &str) {
    (finding.rule, finding.path.0.iter().filter(|step| matches!(step, Step::Key(_))).collect(), &finding.subject)
}
