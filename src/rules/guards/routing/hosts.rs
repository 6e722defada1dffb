//! The hosts that Knative gives a Route.

use crate::document::Field;
use crate::document::syntax::template::Input;
use crate::knative::config::Settings;
use crate::knative::keys;
use crate::rules::guards::Subject;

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
    labels.find(keys::VISIBILITY).is_some_and(|label| label.text() == keys::CLUSTER_LOCAL)
        || settings.domains.for_labels(labels).is_some_and(|domain| is_the_clusters(domain, settings))
}

fn pairs(map: Field<'_>) -> Vec<(&str, &str)> {
    map.members().map(|(key, value)| (key, value.text())).collect()
}

/// The first domain of config-domain that is not the cluster's own.
pub fn public_domain(settings: &Settings) -> Option<&str> {
    settings.domains.iter().map(|(domain, _)| domain).find(|domain| !is_the_clusters(domain, settings))
}

pub fn is_the_clusters(domain: &str, settings: &Settings) -> bool {
    domain.strip_prefix("svc.") == Some(&settings.cluster_domain)
}

impl<'a> Subject<'a> {
    /// Each name under which a Service or a Route is served, with the field that gives it: its own, then its tags'.
    pub fn served_names(&self) -> impl Iterator<Item = (Field<'a>, String)> + use<'a> {
        /// A template may read every annotation, so rendering one for every tag would be quadratic.
        const MAX_TAGS: usize = 32;
        let (name, settings) = (self.name, self.settings);
        let tags = self.spec.find("traffic").into_iter().flat_map(Field::items).filter_map(|target| target.find("tag"));
        let tags = tags.filter(|tag| !tag.text().is_empty()).take(MAX_TAGS);
        let tagged = tags.filter_map(move |tag| Some((tag, tagged_name(name.text(), tag.text(), settings)?)));
        [(name, name.text().to_owned())].into_iter().chain(tagged)
    }
}
