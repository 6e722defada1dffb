//! The platform's steps of the walk, as named checks in the order in which they depend on one another.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::cause::{Cause, Step};
use super::components::{COMPONENTS, CONTROLLER};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::finding::Report;
use crate::knative::condition::{Condition, READY};
use crate::knative::config::table::{certmanager, network};
use crate::knative::config::{self, ConfigMap};
use crate::knative::release::Release;
use crate::knative::{Kind, Object, keys};
use crate::rules::guards::routing::ingress_class_typo::fault_in;
use crate::world::model::path::{self, ACTIVATOR};
use crate::world::model::public_domains;
use crate::world::model::workloads::OPERATOR;
use crate::world::{Certificate, Coverage, KnativeServing, Lister, Meta};

/// Its fields are the JSON format.
#[derive(Serialize)]
pub struct Examination {
    pub healthy: bool,
    pub causes: Vec<Cause>,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Failed,
    Unknown,
}

/// `None` if what it needs could not be read.
type Steps = Option<Vec<Step>>;

type Examine = fn(Scope) -> Steps;

const CHECKS: [(&str, Examine); 10] = [
    ("components", components),
    ("versions", versions),
    ("settings", settings),
    ("webhooks", |scope| webhooks(scope, |service| service.get("namespace").text() == scope.namespace)),
    ("plugin", plugin),
    ("gateways", gateways),
    ("policies", policies),
    ("domain", domain),
    ("certificates", certificates),
    ("kn-usher", |scope| webhooks(scope, |service| service.get("name").text().contains(keys::US))),
];

pub fn doctor(cluster: Lister, now: Timestamp) -> Examination {
    let scope = Scope { cluster, namespace: cluster.knative_namespace(), now };
    let (mut causes, mut checks) = (Vec::<Cause>::new(), Vec::new());
    for (name, check) in CHECKS {
        let found = check(scope).map(|steps| Vec::from_iter(steps.iter().flat_map(Step::all_causes)));
        let status =
            found.as_ref().map_or(Status::Unknown, |it| if it.is_empty() { Status::Ok } else { Status::Failed });
        checks.push(Check { name, status });
        for cause in found.into_iter().flatten() {
            if !causes.iter().any(|known| known.object == cause.object) {
                causes.push(Cause { platform: true, ..cause });
            }
        }
    }
    causes.sort_by_key(|cause| cause.standing);
    Examination { healthy: causes.is_empty(), causes, checks }
}

fn components(scope: Scope) -> Steps {
    let servings = scope.cluster.all::<KnativeServing>().map(Found::of);
    let unready = Vec::from_iter(servings.filter(|serving| !serving.is_ready()));
    let mut steps = Vec::from_iter(COMPONENTS.iter().filter_map(|it| match *it {
        ACTIVATOR => scope.activator(),
        CONTROLLER => scope.controller(),
        _ => scope.component(it),
    }));
    if !steps.iter().any(Step::has_failed) && !unready.is_empty() {
        let operators = scope.deployments_named(OPERATOR).into_iter().filter(Step::has_failed);
        steps.extend(operators.chain(unready.iter().map(|it| scope.within(&it.meta.namespace).trace(it))));
    }
    if steps.is_empty()
        && scope.cluster.coverage(Kind::Deployment) == Coverage::All
        && scope.lacks(Kind::Deployment, CONTROLLER)
    {
        let message = format!("none of Knative's components is in {}", Quoted(scope.namespace));
        let id = scope.id(Kind::Deployment, CONTROLLER);
        steps.push(Step::failing(id, "NotInstalled", message, "Install Knative Serving, or give --knative-namespace"));
    }
    Some(steps).filter(|steps| !steps.is_empty())
}

