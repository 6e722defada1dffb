//! The platform's steps of the walk, as named checks in the order in which they depend on one another.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::cause::{Cause, Id, Standing, Step};
use super::components::{COMPONENTS, CONTROLLER};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::finding::Report;
use crate::knative::condition::{Condition, READY};
use crate::knative::config::table::{certmanager, network};
use crate::knative::config::{self, ConfigMap};
use crate::knative::ingress_class::Plugin;
use crate::knative::release::Release;
use crate::knative::{Kind, Object, keys};
use crate::world::model::path::{self, ACTIVATOR};
use crate::world::model::workloads::OPERATOR;
use crate::world::{Certificate, Coverage, Deployment, Entry, Filter, KnativeServing, Lister};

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

const CHECKS: [(&str, fn(Scope) -> Steps); 10] = [
    ("components", components),
    ("versions", versions),
    ("settings", settings),
    ("webhooks", |scope| webhooks(scope, |service| service.get("namespace").text() == scope.namespace)),
    ("plugin", |scope| Some(vec![scope.plugin(default_plugin(scope)?)?])),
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
    let servings = scope.cluster.all::<KnativeServing>().map(|it| Found::new(it.entry()));
    let unready = Vec::from_iter(servings.filter(|serving| !serving.is_ready()));
    let mut steps = Vec::from_iter(
        COMPONENTS.iter().filter_map(|it| if *it == ACTIVATOR { scope.activator() } else { scope.component(it) }),
    );
    if !steps.iter().any(Step::has_failed) && !unready.is_empty() {
        let operators = scope.cluster.named(Kind::Deployment, OPERATOR).map(|it| &it.meta.namespace);
        let operators = operators
            .filter_map(|it| Some(scope.within(it).deployment(scope.cluster.get::<Deployment>(it, OPERATOR).found()?)));
        steps.extend(
            operators
                .filter(Step::has_failed)
                .chain(unready.iter().map(|it| scope.within(&it.meta.namespace).trace(it))),
        );
    }
    if steps.is_empty()
        && scope.cluster.coverage(Kind::Deployment) == Coverage::All
        && scope.lacks(Kind::Deployment, CONTROLLER)
    {
        let message = format!("none of Knative's components is in {}", Quoted(scope.namespace));
        let id = Id::new(Kind::Deployment, scope.namespace, CONTROLLER);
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
    let plugin = default_plugin(scope)
        .and_then(|it| release_of(it.controller()))
        .filter(|(_, it)| it.minor.abs_diff(own.minor) > 1);
    let others = COMPONENTS.into_iter().filter_map(release_of).chain(plugin).filter(|(_, release)| *release != own);
    let step = |(name, release)| {
        let message = format!("the Deployment {} is of Knative {release}, and the controller of {own}", Quoted(name));
        Step::failing(
            Id::new(Kind::Deployment, scope.namespace, name),
            "VersionSkew",
            message,
            "Apply all the manifests of one release",
        )
    };
    Some(others.map(step).collect())
}

fn settings(scope: Scope) -> Steps {
    let maps =
        Vec::from_iter(ConfigMap::ALL.iter().filter_map(|map| Some((*map, scope.find(Kind::ConfigMap, map.name())?))));
    let faults = maps.iter().filter_map(|(map, stored)| {
        let mut report = Report::default();
        config::validate(*map, stored.root().get("data"), scope.cluster.settings().release, &mut report);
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
    let registrations =
        Vec::from_iter(kinds.iter().flat_map(|it| scope.cluster.scan(*it, "", Filter::All)).map(Found::new));
    let (mut steps, mut seen) = (Vec::new(), BTreeSet::new());
    for registration in &registrations {
        let clients = registration.root().get("webhooks").items().map(|webhook| webhook.get("clientConfig"));
        for client in clients.filter(|client| is_wanted(client.get("service"))) {
            let [namespace, name] = ["namespace", "name"].map(|key| client.get("service").get(key).text());
            let (home, id, service) =
                (scope.within(namespace), registration.id(), Id::new(Kind::CoreService, namespace, name));
            let step = match home.find(Kind::CoreService, name) {
                _ if !seen.insert((service.clone(), client.get("caBundle").text().is_empty())) => continue,
                Some(service) => home.backends(&service)?,
                None if home.lacks(Kind::CoreService, name) => {
                    let message = format!("the {id} calls the {service}, which does not exist");
                    Step::failing(id.clone(), "WebhookMissing", message, "Install it again, or delete the registration")
                }
                None => return None,
            };
            let message = format!("the {id} has no caBundle, so the API server cannot call it");
            let lacks_ca = !step.has_failed() && client.get("caBundle").text().is_empty();
            steps.push(if lacks_ca {
                Step::failing(id, "NoCaBundle", message, "Its server writes that. Read its log")
            } else {
                step
            });
        }
    }
    kinds.iter().any(|kind| scope.cluster.sees_in(*kind, "")).then_some(steps)
}

fn default_plugin(scope: Scope) -> Option<Plugin> {
    Plugin::of_class(scope.cluster.settings().get(network::INGRESS_CLASS).known()?.text)
}

fn gateways(scope: Scope) -> Steps {
    let is_installed = default_plugin(scope).is_some_and(|it| scope.find(Kind::Deployment, it.controller()).is_some());
    let steps = Vec::from_iter(scope.gateways_by_default().iter().map(|gateway| scope.gateway(gateway)));
    let is_telling = steps.iter().flatten().any(Step::has_failed) || steps.iter().all(Option::is_some);
    (is_installed && !steps.is_empty() && is_telling).then(|| steps.into_iter().flatten().collect())
}

fn policies(scope: Scope) -> Steps {
    let gateways = scope.gateways_by_default();
    let closed = scope.closed(&path::hops_of_platform(&gateways, scope.cluster), false);
    // An activator that is well has reached the autoscaler, so the cluster does not enforce what says otherwise.
    let is_disproved = scope.closed(&path::hops_of_platform(&[], scope.cluster), false).is_some()
        && scope.component(ACTIVATOR).is_some_and(|step| !step.has_failed());
    scope
        .cluster
        .sees_in(Kind::NetworkPolicy, scope.namespace)
        .then(|| Vec::from_iter(closed.filter(|_| !is_disproved)))
}

/// A domain of sslip.io or nip.io holds the address that it resolves to.
fn domain(scope: Scope) -> Steps {
    let (settings, config_map) = (scope.cluster.settings(), scope.find(Kind::ConfigMap, ConfigMap::Domain.name())?);
    let gateways = scope.gateways_by_default();
    let services = gateways.iter().filter(|it| !it.is_local).filter_map(|it| it.service.as_ref());
    let services =
        Vec::from_iter(services.filter_map(|it| scope.within(&it.namespace).find(Kind::CoreService, &it.name)));
    let balancers = services.iter().flat_map(|it| it.root().status().get("loadBalancer").get("ingress").items());
    let addresses = Vec::from_iter(balancers.filter_map(|it| it.get("ip").as_str()));
    let faults = settings.domains.iter().filter_map(|(domain, _)| {
        let own = domain.strip_suffix(".sslip.io").or(domain.strip_suffix(".nip.io"))?.replace('-', ".");
        let is_wrong = !addresses.iter().any(|it| own.ends_with(it)) && !own.ends_with("127.0.0.1");
        let address = addresses.first().filter(|_| is_wrong && own.ends_with(|last: char| last.is_ascii_digit()))?;
        let message = format!(
            "the domain {} does not lead to the gateway's address, {address}, unless that is forwarded",
            Quoted(domain)
        );
        let step = Step::failing(
            config_map.id(),
            "DomainElsewhere",
            message,
            "Put that address into the domain in config-domain",
        );
        Some(step.with_causes(|cause| cause.standing = Standing::Unknown))
    });
    Some(faults.collect())
}

fn certificates(scope: Scope) -> Steps {
    const USUAL_ISSUANCE: SignedDuration = SignedDuration::from_mins(2);
    /// They fail for the same few reasons.
    const MAX_TRACED: usize = 3;
    let settings = scope.cluster.settings();
    if !settings.get(network::EXTERNAL_DOMAIN_TLS).known()?.is_on() {
        return Some(Vec::new());
    }
    let issuer = settings.get(certmanager::EXTERNAL_ISSUER).known()?.yaml()?;
    let wildcard = (!settings.get(network::WILDCARD_SELECTOR).text.trim().is_empty()).then_some("*.NAMESPACE.DOMAIN");
    let all = scope.cluster.scan(Kind::Certificate, "", Filter::All);
    let is_ready = |it: &Entry| {
        scope
            .cluster
            .get::<Certificate>(&it.meta.namespace, &it.meta.name)
            .found()
            .is_some_and(|it| it.status.conditions.get(READY).is_some_and(Condition::is_true))
    };
    // One host's certificate may fail for a reason of its own. That none is ready points at the chain.
    let is_shared = |it: &Entry| it.meta.controlled_by(Kind::Namespace).is_some();
    let is_overdue = |it: &Entry| it.meta.created.is_some_and(|made| scope.now.duration_since(made) > USUAL_ISSUANCE);
    let has_none = !all.iter().any(is_ready);
    let unready = all.iter().filter(|it| !is_ready(it) && (is_shared(it) || (has_none && is_overdue(it))));
    let unready = unready.take(MAX_TRACED).map(|it| Found::new(*it));
    let mut steps = Vec::from_iter(unready.map(|it| scope.within(&it.meta.namespace).trace(&it)));
    steps.extend(scope.cert_manager());
    // An Issuer is another in each namespace.
    let name = issuer["name"].as_str().filter(|_| issuer["kind"] == "ClusterIssuer");
    let issuer = name.and_then(|name| scope.issuer("ClusterIssuer", name, wildcard));
    (issuer.is_some() || steps.iter().any(Step::has_failed)).then(|| steps.into_iter().chain(issuer).collect())
}
