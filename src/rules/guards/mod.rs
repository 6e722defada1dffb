//! The guards: mistakes that stock Knative accepts without a word.
//!
//! Each file holds a few related rules, which only say what they see. This one decides which rules see an object,
//! and what becomes of their findings: the policy, the waiver and the ratchet.

mod annotation_keys;
mod annotation_values;
mod class_default;
mod config_sections;
mod creator;
mod domain;
mod host;
mod in_use;
mod ingress_class;
mod marks;
mod policy;
mod spelling;
mod visibility;

#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub use domain::{claim_held, claim_missing};
pub use in_use::configuration_in_use;
pub use ingress_class::class_fault;
pub use policy::Policy;

use super::{Operation, Request};
use crate::api::{Kind, Object};
use crate::config::Settings;
use crate::finding::{Finding, Report, Rule, Severity};
use crate::json::{Edits, Field, Step};
use crate::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub policy: &'a Policy,
    pub snapshot: &'a Snapshot,
}

/// `/mutate`. Every change comes with a warning, and a second pass changes nothing.
pub fn apply_defaults(request: &Request, context: &Context, edits: &mut Edits, report: &mut Report) {
    if is_exempt(request) || request.operation == Operation::Delete {
        return;
    }
    let applies = |rule| context.policy.applies(rule, request.object);
    match request.kind {
        Kind::KnativeServing if applies(Rule::IngressClassDefault) => {
            class_default::apply(request, context.policy.default_ingress_class.as_deref(), edits, report);
        }
        Kind::Service | Kind::Route | Kind::Configuration | Kind::DomainMapping if applies(Rule::CreatorRestore) => {
            creator::restore(request, edits, report);
        }
        _ => {}
    }
}

/// `/validate`.
pub fn check(request: &Request, context: &Context, report: &mut Report) {
    // Copied from a Service, which has been judged. Denying the copy would wedge Knative's controller.
    let is_owned_by_service = matches!(request.kind, Kind::Route | Kind::Configuration)
        && request.object.controlled_by(Kind::Service).is_some();
    if is_exempt(request) || is_owned_by_service {
        return;
    }
    let judged = if request.operation == Operation::Delete { request.old } else { request.object };
    let graded = |request: &Request| -> Vec<Finding> {
        let mut report = Report::default();
        judge(request, context, &mut report);
        report.findings.into_iter().filter_map(|finding| context.policy.grade(finding, judged)).collect()
    };
    let mut findings = graded(request);
    if findings.iter().any(Finding::is_error) {
        // The ratchet: a fault that is already stored must not block a change, be that the end of its waiver or owner.
        let stored = match request.operation {
            Operation::Update => graded(&Request { object: request.old, ..*request }),
            _ => Vec::new(),
        };
        let had: HashSet<_> = stored.iter().filter(|finding| finding.is_error()).map(fault).collect();
        let is_a_copy = is_a_controllers_copy(request);
        for finding in &mut findings {
            if is_a_copy || had.contains(&fault(finding)) {
                finding.severity = Severity::Warning;
            }
        }
    }
    visibility::keep_the_gravest(&mut findings);
    report.findings.append(&mut findings);
}

fn judge(request: &Request, context: &Context, report: &mut Report) {
    let object = request.object;
    match request.kind {
        Kind::Revision if request.operation == Operation::Delete => in_use::revision(request, context, report),
        _ if request.operation == Operation::Delete => {}
        Kind::KnativeServing => {
            let network = crate::config::section_of(object, "config-network");
            network_settings(network, report);
            ingress_class::unserved_setting(object, network, report);
            ingress_class::plugin_off(object, report);
            config_sections::check(object, context.settings, report);
        }
        Kind::ConfigMap if object.name() == "config-network" => network_settings(object.get("data"), report),
        Kind::Service | Kind::Route => {
            routing_annotations(object, context, report);
            visibility::check(request.kind, object, report);
            host::check(request, context.settings, report);
            if request.kind == Kind::Route && context.policy.is_on(Rule::ConfigurationInUse) {
                in_use::configuration(request, context.snapshot, report);
            }
        }
        Kind::DomainMapping => {
            routing_annotations(object, context, report);
            domain::claim(request, context, report);
            domain::references(request, context.snapshot, report);
        }
        Kind::Revision | Kind::Configuration => marks::check(object, report),
        _ => {}
    }
}

fn network_settings(data: Field, report: &mut Report) {
    ingress_class::typo_in_setting(data, report);
    spelling::settings(data, report);
}

fn routing_annotations(object: Field, context: &Context, report: &mut Report) {
    let annotations = object.annotations();
    ingress_class::typo_in_annotation(annotations, report);
    ingress_class::unserved_annotation(annotations, context.snapshot, report);
    spelling::annotations(object, report);
    annotation_values::check(annotations, report);
    annotation_keys::unknown(object, report);
    annotation_keys::misplaced(object, report);
}

/// Status writes and the removal of finalizers must always go through.
fn is_exempt(request: &Request) -> bool {
    !request.subresource.is_empty() || (request.operation != Operation::Create && request.old.is_terminating())
}

fn is_a_controllers_copy(request: &Request) -> bool {
    match request.kind {
        Kind::ConfigMap => request
            .object
            .metadata()
            .get("ownerReferences")
            .items()
            .any(|owner| owner.kind() == Some(Kind::KnativeServing)),
        Kind::Revision => {
            request.operation == Operation::Create && request.object.controlled_by(Kind::Configuration).is_some()
        }
        _ => false,
    }
}

/// What makes two findings the same fault. Positions in lists are left out, as reordering changes nothing.
fn fault(finding: &Finding) -> (Option<Rule>, Vec<&Step>, &str) {
    (finding.rule, finding.path.0.iter().filter(|step| matches!(step, Step::Key(_))).collect(), &finding.subject)
}
