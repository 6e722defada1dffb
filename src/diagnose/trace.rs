//! Follows an object down to all that it depends on.
//!
//! A fault shows on every object above it. So a condition counts as a cause only if nothing below accounts for it.

use std::collections::BTreeSet;

use super::cause::{Cause, Standing, Step, gist};
use super::conditions;
use super::scope::{Found, Scope};
use crate::document::syntax::{Listed, Quoted};
use crate::knative::condition::{Condition, State};
use crate::knative::{Kind, Object, child_name};
use crate::world::{Deployment, Target};

const CERTIFICATE: &str = "CertificateProvisioned";

impl Scope<'_> {
    pub fn trace(self, found: &Found) -> Step {
        let mut step = Step::new(found.id(), found.state());
        match found.meta.kind {
            Kind::Service => step.below = self.below_service(found),
            Kind::Configuration => step.below.extend(self.newest_revision(found)),
            Kind::Route => step.below = self.below_route(found),
            Kind::DomainMapping => step.below = self.below_mapping(found),
            Kind::KnativeServing => step.below = self.below_installation(found),
            Kind::Revision => {
                self.look_below_revision(found, &mut step);
                self.look_before_revision(found, &mut step);
            }
            Kind::Ingress => self.look_below_ingress(found, &mut step),
            Kind::Certificate => step.below.extend(self.below_certificate(found)),
            _ => {}
        }
        match self.absent_controller(found) {
            Some(controller) => step.below.push(controller),
            None => self.add_own_causes(found, &mut step),
        }
        step
    }

    fn follow(self, kind: Kind, name: &str) -> Option<Step> {
        self.find(kind, name).map(|found| self.trace(&found))
    }

    fn follow_child(self, owner: &Found, kind: Kind, name: &str) -> Option<Step> {
        self.child(owner, kind, name).map(|found| self.trace(&found))
    }

    fn below_service(self, service: &Found) -> Vec<Step> {
        let [configuration, route] =
            [Kind::Configuration, Kind::Route].map(|kind| self.follow_child(service, kind, &service.meta.name));
        configuration.or_else(|| self.newest_revision(service)).into_iter().chain(route).collect()
    }

    fn newest_revision(self, owner: &Found) -> Option<Step> {
        self.follow(Kind::Revision, owner.status().get("latestCreatedRevisionName").text())
    }

    fn below_route(self, route: &Found) -> Vec<Step> {
        // Once all is assigned, a Configuration's newest Revision is none of the Route's business.
        let part = if route.is_true("AllTrafficAssigned") { route.status() } else { route.spec() };
        let targets = BTreeSet::from_iter(part.get("traffic").items().map(Target::read).filter_map(|target| {
            let configuration = target.configuration.map(|name| (Kind::Configuration, name));
            target.revision.map(|name| (Kind::Revision, name)).or(configuration)
        }));
        let targets = targets.iter().filter_map(|(kind, name)| self.follow(*kind, name));
        // The message is all that names a wildcard Certificate, which is no child of the Route.
        let certificate = route.condition(CERTIFICATE).filter(|it| awaits_certificate(it));
        let certificate = certificate.and_then(|it| it.message.strip_prefix("Certificate ")?.split(' ').next());
        let certificate = certificate.and_then(|name| self.follow(Kind::Certificate, name));
        targets.chain(certificate).chain(self.follow_child(route, Kind::Ingress, &route.meta.name)).collect()
    }

    fn below_mapping(self, mapping: &Found) -> Vec<Step> {
        let (reference, child) = (mapping.spec().get("ref"), child_name(&mapping.meta.name));
        let name = reference.get("name").text();
        // Requests pass through a Service's Route, and do not care about its newest Revision.
        let target = reference.kind().filter(|kind| matches!(kind, Kind::Service | Kind::Route));
        let target = target.and_then(|kind| self.follow(Kind::Route, name).or_else(|| self.follow(kind, name)));
        let is_awaited = mapping.condition(CERTIFICATE).is_none_or(awaits_certificate);
        let certificate = is_awaited.then(|| self.follow_child(mapping, Kind::Certificate, &child)).flatten();
        [target, certificate, self.follow_child(mapping, Kind::Ingress, &child)].into_iter().flatten().collect()
    }

    fn below_installation(self, serving: &Found) -> Vec<Step> {
        let owned = self.cluster.linked_to::<Deployment>(Kind::KnativeServing, self.namespace, &serving.meta.name);
        let mut steps = Vec::from_iter(owned.map(|deployment| self.trace_component(deployment)));
        steps.sort_by(|a, b| a.object.cmp(&b.object));
        steps
    }

    fn add_own_causes(self, found: &Found, step: &mut Step) {
        if let Some(cause) = deletion(found) {
            return step.causes.push(cause);
        }
        // These only repeat what has been found in the platform below them.
        if matches!(found.meta.kind, Kind::Ingress | Kind::Certificate) && step.has_failed() {
            return;
        }
        if let Some(cause) = conditions::unreconciled(found) {
            return step.causes.push(cause);
        }
        if let Some(downgrade) = found.condition(CERTIFICATE).filter(|it| is_downgrade(it))
            && !step.below.iter().any(|below| below.object.kind == Kind::Certificate && below.has_failed())
        {
            let (message, fix) =
                ("it is served over plain HTTP, as its certificate is not ready", "If that lasts, see the Certificate");
            step.causes.push(
                Cause::new(Standing::Unknown, found.id(), &downgrade.reason, message, fix).citing(&downgrade.message),
            );
        }
        let failing = if found.is_ready() { Vec::new() } else { found.failing() };
        let is_an_echo = |condition: &Condition| {
            let said = gist(&condition.message);
            step.has_a_cause(|it| it.evidence == said && (!said.is_empty() || *it.reason == *condition.reason))
        };
        let own = failing.iter().filter(|it| !is_an_echo(it)).find_map(|it| conditions::cause(self, found, it));
        step.causes.extend(own);
        if let Some(worst) = failing.first().filter(|_| !step.has_failed()) {
            // A controller that fails on its way leaves Unknown behind, and says why only in an Event.
            let is_silent = worst.state == State::Unknown || worst.message.is_empty();
            step.causes.push(match is_silent.then(|| self.complaint(found)).flatten() {
                Some(event) => Cause::unknown(found.id(), &event.reason, &event.message),
                None => conditions::last_resort(found, worst),
            });
        }
        if found.meta.kind == Kind::Revision {
            step.causes.iter_mut().for_each(|cause| cause.revision = Some(found.meta.name.to_string()));
        }
    }

    /// The ready Revisions that have its traffic.
    pub fn serving(self, found: &Found) -> Vec<String> {
        let targets = found.traffic().map(Target::read);
        let names = BTreeSet::from_iter(targets.filter(|it| it.percent > 0).filter_map(|target| target.revision));
        let is_ready = |name: &String| self.find(Kind::Revision, name).is_some_and(|revision| revision.is_ready());
        names.into_iter().map(String::from).filter(is_ready).collect()
    }
}

fn deletion(found: &Found) -> Option<Cause> {
    found.meta.terminating.then(|| {
        let (kind, name) = (found.meta.kind, Quoted(&found.meta.name));
        let finalizers = Vec::from_iter(found.meta.finalizers.iter().map(|finalizer| Quoted(finalizer)));
        let fix = format!("If that lasts, see the controllers behind its finalizers: {}", Listed(&finalizers));
        Cause::new(Standing::Known, found.id(), "Terminating", format!("the {kind} {name} is being deleted"), fix)
    })
}

fn awaits_certificate(condition: &Condition) -> bool {
    !condition.is_true() || is_downgrade(condition)
}

/// Knative calls a Route ready while it serves plain HTTP in place of the TLS that was asked for.
fn is_downgrade(condition: &Condition) -> bool {
    &*condition.reason == "HTTPDowngrade"
}
