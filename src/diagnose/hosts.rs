//! The hosts under which a Service or a Route is served.
//!
//! Its status wins over the model, as the controller has read settings that we may not be allowed to.

use super::scope::Found;
use crate::document::Field;
use crate::knative::config::Settings;
use crate::world::model::{Exposure, tagged_name};

/// The hosts of a Route's own name, or of one of its tags.
pub struct Hosts<'f> {
    /// That of the core Service which Knative makes for them.
    pub name: String,
    /// The entry of `status.traffic` that has the tag.
    pub target: Option<Field<'f>>,
    pub local: String,
    pub public: Option<String>,
    /// As the status has it, or else empty.
    pub url: &'f str,
}

/// Those of its own name come first. Until it has a status, its tags are those of its spec.
pub fn hosts_of<'f>(route: &'f Found, settings: &Settings) -> Vec<Hosts<'f>> {
    let (meta, status, mut settings) = (route.meta, route.status(), settings.clone());
    if let Some((_, cluster_domain)) = address_of(route).split_once(&format!(".{}.svc.", meta.namespace)) {
        settings.cluster_domain = cluster_domain.into();
    }
    let exposure = Exposure::of(meta.kind, &meta.namespace, route.root(), &settings);
    let local_suffix = format!(".svc.{}", settings.cluster_domain);
    let hosts = |name: String, target: Option<Field<'f>>| {
        let url = target.unwrap_or(status).get("url").text();
        let (local, public) = match url.split_once("://").map(|(_, host)| host.to_owned()) {
            Some(host) if host.ends_with(&local_suffix) => (host, None),
            written => (exposure.local_host(&name), written.or_else(|| exposure.public_host(&name))),
        };
        Hosts { name, target, local, public, url }
    };
    if status.get("url").text().is_empty() && status.get("traffic").is_empty() {
        return exposure.names().map(|(_, name)| hosts(name, None)).collect();
    }
    let tagged = route.traffic().filter_map(|target| {
        let tag = target.get("tag").as_str().filter(|tag| !tag.is_empty())?;
        Some(hosts(tagged_name(&meta.name, tag, &settings)?, Some(target)))
    });
    [hosts(meta.name.to_string(), None)].into_iter().chain(tagged).collect()
}

/// Its URL inside the cluster.
pub fn address_of<'f>(route: &'f Found) -> &'f str {
    route.status().get("address").get("url").text()
}
