//! What a mapping points at, and the cluster Service behind it.

use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::Object;
use crate::world::{Cached, DomainMapping};

/// A target's URL, or why it has none.
pub type Address = Result<String, String>;

/// A mapping's `spec.ref`. Its namespace is always the mapping's: no other is ever read.
pub struct TargetName {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// Which of the target's `status.addresses`.
    address: String,
}

impl TargetName {
    pub fn of(mapping: &Cached<DomainMapping>) -> Result<Self, String> {
        let document = mapping.document();
        let text = |key| document.root().spec().get("ref").get(key).text().to_owned();
        let namespace = mapping.meta.namespace.to_string();
        if !text("namespace").is_empty() && text("namespace") != namespace {
            return Err(format!("the target is in namespace {}. Put the mapping there", Quoted(&text("namespace"))));
        }
        let [api_version, kind, name, address] = ["apiVersion", "kind", "name", "address"].map(text);
        Ok(Self { api_version, kind, namespace, name, address })
    }

    pub fn address_in(&self, target: Field, cluster_domain: &str) -> Address {
        if (&*self.api_version, &*self.kind) == ("v1", "Service") {
            return Ok(format!("http://{}.{}.svc.{cluster_domain}", self.name, self.namespace));
        }
        let mut listed = target.status().get("addresses").items().peekable();
        let address = match listed.peek() {
            Some(_) => listed.find(|address| self.address.is_empty() || address.get("name").text() == self.address),
            None => target.status().get("address").present(),
        };
        let url = address.and_then(|address| address.get("url").as_str()).filter(|url| !url.is_empty());
        url.map(String::from).ok_or_else(|| self.fault("has no address yet"))
    }

    pub fn fault(&self, fault: &str) -> String {
        let [name, kind, api_version] = [&self.name, &self.kind, &self.api_version].map(|text| Quoted(text));
        format!("the target {name} of kind {kind} in {api_version} {fault}")
    }
}

pub struct Backend<'a> {
    pub host: &'a str,
    pub service: &'a str,
}

impl<'a> Backend<'a> {
    /// An Ingress can send only to a Service in its own namespace.
    pub fn at(address: &'a Address, namespace: &str, cluster_domain: &str) -> Result<Self, String> {
        let url = address.as_ref().map_err(String::clone)?;
        let rest = url.split_once("://").map_or("", |(_, rest)| rest);
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let suffix = format!(".{namespace}.svc.{cluster_domain}");
        match host.strip_suffix(&suffix).filter(|service| !service.is_empty() && !service.contains('.')) {
            _ if !path.is_empty() => {
                Err(format!("the target's address {} has a path, which a mapping cannot add", Quoted(url)))
            }
            Some(service) => Ok(Self { host, service }),
            None => Err(format!("the target's address {} is not of the form <name>{suffix}", Quoted(url))),
        }
    }
}
