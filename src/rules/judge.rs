//! The only way to a verdict. A command differs only in where its World comes from, and in which stages it asks for.

use std::collections::HashMap;

use super::guards::files::insecure_defaults;
use super::guards::{self, Policy};
use super::{Endpoint, Origin, Request, metadata, stock};
use crate::document::{Edits, Step};
use crate::finding::{Finding, Report, Rule, Severity};
use crate::knative::{Kind, schema};
use crate::world::Lister;

/// What a write meets on its way through the API server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Webhook(Endpoint),
    /// The API server's own validation.
    Schema,
    /// What Kubernetes would have against the Pod, where there is no API server to ask.
    Pod,
}

impl Stage {
    pub const ALL: &[Self] = &[
        Self::Webhook(Endpoint::Mutate),
        Self::Webhook(Endpoint::Defaulting),
        Self::Schema,
        Self::Webhook(Endpoint::ResourceValidation),
        Self::Pod,
        Self::Webhook(Endpoint::ConfigValidation),
        Self::Webhook(Endpoint::Validate),
    ];
    /// A cluster without kn-usher.
    pub const STOCK: &[Self] = Self::ALL.split_at(Self::ALL.len() - 1).0.split_at(1).1;
    /// For an object that is stored, and so has passed the others.
    pub const GUARDS: &[Self] = &[Self::Webhook(Endpoint::Validate)];
}

#[derive(Default)]
pub struct Verdict {
    pub report: Report,
    /// The edits of the last stage that ran. Each stage sees the object with the earlier stages' edits applied.
    pub edits: Edits,
}

pub fn judge(world: Lister, policy: &Policy, request: &Request, stages: &[Stage]) -> Verdict {
    let mut verdict = Verdict::default();
    // Knative's own verdicts are the same in every namespace.
    let is_guards = |stage: &Stage| matches!(stage, Stage::Webhook(endpoint) if endpoint.is_guard());
    let local = stages.iter().any(is_guards).then(|| policy.in_namespace(world, request.namespace, request.origin));
    run(world, local.as_deref().unwrap_or(policy), request, stages, &mut verdict);
    merge_echoes(&mut verdict.report.findings);
    verdict
}

fn run(world: Lister, policy: &Policy, request: &Request, stages: &[Stage], verdict: &mut Verdict) {
    let Some((stage, mut rest)) = stages.split_first() else { return };
    let (mut edits, mut report) = (Edits::default(), Report::default());
    let (settings, kind, is_stocks) = (world.settings(), request.kind, stock::KINDS.contains(&request.kind));
    let has_guards = rest.ends_with(Stage::GUARDS);
    match stage {
        Stage::Webhook(Endpoint::Mutate) => guards::apply_defaults(world, policy, request, &mut edits, &mut report),
        Stage::Webhook(Endpoint::Validate) => guards::check(world, policy, request, &mut report),
        Stage::Webhook(Endpoint::Defaulting) if is_stocks => {
            stock::apply_defaults(request, settings, &mut edits, &mut report)
        }
        Stage::Webhook(Endpoint::ResourceValidation) if is_stocks => {
            stock::validate(request, settings, &mut report);
            grade_insecure_defaults(policy, request, &mut report);
        }
        Stage::Webhook(Endpoint::ConfigValidation) if kind == Kind::ConfigMap => {
            stock::validate_config_map(request, settings, &mut report);
            if request.origin == Origin::File && !stock::config_map::is_sent_to_webhook(request.object) {
                soften_unchecked_config_map(request, has_guards, &mut report);
            }
        }
        Stage::Webhook(_) => {}
        Stage::Schema => {
            metadata::check(kind, request.object, &mut report);
            schema::required(kind, request.object, settings.release, &mut report);
            report.findings.iter_mut().for_each(|finding| finding.rule = Rule::SCHEMA);
        }
        Stage::Pod => {
            stock::foresee_dry_run(request, &mut report);
            report.findings.iter_mut().for_each(|finding| finding.rule = Rule::POD);
        }
    }
    if !matches!(stage, Stage::Webhook(endpoint) if endpoint.is_guard()) {
        stock::allow_for_newer_release(kind, request.object, settings, &mut report);
    }
    report.findings.retain(|finding| !(request.is_excused)(finding));
    if let (Err(cause), false) = (edits.check_size(), rest.is_empty()) {
        report.add(Severity::Error, request.object, say!("{cause}", "Make it smaller")).under(Rule::SCHEMA);
    }
    // After a refusal, Knative's later stages would only tell of the same mistake again.
    if report.has_errors() {
        let can_be_read = *stage != Stage::Webhook(Endpoint::Defaulting);
        rest = if has_guards && can_be_read { Stage::GUARDS } else { &[] };
    }
    verdict.report.append(report);
    if rest.is_empty() {
        verdict.edits = edits;
    } else {
        edits
            .applied_to(request.object)
            .read(|object| run(world, policy, &Request { object, ..*request }, rest, verdict));
    }
}

/// Applies the user's level and waivers to Knative's warning about insecure defaults, but only for files.
/// For any other origin, the warning stays Knative's own.
fn grade_insecure_defaults(policy: &Policy, request: &Request, report: &mut Report) {
    let guard = &insecure_defaults::GUARD;
    report.findings.retain_mut(|finding| {
        let is_graded = finding.rule == guard.rule() && request.origin == Origin::File;
        match is_graded {
            true => finding.severity = policy.severity(guard, Severity::Warning),
            false => finding.rule = Rule::KNATIVE,
        }
        !is_graded || policy.applies(guard, request.object)
    });
}

/// A cluster stores a bad ConfigMap that lacks Knative's labels, and Knative then fails to load it. The guards speak of
/// the keys that are written. A key that is missing is no sure mistake, as the file may be a patch.
fn soften_unchecked_config_map(request: &Request, has_guards: bool, report: &mut Report) {
    let written: HashMap<_, _> = request.object.get("data").members().collect();
    let is_written = |it: &Finding| matches!(it.path.0.last(), Some(Step::Key(key)) if written.contains_key(&**key));
    report.findings.retain(|finding| !(has_guards && finding.is_error() && is_written(finding)));
    report.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
}

/// One mistake gives one finding. Where a guard explains another finding, its words stay. So do the rule and the
/// severity of a refusal, which hold whatever the guard's level is.
fn merge_echoes(findings: &mut Vec<Finding>) {
    if findings.iter().all(|finding| finding.explains.is_empty()) {
        return;
    }
    let explained = findings.iter().enumerate().flat_map(|(at, it)| it.explains.iter().map(move |path| (path, at)));
    let causes: HashMap<_, _> = explained.rev().collect();
    let cause_of = |at: usize| causes.get(&findings[at].path).copied().filter(|cause| *cause != at);
    let is_an_echo = |at: usize| cause_of(at).is_some_and(|cause| cause_of(cause).is_none());
    let echoes = Vec::from_iter((0..findings.len()).map(|at| cause_of(at).filter(|_| is_an_echo(at))));
    for (echo, cause) in echoes.iter().enumerate().filter_map(|(echo, cause)| Some((echo, (*cause)?))) {
        if findings[echo].is_error() && findings[cause].rule.is_a_guards() {
            (findings[cause].rule, findings[cause].severity) = (findings[echo].rule, Severity::Error);
        }
    }
    let mut echoes = echoes.into_iter();
    findings.retain(|_| echoes.next().flatten().is_none());
}
