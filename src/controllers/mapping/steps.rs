//! The four steps of a pass. Each says its condition, or fails with it.

use super::children::{self, Child, Tls};
use super::failure::Failure;
use super::target::Backend;
use super::{CERTIFICATE_PROVISIONED, DOMAIN_CLAIMED, INGRESS_READY, Pass, REFERENCE_RESOLVED};
use crate::controllers::{Action, Reference};
use crate::document::syntax::Quoted;
use crate::knative::condition::{Condition, State};
use crate::knative::config::network::HttpProtocol;
use crate::knative::{Kind, keys};
use crate::rules::guards::routing::domain_claim::{claim_held, claim_missing};
use crate::world::model;
use crate::world::{Cached, Certificate, Ingress, Resource};

type Step<T> = Result<T, Failure>;

fn failed(kind: &str, reason: &str, message: impl Into<Box<str>>) -> Condition {
    Condition::new(kind, State::False).because(reason, message)
}

fn not_configured(message: impl Into<Box<str>>) -> Condition {
    Condition::new(INGRESS_READY, State::Unknown).because("IngressNotConfigured", message)
}

fn awaiting_ingress() -> Condition {
    not_configured("no ingress plugin has reported on the Ingress yet")
}

/// How a child stands after this pass.
enum Kept<'a, T> {
    /// Its status speaks of what we want.
    Current(&'a Cached<T>),
    Written,
    Foreign,
    Refused(&'a str),
}

impl<'a> Pass<'a> {
    pub(super) fn run(&mut self) -> Step<()> {
        if self.mapping.status.observed_generation != self.mapping.meta.generation {
            self.updates.push(awaiting_ingress());
        }
        self.claim()?;
        let tls = self.certificate()?;
        let backend = Backend::at(self.inputs.address, self.exposure.namespace, &self.exposure.settings.cluster_domain)
            .map_err(|cause| failed(REFERENCE_RESOLVED, "ResolveFailed", cause))?;
        self.updates.push(Condition::new(REFERENCE_RESOLVED, State::True));
        self.ingress(&backend, &tls)
    }

    fn claim(&mut self) -> Step<()> {
        let (domain, namespace) = (&self.mapping.meta.name, &self.mapping.meta.namespace);
        let taken = |message| Err(failed(DOMAIN_CLAIMED, "DomainAlreadyClaimed", message).into());
        match self.world.claims.get("", domain) {
            Some(claim) if *claim.holder != **namespace => return taken(claim_held(domain).line().to_string()),
            Some(_) => {}
            None if !self.exposure.settings.network.autocreate_claims => {
                return taken(claim_missing(domain, namespace).line().to_string());
            }
            None => {
                let claim = Reference::absent(Kind::ClusterDomainClaim, "", domain);
                let refused = failed(DOMAIN_CLAIMED, "DomainClaimFailed", "the ClusterDomainClaim cannot be created");
                self.write(Action::Create(claim, children::claim(self.mapping)), Kind::ClusterDomainClaim)
                    .map_err(|cause| Failure::Refusal(refused, cause.into()))?;
            }
        }
        self.updates.push(Condition::new(DOMAIN_CLAIMED, State::True));
        Ok(())
    }

    fn certificate(&mut self) -> Step<Tls<'a>> {
        let settled =
            |reason, message: &str| Condition::new(CERTIFICATE_PROVISIONED, State::True).because(reason, message);
        let off = match self.exposure.tls() {
            model::Tls::Own(secret) => {
                self.updates.push(settled("CertificateExternallyProvided", "spec.tls names a Secret"));
                self.scheme = "https";
                return Ok(Tls::Secret(secret.text().into()));
            }
            model::Tls::Declined(opt_out) => Some(format!("the annotation {} turns TLS off", opt_out.key())),
            model::Tls::Off => Some("external-domain-tls is off in config-network".into()),
            model::Tls::Issued => None,
        };
        if let Some(message) = off {
            self.updates.push(settled("TLSNotEnabled", &message));
            return Ok(Tls::Challenges(&[]));
        }

        let desired = children::certificate(self.mapping, self.exposure);
        let name = Quoted(&desired.name);
        let fail = |reason, fault| failed(CERTIFICATE_PROVISIONED, reason, format!("the Certificate {name} {fault}"));
        let current = match self.keep::<Certificate>(&desired) {
            Kept::Current(certificate) => Some(certificate),
            Kept::Written => None,
            Kept::Foreign => {
                return Err(fail("CertificateNotOwned", "is not this mapping's. Delete it, or set spec.tls").into());
            }
            Kept::Refused(cause) => {
                return Err(Failure::Refusal(fail("CertificateProvisionFailed", "cannot be written"), cause.into()));
            }
        };
        self.scheme = "https";
        let ready = current.and_then(|certificate| certificate.status.ready_at(certificate.meta.generation));
        if ready.is_some_and(Condition::is_true) {
            self.updates.push(Condition::new(CERTIFICATE_PROVISIONED, State::True));
            return Ok(Tls::Secret(desired.name));
        }
        let said = ready.into_iter().flat_map(|ready| [&*ready.reason, &*ready.message]).filter(|it| !it.is_empty());
        let pending = match &*Vec::from_iter(said).join(": ") {
            "" => format!("the Certificate {name} is not ready"),
            why => format!("the Certificate {name} is not ready ({why})"),
        };
        if self.protocol().unwrap_or(self.exposure.settings.network.http_protocol) == HttpProtocol::Enabled {
            self.updates.push(settled("HTTPDowngrade", &format!("{pending}, so the domain is served over HTTP")));
            self.scheme = "http";
        } else {
            self.updates
                .push(Condition::new(CERTIFICATE_PROVISIONED, State::Unknown).because("CertificateNotReady", pending));
        }
        Ok(Tls::Challenges(current.map_or(&[], |certificate| &certificate.challenges)))
    }

    fn protocol(&self) -> Step<HttpProtocol> {
        match self.exposure.get(keys::HTTP_PROTOCOL).annotation() {
            None => Ok(self.exposure.settings.network.http_protocol),
            Some(field) => HttpProtocol::of_annotation(field.text()).ok_or_else(|| {
                let fault = format!("the annotation {} is {field}. Use enabled or redirected", field.key());
                not_configured(format!("the Ingress cannot be written: {fault}")).into()
            }),
        }
    }

    fn ingress(&mut self, backend: &Backend, tls: &Tls) -> Step<()> {
        let desired = children::ingress(self.mapping, self.exposure, self.protocol()?, backend, tls);
        let ready = match self.keep::<Ingress>(&desired) {
            Kept::Current(ingress) => ingress.status.ready_at(ingress.meta.generation),
            Kept::Written => None,
            Kept::Refused(cause) => {
                return Err(Failure::Refusal(not_configured("the Ingress cannot be written"), cause.into()));
            }
            Kept::Foreign => {
                let name = Quoted(&desired.name);
                let message = format!("the Ingress {name} is not this mapping's. Delete it, or map another domain");
                return Err(failed(INGRESS_READY, "IngressNotOwned", message).into());
            }
        };
        self.updates.push(ready.map_or_else(awaiting_ingress, |ready| Condition::following(INGRESS_READY, ready)));
        Ok(())
    }

    fn keep<T: Resource>(&mut self, desired: &Child) -> Kept<'a, T> {
        let owner = &self.mapping.meta;
        let (action, kept) = match T::store(self.world).get(&owner.namespace, &desired.name) {
            None => {
                let absent = Reference::absent(T::KIND, &owner.namespace, &desired.name);
                (Action::Create(absent, desired.whole(self.mapping)), Kept::Written)
            }
            Some(stored) => {
                let Some(excerpt) = stored.excerpt.as_ref().filter(|_| stored.meta.is_controlled_by(owner)) else {
                    return Kept::Foreign;
                };
                let Some(patch) = desired.patch_for(excerpt.document().root()) else {
                    return Kept::Current(stored);
                };
                let kept = if patch.get("spec").is_some() { Kept::Written } else { Kept::Current(stored) };
                (Action::Patch(Reference::to(stored), patch), kept)
            }
        };
        self.write(action, T::KIND).map_or_else(Kept::Refused, |()| kept)
    }

    fn write(&mut self, action: Action, kind: Kind) -> Result<(), &'a str> {
        match self.inputs.refused {
            Some((refused, cause)) if refused == kind => return Err(cause),
            // Written already, ahead of the one that was refused.
            Some(_) => {}
            None => self.actions.push(action),
        }
        Ok(())
    }
}
