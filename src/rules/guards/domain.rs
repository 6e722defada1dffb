//! `domain-claim` and `reference-missing`: what a DomainMapping needs besides itself.

use super::Context;
use crate::api::Object;
use crate::finding::{Report, Rule};
use crate::rules::Request;
use crate::snapshot::{Lookup, Snapshot};
use crate::syntax::Quoted;

pub fn claim(request: &Request, context: &Context, report: &mut Report) {
    let domain = request.object.metadata().get("name");
    match context.snapshot.claims.lookup("", domain.text()) {
        Lookup::Found(claim) if *claim.holder != *request.namespace => {
            report.flag(Rule::DomainClaim, domain, claim_held(domain.text(), &claim.holder));
        }
        Lookup::Absent if !context.settings.network.autocreate_claims => {
            report.caution(Rule::DomainClaim, domain, claim_missing(domain.text(), request.namespace));
        }
        _ => {}
    }
}

/// Also the message of the condition `DomainClaimed`, as is the next.
pub fn claim_held(domain: &str, holder: &str) -> String {
    let (domain, holder) = (Quoted(domain), Quoted(holder));
    format!(
        "the domain {domain} is held by namespace {holder}, so this mapping cannot serve it. Map it from there, or have its ClusterDomainClaim changed"
    )
}

pub fn claim_missing(domain: &str, namespace: &str) -> String {
    let (domain, namespace) = (Quoted(domain), Quoted(namespace));
    format!(
        "the domain has no claim yet, so it is not served. Create {{apiVersion: networking.internal.knative.dev/v1alpha1, \
         kind: ClusterDomainClaim, metadata: {{name: {domain}}}, spec: {{namespace: {namespace}}}}}"
    )
}

pub fn references(request: &Request, snapshot: &Snapshot, report: &mut Report) {
    let reference = request.object.spec().get("ref");
    let name = reference.get("name");
    if (reference.get("apiVersion").text(), reference.get("kind").text()) == ("v1", "Service")
        && let Some(service) = snapshot.core_services.get(request.namespace, name.text())
        && !service.ports.contains(&80)
        && !service.is_external_name
    {
        let message = format_args!(
            "the Service {name} has no port 80, the only one that Knative sends to, so requests would fail. Add that port"
        );
        report.flag(Rule::ReferenceMissing, name, message);
    }
    let secret = request.object.spec().get("tls").get("secretName");
    if !secret.text().is_empty() && matches!(snapshot.secrets.lookup(request.namespace, secret.text()), Lookup::Absent)
    {
        let message = format_args!(
            "there is no Secret {secret} in this namespace, so HTTPS would fail. Create it, or correct the name"
        );
        report.flag(Rule::ReferenceMissing, secret, message);
    }
}
