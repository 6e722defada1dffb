//! From Knative's Certificate through cert-manager's, its request, order and challenges, to the issuer.

use super::cause::{Step, gist};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::Kind;
use crate::knative::condition::READY;
use crate::world::{ClusterIssuer, Summary};

impl Scope<'_> {
    pub fn below_certificate(self, own: &Found) -> Option<Step> {
        if own.is_ready() {
            return None;
        }
        let Some(certificate) = self.child(own, Kind::ManagedCertificate, &own.meta.name) else {
            return self.cert_manager().into_iter().find(Step::has_failed);
        };
        let spec = certificate.spec();
        let wildcard = spec.get("dnsNames").items().map(Field::text).find(|host| host.starts_with("*."));
        let [kind, name] = ["kind", "name"].map(|key| spec.get("issuerRef").get(key).text());
        let below = self.cert_manager().into_iter().chain(self.issuer(kind, name, wildcard)).find(Step::has_failed);
        let below = below.or_else(|| self.issuance(&certificate, Kind::CertificateRequest));
        let state = certificate.condition(READY).map_or("no status", |ready| &ready.reason);
        Some(Step::new(certificate.id(), state).above(below))
    }

    /// Its controller and its webhook.
    pub fn cert_manager(self) -> Vec<Step> {
        ["cert-manager", "cert-manager-webhook"].into_iter().flat_map(|name| self.deployments_named(name)).collect()
    }

    /// Where the settings need it, and nothing of it is anywhere.
    pub fn missing_cert_manager(self) -> Option<Step> {
        let (network, home) = (&self.settings().network, self.within("cert-manager"));
        let id = home.id(Kind::Deployment, "cert-manager");
        let is_missing = network.external_domain_tls
            && network.certificate_class.starts_with("cert-manager.")
            && home.lacks(id.kind, &id.name)
            && self.cert_manager().is_empty()
            && self.cluster.sees_in(id.kind, "")
            && !self.within("").has_any(Kind::ClusterIssuer)
            && !self.cluster.sees(Kind::ClusterIssuer);
        let message = "external-domain-tls is on and cert-manager is not installed, without which Knative's controller does not start";
        is_missing.then(|| Step::failing(id, "NotInstalled", message, "Install cert-manager, or turn TLS off"))
    }

    /// `None` if it is not in sight, or not of cert-manager's own kinds.
    pub fn issuer(self, kind: &str, name: &str, wildcard: Option<&str>) -> Option<Step> {
        let (kind, scope) = match kind {
            "ClusterIssuer" => (Kind::ClusterIssuer, self.within("")),
            "" | "Issuer" => (Kind::Issuer, self),
            _ => return None,
        };
        let id = scope.id(kind, name);
        let Some(issuer) = scope.find(kind, name) else {
            let message = format!("certificates are ordered from the {id}, which does not exist");
            let fix = "Create it, or correct config-certmanager";
            return scope.lacks(kind, name).then(|| Step::failing(id, "IssuerMissing", message, fix));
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
                let fix = "Add such a solver, or remove namespace-wildcard-cert-selector from config-network";
                Step::failing(id, "NoSolver", message, fix)
            }
            _ => Step::new(id, "ready"),
        })
    }

    /// The owner's newest child of that kind that has not succeeded, and what is below it.
    fn issuance(self, owner: &Found, kind: Kind) -> Option<Step> {
        let is_open = |it: &Found| !it.is_true(READY) && it.status().get("state").text() != "valid";
        let child =
            self.all(kind).filter(|it| owner.controls(it.meta) && is_open(it)).max_by_key(|it| it.meta.created)?;
        let below = match kind {
            Kind::CertificateRequest => self.issuance(&child, Kind::Order),
            Kind::Order => self.issuance(&child, Kind::Challenge),
            _ => None,
        };
        let (id, status) = (child.id(), child.status());
        let ready = child.condition(READY);
        let state = status.get("state").as_str().or(ready.map(|it| &*it.reason)).unwrap_or("no status");
        let mut step = Step::new(id.clone(), state).above(below);
        let has_ended = matches!(state, "invalid" | "errored" | "expired" | "Failed" | "Denied");
        let of_ready = ready.filter(|_| has_ended || step.below.is_empty()).map(|it| &*it.message);
        let said = status.get("reason").as_str().or(of_ready).or_else(|| Some(&*self.complaint(&child)?.message));
        if let Some(said) = said.filter(|_| !step.has_failed()) {
            let host = child.spec().get("dnsName").present().map(|host| format!(" for {host}")).unwrap_or_default();
            let (state, said) = (state.to_lowercase(), gist(said));
            let message = format!("the certificate is not issued, as its {kind}{host} is {state}: {said}");
            let fix = match child.spec().get("type").text() {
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
