//! `revision-in-use` and `configuration-in-use`.

use std::collections::HashSet;

use super::Context;
use crate::api::{Kind, Object};
use crate::finding::{Report, Rule};
use crate::rules::Request;
use crate::snapshot::{Lookup, Snapshot, Target};
use crate::syntax::Quoted;

/// Kubernetes' own deleters, with and without credentials for each controller.
const CLEANERS: &[&str] = &[
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:namespace-controller",
    "system:kube-controller-manager",
];

pub fn revision(request: &Request, context: &Context, report: &mut Report) {
    if is_cleaning_up(request, context) {
        return;
    }
    let name = request.old.metadata().get("name");
    let routes = context.snapshot.routes.linked_to(Kind::Revision, request.namespace, name.text());
    for route in routes.filter(|route| !route.meta.terminating) {
        let percent = share(&route.serving, name.text()).max(share(&route.wanted, name.text()));
        let route = Quoted(&route.meta.name);
        if percent > 0 {
            let message = format_args!(
                "the Route {route} sends {percent}% of its traffic to this Revision, and those requests would fail. Move the traffic first"
            );
            report.flag(Rule::RevisionInUse, name, message);
        }
    }
}

fn share(targets: &[Target], revision: &str) -> i64 {
    let to_revision = targets.iter().filter(|target| target.revision.as_deref() == Some(revision));
    to_revision.fold(0, |sum, target| sum.saturating_add(target.percent))
}

/// The owner's state is checked as well as the user, since clusters run their collectors under many names.
fn is_cleaning_up(request: &Request, context: &Context) -> bool {
    let account = request.user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':'));
    let owner = request.old.controlled_by(Kind::Configuration);
    CLEANERS.contains(&request.user)
        || account == Some((&context.policy.knative_namespace, "controller"))
        || owner.is_some_and(|owner| match context.snapshot.configurations.lookup(request.namespace, owner) {
            Lookup::Found(configuration) => configuration.meta.terminating,
            Lookup::Absent => true,
            Lookup::Unknown => false,
        })
}

pub fn configuration(request: &Request, snapshot: &Snapshot, report: &mut Report) {
    let (route, mut seen) = (request.object.name(), HashSet::new());
    for field in request.object.spec().get("traffic").items() {
        let target = Target::read(field);
        let Some(name) = snapshot.configuration_of(request.namespace, &target) else { continue };
        if !seen.insert(name.to_owned()) {
            continue;
        }
        if let Some(holder) = snapshot.holder_of(request.namespace, name).filter(|holder| *holder != route) {
            report.flag_about(Rule::ConfigurationInUse, field, name, configuration_in_use(name, holder, route));
        }
    }
}

/// Also the text of the labeler's Event.
pub fn configuration_in_use(configuration: &str, holder: &str, route: &str) -> String {
    let (configuration, holder, route) = (Quoted(configuration), Quoted(holder), Quoted(route));
    format!(
        "the Configuration {configuration} belongs to the Route {holder}, so the Route {route} cannot use it. Route to it from {holder}, or make another Configuration"
    )
}
