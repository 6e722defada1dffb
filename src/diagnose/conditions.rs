//! What the conditions of Knative's own kinds mean.

use super::cause::{Cause, Standing, gist};
use super::scope::{Found, Scope};
use crate::document::syntax::Quoted;
use crate::knative::condition::{Condition, READY, State};
use crate::knative::{Kind, Object, keys};
use crate::rules::guards::routing::domain_claim::{claim_held, claim_missing};
use crate::rules::guards::routing::ingress_class_typo::fault_in;
use crate::world::{DomainClaim, Lookup};

/// The reason of a Route that moves its traffic in steps, as it was asked to.
pub const ROLLING_OUT: &str = "RolloutInProgress";

/// For an object whose controller has not seen its spec.
pub fn unreconciled(found: &Found) -> Option<Cause> {
    let (meta, name) = (found.meta, Quoted(&found.meta.name));
    let kind = meta.kind;
    // These kinds go to whichever controller serves their class.
    let (class, controller) = match kind {
        _ if !found.is_stale() => return None,
        Kind::Ingress => (keys::INGRESS_CLASS, "networking plugin"),
        Kind::Certificate => (keys::CERTIFICATE_CLASS, "certificate controller"),
        Kind::PodAutoscaler => (keys::AUTOSCALER_CLASS, "autoscaler"),
        _ => return Some(stale(found)),
    };
    let class = Quoted(found.root().annotations().first_of(class).map_or("", |class| class.text()));
    let message = format!("no {controller} has picked up the {kind} {name}, whose class is {class}");
    let typo = fault_in(class.0).filter(|_| kind == Kind::Ingress);
    let fix = match &typo {
        Some(typo) => format!("{} as the class", typo.advice),
        None => format!(
            "If that lasts for more than a few seconds, see that the {controller} for that class is installed and runs, or change the class"
        ),
    };
    let cause = Cause::new(Standing::Known, found.id(), &format!("{kind}NotPickedUp"), message, fix);
    Some(Cause { is_passing: typo.is_none(), ..cause })
}

fn stale(found: &Found) -> Cause {
    let (kind, name, spec) = (found.meta.kind, Quoted(&found.meta.name), found.meta.generation);
    let controller = if kind == Kind::KnativeServing { "the Knative Operator" } else { "Knative's controller" };
    let message = match found.observed_generation {
        seen if seen > 0 && found.condition(READY).is_some() => format!(
            "the status of the {kind} {name} is older than its spec, as {controller} has seen generation {seen} and not {spec}"
        ),
        _ => format!("{controller} has not reported on the {kind} {name}"),
    };
    let fix = format!("If that lasts for more than a few seconds, see that {controller} runs, and read its log");
    Cause::new(Standing::Stale, found.id(), "NotReconciled", message, fix)
}

/// For a failing condition that names a cause, and is no echo of another object's.
pub fn cause(scope: Scope, found: &Found, condition: &Condition) -> Option<Cause> {
    let (said, name) = (gist(&condition.message), Quoted(&found.meta.name));
    let reference = found.spec().get("ref");
    let (mut standing, namespace) = (Standing::Known, scope.namespace);
    let (message, fix): (String, String) = match (found.meta.kind, &*condition.reason) {
        (_, "NotOwned" | "CertificateNotOwned") => {
            let said = said.replace("placeholder", "core");
            let fix = "Delete or rename that object, or give this one another name";
            (format!("an object that Knative did not make has a name that it needs: {said}"), fix.into())
        }
        (_, "RevisionMissing" | "ConfigurationMissing") if said.ends_with("referenced in traffic not found") => {
            let (kind, missing) = (condition.reason.trim_end_matches("Missing"), said.split('"').nth(1)?);
            let choices = format!("kubectl get {}s -n {namespace}", kind.to_lowercase());
            (
                format!("its traffic names the {kind} {}, which does not exist", Quoted(missing)),
                format!(
                    "Correct spec.traffic. Until then, requests go where they went before. For the names: {choices}"
                ),
            )
        }
        (_, "RevisionNotOwned") => (
            format!("its traffic names a Revision that is not its own: {said}"),
            "Name only this Service's Revisions, or split the traffic with a Route of your own".into(),
        ),
        (_, reason)
            if reason == "RevisionNameTaken" || (reason == "RevisionFailed" && said.ends_with("already exists")) =>
        {
            (
                format!("another Revision has the name that its template asks for: {said}"),
                "Change spec.template.metadata.name, or leave it out so that Knative makes one up".into(),
            )
        }
        (_, "RevisionFailed") => {
            let why = said.strip_prefix("Revision creation failed with message: ")?;
            (
                format!("its Revision cannot be created: {why}"),
                "Change the template, or the policy that refuses it".into(),
            )
        }
        (_, "RevisionDeleted") => (
            format!("its latest ready Revision is gone: {said}"),
            "Change the template, so that Knative makes a new one".into(),
        ),
        (_, ROLLING_OUT) => {
            standing = Standing::Starting;
            (
                "its traffic is moving to the newest Revision in steps".into(),
                "Wait for the rollout-duration to pass".into(),
            )
        }
        (Kind::DomainMapping, _) if &*condition.kind == "DomainClaimed" && condition.state == State::False => {
            claim(scope, found, &said)
        }
        (Kind::DomainMapping, "ResolveFailed") => {
            let (kind, target) = (reference.get("kind").text(), reference.get("name"));
            let fault = if said.ends_with("not found") || said.contains("does not exist") {
                "does not exist".into()
            } else {
                format!("cannot be used: {said}")
            };
            (format!("its target, the {kind} {target}, {fault}"), "Correct spec.ref, or fix the target".into())
        }
        (Kind::Ingress, "Uninitialized") => {
            standing = Standing::Unknown;
            let said = scope.complaint(found).map_or(said, |event| gist(&event.message));
            (
                format!("the networking plugin has taken the Ingress {name}, but its gateway does not serve it yet: {said}"),
                "If that lasts, see that the gateway's Pods run and that the plugin can reach them. Its log shows the probes".into(),
            )
        }
        (Kind::Ingress, reason) => {
            let why = match scope.complaint(found) {
                Some(event) => gist(&event.message),
                None if condition.state == State::False => format!("{reason}: {said}"),
                None => return None,
            };
            let fix = "Fix what it names. The plugin's log says more";
            (format!("the networking plugin cannot serve the Ingress {name}: {why}"), fix.into())
        }
        (Kind::Certificate, reason) if !said.is_empty() => {
            // These say only that the work has not been done.
            let is_vague = matches!(reason, "DoesNotExist" | "NoCertManagerCertCondition" | "ReconcileFailed");
            let event = is_vague.then(|| scope.complaint(found)).flatten();
            standing = if is_vague { Standing::Unknown } else { standing };
            let said = event.map_or(said, |it| gist(&it.message));
            (
                format!("the Certificate {name} is not issued: {reason}: {said}"),
                format!(
                    "If that lasts, see the issuer in config-certmanager, and kubectl describe -n {namespace} certificaterequests,challenges"
                ),
            )
        }
        (Kind::KnativeServing, "Error") => (
            format!("the Knative Operator cannot install it: {said}"),
            "Fix what it names. The Operator's log says more".into(),
        ),
        _ => return None,
    };
    let cause = Cause::new(standing, found.id(), &condition.reason, message, fix).citing(&condition.message);
    Some(Cause { is_passing: found.meta.kind == Kind::Certificate, ..cause })
}