fn versions(scope: Scope) -> Steps {
    let release_of = |name| {
        let deployment = scope.find(Kind::Deployment, name)?;
        Some((name, Release::parse(deployment.root().labels().get("app.kubernetes.io/version").text())?))
    };
    let (_, own) = release_of(CONTROLLER)?;
    // A plugin is upgraded after Serving, so it may be one release behind.
    let plugin = scope.default_plugin().and_then(|it| release_of(it.controller()));
    let plugin = plugin.filter(|(_, it)| it.minor.abs_diff(own.minor) > 1);
    let others = COMPONENTS.into_iter().filter_map(release_of).chain(plugin).filter(|(_, release)| *release != own);
    let step = |(name, release)| {
        let message = format!("the Deployment {} is of Knative {release}, and the controller of {own}", Quoted(name));
        let id = scope.id(Kind::Deployment, name);
        Step::failing(id, "VersionSkew", message, "Apply all the manifests of one release")
    };
    Some(others.map(step).collect())
}

fn settings(scope: Scope) -> Steps {
    let maps =
        Vec::from_iter(ConfigMap::ALL.iter().filter_map(|map| Some((*map, scope.find(Kind::ConfigMap, map.name())?))));
    let faults = maps.iter().filter_map(|(map, stored)| {
        let mut report = Report::default();
        config::validate(*map, stored.root().get("data"), scope.settings().release, &mut report);
        let fault = report.findings.into_iter().find(|finding| finding.is_error())?;
        let message = format!(
            "{map} cannot be loaded, so what reads it exits at its next start: {}: {}",
            fault.path, fault.message.consequence
        );
        let fix = if fault.message.advice.is_empty() { "Correct that key" } else { &fault.message.advice };
        Some(Step::failing(stored.id(), "ConfigInvalid", message, fix))
    });
    (!maps.is_empty()).then(|| faults.collect())
}

/// The registrations whose Service is of interest, and the endpoints behind it.
fn webhooks(scope: Scope, is_wanted: impl Fn(Field) -> bool) -> Steps {
    let kinds = [Kind::MutatingWebhooks, Kind::ValidatingWebhooks];
    let (mut steps, mut seen) = (Vec::new(), BTreeSet::new());
    for registration in Vec::from_iter(kinds.into_iter().flat_map(|kind| scope.within("").all(kind))) {
        let clients = registration.root().get("webhooks").items().map(|webhook| webhook.get("clientConfig"));
        for client in clients.filter(|client| is_wanted(client.get("service"))) {
            let [namespace, name] = ["namespace", "name"].map(|key| client.get("service").get(key).text());
            let (home, id) = (scope.within(namespace), registration.id());
            let (service, lacks_ca) = (home.id(Kind::CoreService, name), client.get("caBundle").text().is_empty());
            let step = match home.find(Kind::CoreService, name) {
                _ if !seen.insert((service.clone(), lacks_ca)) => continue,
                Some(service) => home.backends(&service)?,
                None if home.lacks(Kind::CoreService, name) => {
                    let message = format!("the {id} calls the {service}, which does not exist");
                    Step::failing(id.clone(), "WebhookMissing", message, "Install it again, or delete the registration")
                }
                None => return None,
            };
            let message = format!("the {id} has no caBundle, so the API server cannot call it");
            steps.push(if lacks_ca && !step.has_failed() {
                Step::failing(id, "NoCaBundle", message, "Its server writes that. Read its log")
            } else {
                step
            });
        }
    }
    kinds.iter().any(|kind| scope.cluster.sees_in(*kind, "")).then_some(steps)
}

fn plugin(scope: Scope) -> Steps {
    let class = scope.settings().get(network::INGRESS_CLASS).known()?.text;
    if let Some(fault) = fault_in(class) {
        let id = scope.id(Kind::ConfigMap, ConfigMap::Network.name());
        let fix = format!("{} as ingress-class in config-network", fault.advice);
        return Some(vec![Step::failing(id, "ClassUnserved", fault.consequence, fix)]);
    }
    let plugin = scope.default_plugin()?;
    Some([scope.plugin(plugin)?].into_iter().chain(scope.control_plane(plugin)).collect())
}

