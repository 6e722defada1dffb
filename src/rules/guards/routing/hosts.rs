//! The hosts that Knative gives a Route.

use crate::api::keys;
use crate::config::Settings;
use crate::json::Field;
use crate::syntax::template::Input;

/// What decides the hosts of a Service or a Route, besides its name.
#[derive(Clone, Copy)]
pub struct Hosts<'a> {
    pub namespace: &'a str,
    pub labels: Field<'a>,
    pub annotations: Field<'a>,
    pub settings: &'a Settings,
}

impl Hosts<'_> {
    /// `name` is the Route's own, or one from [`tagged_name`].
    pub fn local(&self, name: &str) -> String {
        [name, self.namespace, "svc", &self.settings.cluster_domain].join(".")
    }

    /// `None` for a private Route, and while no domain is configured.
    pub fn public(&self, name: &str) -> Option<String> {
        let domain =
            self.settings.domains.for_labels(self.labels).filter(|_| !is_private(self.labels, self.settings))?;
        let inputs = [
            ("Name", Input::Text(name)),
            ("Namespace", Input::Text(self.namespace)),
            ("Domain", Input::Text(domain)),
            ("Labels", Input::Map(&|| pairs(self.labels))),
            ("Annotations", Input::Map(&|| pairs(self.annotations))),
        ];
        self.settings.network.domain_template.render(&inputs).ok()
    }
}

/// The name under which a tag is served, which is also that of its core Service.
pub fn tagged_name(name: &str, tag: &str, settings: &Settings) -> Option<String> {
    settings.network.tag_template.render(&[("Name", Input::Text(name)), ("Tag", Input::Text(tag))]).ok()
}

/// By its label, or by config-domain. A Route is not private for want of a domain, since one can be added any day.
pub fn is_private(labels: Field, settings: &Settings) -> bool {
    let is_the_clusters = |domain: &str| domain.strip_prefix("svc.") == Some(&settings.cluster_domain);
    labels.find(keys::VISIBILITY).is_some_and(|label| label.text() == keys::CLUSTER_LOCAL)
        || settings.domains.for_labels(labels).is_some_and(is_the_clusters)
}

fn pairs(map: Field<'_>) -> Vec<(&str, &str)> {
    map.members().map(|(key, value)| (key, value.text())).collect()
}