/// Knative has one message for a claim that is another's and for one that is missing.
fn claim(scope: Scope, mapping: &Found, said: &str) -> (String, String) {
    let (domain, namespace) = (&*mapping.meta.name, scope.namespace);
    let was_missed = || scope.complaint(mapping).is_some_and(|event| event.message.contains("no ClusterDomainClaim"));
    let advice = match scope.cluster.get::<DomainClaim>("", domain) {
        Lookup::Found(claim) if *claim.holder != *namespace => claim_held(domain),
        Lookup::Absent => claim_missing(domain, namespace),
        Lookup::Unknown if was_missed() => claim_missing(domain, namespace),
        _ => {
            let message = format!("this namespace has no ClusterDomainClaim for {}: {said}", Quoted(domain));
            return (message, format!("See who holds the domain: kubectl get clusterdomainclaim {domain} -o yaml"));
        }
    };
    (advice.consequence, advice.advice)
}

/// For an object with no cause in it or below it, and no Event that tells more.
pub fn last_resort(found: &Found, worst: &Condition) -> Cause {
    let (id, name, reason) = (found.id(), Quoted(&found.meta.name), &*worst.reason);
    match (worst.state, reason) {
        (State::Unknown, "" | "Deploying" | "ResolvingDigests" | "OutOfDate" | "TrafficNotMigrated" | "Queued") => {
            let message = format!("the {} {name} is still starting, and nothing has gone wrong so far", id.kind);
            let reason = if reason.is_empty() { "Starting" } else { reason };
            Cause::new(Standing::Starting, id, reason, message, "Wait, and ask again")
        }
        (_, "ProgressDeadlineExceeded") => {
            let message = format!(
                "the cause is not known, and the only sign is that the Revision {name} missed its progress deadline: {}",
                gist(&worst.message)
            );
            let fix = "Knative removes the Pods of a failed Revision, and Events last an hour. Deploy it again, and ask while its Pod is there";
            Cause::new(Standing::Unknown, id, reason, message, fix).citing(&worst.message)
        }
        _ => Cause::unknown(id, if reason.is_empty() { &worst.kind } else { reason }, &worst.message),
    }
}

/// From above, a Pod that crashes looks like one that starts. `unread` has the kinds that would tell them apart.
pub fn doubt(cause: &mut Cause, unread: &[&str]) {
    // These two wait for no Pod.
    if cause.standing == Standing::Starting && ![ROLLING_OUT, "ResolvingDigests"].contains(&cause.reason.as_str()) {
        let (kind, name, unread) = (cause.object.kind, Quoted(&cause.object.name), unread.join(" or "));
        cause.message = format!(
            "the cause is not known, as no {unread} could be read. The {kind} {name} may be starting or failing"
        );
        cause.fix = "Ask again with the right to list them, or with a dump that has them".into();
        cause.standing = Standing::Unknown;
    }
}