/// With no public domain, nothing needs a way in from outside, until someone maps one.
fn gateways(scope: Scope) -> Steps {
    scope.plugin(scope.default_plugin()?).filter(|step| !step.has_a_cause(|cause| cause.reason == "NotInstalled"))?;
    let (gateways, domains) = (scope.gateways_by_default(), Vec::from_iter(public_domains(scope.settings())));
    let mut steps = Vec::from_iter(gateways.iter().map(|gateway| scope.gateway(gateway, &domains)));
    let is_elsewhere = |cause: &Cause| cause.is_outside && (domains.is_empty() || cause.object.kind == Kind::ConfigMap);
    steps.retain(|step| !step.as_ref().is_some_and(|it| it.has_a_cause(is_elsewhere)));
    let is_whole = !gateways.is_empty() && steps.iter().all(|step| step.as_ref().is_some_and(|it| it.unseen.is_none()));
    (is_whole || steps.iter().flatten().any(Step::has_failed)).then(|| steps.into_iter().flatten().collect())
}

fn policies(scope: Scope) -> Steps {
    let (gateways, first) = (scope.gateways_by_default(), path::hop_to_autoscaler(scope.cluster));
    let closed = scope.closed(&[vec![first], path::hops_of_gateways(&gateways, scope.cluster)].concat(), false);
    // An activator that is well has reached the autoscaler, so the cluster does not enforce what says otherwise.
    let is_disproved =
        scope.closed(&[first], false).is_some() && scope.component(ACTIVATOR).is_some_and(|it| !it.has_failed());
    let closed = Vec::from_iter(closed.filter(|_| !is_disproved));
    (!closed.is_empty() || scope.cluster.sees_in(Kind::NetworkPolicy, scope.namespace)).then_some(closed)
}

fn domain(scope: Scope) -> Steps {
    let (gateways, domains) = (scope.gateways_by_default(), Vec::from_iter(public_domains(scope.settings())));
    let name = gateways.iter().filter(|it| !it.is_local).find_map(|it| it.service.as_ref());
    let service = name.and_then(|it| scope.within(&it.namespace).find(Kind::CoreService, &it.name));
    let fault = service.and_then(|service| scope.stale_domain(&service, &domains));
    scope.settings().has_seen(ConfigMap::Domain).then(|| Vec::from_iter(fault))
}

fn certificates(scope: Scope) -> Steps {
    const USUAL_ISSUANCE: SignedDuration = SignedDuration::from_mins(2);
    /// They fail for the same few reasons.
    const MAX_TRACED: usize = 3;
    let settings = scope.settings();
    if !settings.get(network::EXTERNAL_DOMAIN_TLS).known()?.is_on() {
        return Some(Vec::new());
    }
    if let Some(missing) = scope.missing_cert_manager() {
        return Some(vec![missing]);
    }
    let issuer = settings.get(certmanager::EXTERNAL_ISSUER).known()?.yaml()?;
    let wildcard = (!settings.get(network::WILDCARD_SELECTOR).text.trim().is_empty()).then_some("*.NAMESPACE.DOMAIN");
    let is_ready = |it: &Certificate| it.status.conditions.get(READY).is_some_and(Condition::is_true);
    let all = || scope.cluster.all::<Certificate>();
    // One host's certificate may fail for a reason of its own. That none is ready points at the chain.
    let is_shared = |it: &Meta| it.controlled_by(Kind::Namespace).is_some();
    let is_overdue = |it: &Meta| it.created.is_some_and(|made| scope.now.duration_since(made) > USUAL_ISSUANCE);
    let has_none = !all().any(|it| is_ready(it));
    let unready = all().filter(|it| !is_ready(it) && (is_shared(&it.meta) || (has_none && is_overdue(&it.meta))));
    let unready = unready.take(MAX_TRACED).map(Found::of);
    let mut steps = Vec::from_iter(unready.map(|it| scope.within(&it.meta.namespace).trace(&it)));
    steps.extend(scope.cert_manager());
    // Only a ClusterIssuer is checked, as the name of an Issuer means a different object in each namespace.
    let name = issuer["name"].as_str().filter(|_| issuer["kind"] == "ClusterIssuer");
    let issuer = name.and_then(|name| scope.issuer("ClusterIssuer", name, wildcard));
    (issuer.is_some() || steps.iter().any(Step::has_failed)).then(|| steps.into_iter().chain(issuer).collect())
}
