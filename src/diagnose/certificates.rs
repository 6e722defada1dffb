//! From Knative's Certificate through cert-manager's, its request, order and challenges, to the issuer.

use super::cause::{Id, Step, gist};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::condition::READY;
use crate::knative::config::table::network::{CERTIFICATE_CLASS, EXTERNAL_DOMAIN_TLS};
use crate::knative::{Kind, Object};
use crate::world::{ClusterIssuer, Filter, Summary};

impl<'a> Scope<'a> {
    pub fn below_certificate(self, own: &Found) -> Option<Step> {
        if own.is_ready() {
            return None;
        }
        let Some(certificate) = self.child(own, Kind::ManagedCertificate, &own.meta.name) else {
            return self.cert_manager().into_iter().find(Step::has_failed);
        };
        let spec = certificate.root().spec();
        let wildcard = spec.get("dnsNames").items().map(Field::text).find(|host| host.starts_with("*."));
        let [kind, name] = ["kind", "name"].map(|key| spec.get("issuerRef").get(key).text());
        let below = self.cert_manager().into_iter().chain(self.issuer(kind, name, wildcard)).find(Step::has_failed);
        let below = below.or_else(|| self.issuance(&certificate, Kind::CertificateRequest));
        let state = certificate.condition(READY).map_or("no status", |ready| &ready.reason);
        Some(Step::new(certificate.id(), state, Vec::from_iter(below)))
    }

    /// Its controller and its webhook.
    pub fn cert_manager(self) -> Vec<Step> {
        ["cert-manager", "cert-manager-webhook"].into_iter().flat_map(|name| self.deployments_named(name)).collect()
    }

    /// Where the settings need it, and nothing of it is anywhere.
    pub fn missing_cert_manager(self) -> Option<Step> {
        let (cluster, settings) = (self.cluster, self.cluster.settings());
        let needs_it = settings.get(EXTERNAL_DOMAIN_TLS).is_on()
            && settings.get(CERTIFICATE_CLASS).text.starts_with("cert-manager.");
        let id = Id::new(Kind::Deployment, "cert-manager", "cert-manager");
        let has_no_kinds =
            || cluster.scan(Kind::ClusterIssuer, "", Filter::All).is_empty() && !cluster.sees(Kind::ClusterIssuer);
        let is_gone = || {
            self.within(&id.namespace).lacks(id.kind, &id.name)
                && self.cert_manager().is_empty()
                && cluster.sees_in(id.kind, "")
        };
        let message = "external-domain-tls is on and cert-manager is not installed, without which Knative's controller does not start";
        (needs_it && is_gone() && has_no_kinds())
            .then(|| Step::failing(id.clone(), "NotInstalled", message, "Install cert-manager, or turn TLS off"))
    }

    /// `None` if it is not in sight, or not of cert-manager's own kinds.
    pub fn issuer(self, kind: &str, name: &str, wildcard: Option<&str>) -> Option<Step> {
        let (kind, scope) = match kind {
            "ClusterIssuer" => (Kind::ClusterIssuer, self.within("")),
            "" | "Issuer" => (Kind::Issuer, self),
            _ => return None,
        };
        let id = Id::new(kind, scope.namespace, name);
        let Some(issuer) = scope.find(kind, name) else {
            let message = format!("certificates are ordered from the {id}, which does not exist");
            return scope
                .lacks(kind, name)
                .then(|| Step::failing(id, "IssuerMissing", message, "Create it, or correct config-certmanager"));
        };
        let solvers = ClusterIssuer::read(issuer.root());
        Some(match (issuer.condition(READY).filter(|ready| !ready.is_true()), wildcard) {
            (Some(ready), _) => {
                let message = format!("the {id} is not ready: {}", gist(&ready.message));
                Step::failing(id, &ready.reason, message, "Fix what it names")
            }
            (None, Some(wildcard)) if solvers.is_acme && !solvers.solves_dns => {
                let message =
                    format!("the {id} has no DNS-01 solver, so it cannot issue the wildcard {}", Quoted(wildcard));
                Step::failing(
                    id,
                    "NoSolver",
                    message,
                    "Add such a solver, or remove namespace-wildcard-cert-selector from config-network",
                )
            }
            _ => Step::new(id, "ready", Vec::new()),
        })
    }

    /// The owner's newest child of that kind that has not succeeded, and what is below it.
    fn issuance(self, owner: &Found, kind: Kind) -> Option<Step> {
        let children = self.cluster.scan(kind, self.namespace, Filter::All).into_iter().map(Found::new);
        let is_open = |it: &Found| !it.is_true(READY) && it.root().status().get("state").text() != "valid";
        let own =
            children.filter(|it| it.meta.controlled_by(owner.meta.kind) == Some(&*owner.meta.name) && is_open(it));
        let child = own.max_by_key(|it| it.meta.created)?;
        let below = match kind {
            Kind::CertificateRequest => self.issuance(&child, Kind::Order),
            Kind::Order => self.issuance(&child, Kind::Challenge),
            _ => None,
        };
        let (id, status) = (child.id(), child.root().status());
        let ready = child.condition(READY);
        let state = status.get("state").as_str().or(ready.map(|it| &*it.reason)).unwrap_or("no status");
        let mut step = Step::new(id.clone(), state, Vec::from_iter(below));
        let has_ended = matches!(state, "invalid" | "errored" | "expired" | "Failed" | "Denied");
        let complaint = || self.complaint(&child).map(|event| &*event.message);
        let said = status
            .get("reason")
            .as_str()
            .or(ready.filter(|_| has_ended || step.below.is_empty()).map(|it| &*it.message))
            .or_else(complaint);
        if let Some(said) = said.filter(|_| !step.has_failed()) {
            let host =
                child.root().spec().get("dnsName").present().map(|host| format!(" for {host}")).unwrap_or_default();
            let message = format!(
                "the certificate is not issued, as its {kind}{host} is {}: {}",
                state.to_lowercase(),
                gist(said)
            );
            let fix = match child.root().spec().get("type").text() {
                "HTTP-01" => {
                    "See that the host resolves to the gateway, from outside and from cert-manager's Pod, and that HTTP is not redirected"
                }
                "DNS-01" => "See the solver's credentials, and that the zone is the one that serves the host",
                _ => "Fix what it names. cert-manager tries again by itself, with a growing delay",
            };
            step.causes = Step::failing(id, &format!("{kind}Failing"), message, fix).causes;
            step = step.with_causes(|cause| (cause.platform, cause.is_passing) = (false, !has_ended));
        }
        Some(step)
    }
}
