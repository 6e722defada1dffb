//! Summaries of cert-manager's kinds.

use compact_str::CompactString;

use super::{Cached, Link, Summary};
use crate::document::Field;
use crate::knative::{Kind, Object};

#[derive(Clone, Debug, PartialEq)]
pub struct ClusterIssuer {
    pub is_acme: bool,
    pub solves_dns: bool,
    pub solves_http: bool,
}

impl Summary for ClusterIssuer {
    fn read(object: Field) -> Self {
        let acme = object.spec().get("acme");
        let solves = |challenge| acme.get("solvers").items().any(|solver| solver.get(challenge).exists());
        Self { is_acme: acme.exists(), solves_dns: solves("dns01"), solves_http: solves("http01") }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ManagedCertificate {
    pub secret: CompactString,
    pub hosts: Box<[CompactString]>,
}

impl ManagedCertificate {
    pub fn wildcards(&self) -> impl Iterator<Item = &str> {
        self.hosts.iter().map(CompactString::as_str).filter(|host| host.starts_with("*."))
    }

    /// A wildcard stands for exactly one label.
    pub fn covers(&self, host: &str) -> bool {
        let parent = host.split_once('.').map(|(_, parent)| parent);
        self.hosts
            .iter()
            .any(|own| own.eq_ignore_ascii_case(host) || own.strip_prefix("*.").is_some_and(|it| Some(it) == parent))
    }
}

impl Summary for ManagedCertificate {
    fn read(object: Field) -> Self {
        let spec = object.spec();
        let hosts = spec.get("dnsNames").items().chain(spec.get("commonName").present());
        Self { secret: spec.get("secretName").text().into(), hosts: hosts.map(|host| host.text().into()).collect() }
    }

    /// Those that Knative orders are right by construction, and there is one for each Route.
    fn is_wanted(certificate: &Cached<Self>) -> bool {
        certificate.meta.controlled_by(Kind::Certificate).is_none()
    }

    /// Also to each of its wildcards, so that others with the same one are found without a scan.
    fn links(certificate: &Cached<Self>) -> Vec<Link> {
        let wildcards = certificate.wildcards().map(|host| (Kind::ManagedCertificate, host.into()));
        wildcards.chain([(Kind::Secret, (*certificate.secret).into())]).collect()
    }
}
