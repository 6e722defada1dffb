//! How a Service, a Route or a DomainMapping is reached: its class, its hosts, whether they are public, and their TLS.

use super::Effective;
use crate::document::Field;
use crate::document::syntax::boolean;
use crate::document::syntax::template::Input;
use crate::knative::config::network::HttpProtocol;
use crate::knative::config::{Annotation, Settings};
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, Object, keys};

/// A template may read every annotation, so rendering one for every tag would be quadratic.
pub const MAX_TAGS: usize = 32;

#[derive(Clone, Copy)]
pub struct Exposure<'a> {
    pub kind: Kind,
    pub namespace: &'a str,
    pub object: Field<'a>,
    pub settings: &'a Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility<'a> {
    /// By its label.
    Labelled,
    /// config-domain gives it the cluster's own domain.
    Selected,
    /// config-domain has domains, and none for it.
    Unmatched,
    /// config-domain has no domain yet. It is public as soon as one is added.
    Undecided,
    Public {
        domain: &'a str,
    },
}

#[derive(Clone, Copy)]
pub enum Tls<'a> {
    /// By the cluster's setting.
    Off,
    /// By this annotation.
    Declined(Field<'a>),
    /// Knative orders a certificate.
    Issued,
    /// A DomainMapping brings the Secret of this name.
    Own(Field<'a>),
}

/// One name under which an object is served.
pub struct Host<'a> {
    /// The object's name, or a tag.
    pub field: Field<'a>,
    /// The name of the core Service that Knative makes for this host.
    pub name: String,
    pub public: Option<String>,
}

impl<'a> Visibility<'a> {
    /// By the labels of a Service or a Route.
    pub fn of(labels: Field, settings: &'a Settings) -> Self {
        if labels.find(keys::VISIBILITY).is_some_and(|label| label.text() == keys::CLUSTER_LOCAL) {
            return Self::Labelled;
        }
        match domain_for(labels, settings) {
            Some(domain) if is_the_clusters(domain, settings) => Self::Selected,
            Some(domain) => Self::Public { domain },
            None if settings.domains.iter().next().is_some() => Self::Unmatched,
            None => Self::Undecided,
        }
    }

    /// Whether it stays private when a domain is added.
    pub fn is_private(self) -> bool {
        matches!(self, Self::Labelled | Self::Selected)
    }

    /// Whether someone has chosen that it has no public host today.
    pub fn is_kept_private(self) -> bool {
        self.is_private() || self == Self::Unmatched
    }
}

impl<'a> Exposure<'a> {
    pub fn of(kind: Kind, namespace: &'a str, object: Field<'a>, settings: &'a Settings) -> Self {
        Self { kind, namespace, object, settings }
    }

    /// Knative takes an empty routing annotation as none.
    pub fn get(self, row: &Annotation) -> Effective<'a> {
        let written = self.object.annotations().first_of(row).filter(|field| !field.text().is_empty());
        written.map_or_else(|| Effective::default_of(row, self.settings), Effective::Annotation)
    }

    /// Knative copies the annotations over the Ingress's own, so an empty one with the Ingress's spelling counts.
    pub fn class(self) -> Effective<'a> {
        let copied = self.object.annotations().find(keys::INGRESS_CLASS[0]);
        copied.map_or_else(|| self.get(keys::INGRESS_CLASS), Effective::Annotation)
    }

    /// `None` for a third party's class, and where the cluster's was not seen.
    pub fn plugin(self) -> Option<Plugin> {
        Plugin::of_class(self.class().known()?.text())
    }

    pub fn visibility(self) -> Visibility<'a> {
        match self.kind {
            Kind::DomainMapping => Visibility::Public { domain: self.object.name() },
            _ => Visibility::of(self.object.labels(), self.settings),
        }
    }

    pub fn is_public(self) -> bool {
        matches!(self.visibility(), Visibility::Public { .. })
    }

    /// The object's main host, followed by one host for each traffic tag, up to `MAX_TAGS`.
    pub fn hosts(self) -> impl Iterator<Item = Host<'a>> {
        self.names().map(move |(field, name)| Host { field, public: self.public_host(&name), name })
    }

    /// The `field` and the `name` of each of its [`hosts`](Self::hosts).
    pub fn names(self) -> impl Iterator<Item = (Field<'a>, String)> {
        let name = self.object.metadata().get("name");
        let tags = self.tags().take(MAX_TAGS);
        let tagged = tags.filter_map(move |tag| Some((tag, tagged_name(name.text(), tag.text(), self.settings)?)));
        [(name, name.text().to_owned())].into_iter().chain(tagged)
    }

    pub fn tags(self) -> impl Iterator<Item = Field<'a>> {
        let targets = self.object.spec().find("traffic").into_iter().flat_map(Field::items);
        targets.filter_map(|target| target.find("tag")).filter(|tag| !tag.text().is_empty())
    }

    /// `name` is the Route's own, or one from [`tagged_name`].
    pub fn local_host(self, name: &str) -> String {
        [name, self.namespace, "svc", &self.settings.cluster_domain].join(".")
    }

    pub fn public_host(self, name: &str) -> Option<String> {
        let Visibility::Public { domain } = self.visibility() else { return None };
        if self.kind == Kind::DomainMapping { Some(domain.into()) } else { self.host_under(domain, name) }
    }

    /// What `domain-template` makes of that domain and name.
    pub fn host_under(self, domain: &str, name: &str) -> Option<String> {
        let pairs = |map: Field<'a>| move || map.members().map(|(key, value)| (key, value.text())).collect();
        let inputs = [
            ("Name", Input::Text(name)),
            ("Namespace", Input::Text(self.namespace)),
            ("Domain", Input::Text(domain)),
            ("Labels", Input::Map(&pairs(self.object.labels()))),
            ("Annotations", Input::Map(&pairs(self.object.annotations()))),
        ];
        self.settings.network.domain_template.render(&inputs).ok()
    }

    /// Whether the object's public hosts have TLS, and where their certificate comes from.
    pub fn tls(self) -> Tls<'a> {
        let opt_out = self.get(keys::DISABLE_TLS).annotation().filter(|it| boolean::parse(it.text()) == Some(true));
        match (self.object.spec().get("tls").present().filter(|_| self.kind == Kind::DomainMapping), opt_out) {
            (Some(tls), _) => Tls::Own(tls.get("secretName")),
            (None, Some(opt_out)) => Tls::Declined(opt_out),
            _ if self.settings.network.external_domain_tls => Tls::Issued,
            _ => Tls::Off,
        }
    }

    /// What asks for HTTP to be redirected to HTTPS.
    pub fn redirect(self) -> Option<Effective<'a>> {
        Some(self.get(keys::HTTP_PROTOCOL))
            .filter(|it| HttpProtocol::parse(it.text()) == Some(HttpProtocol::Redirected))
    }
}

/// The key of config-domain that selects those labels. Knative gives a Service's Route one more, with the Service's name.
pub fn domain_for<'s>(labels: Field, settings: &'s Settings) -> Option<&'s str> {
    let object = labels.parent().and_then(Field::parent);
    let service = || object.filter(|it| it.get("kind").text() == Kind::Service.name()).map(Object::name);
    let label = |key: &str| (key == keys::SERVICE).then(service).flatten().or_else(|| Some(labels.find(key)?.text()));
    settings.domains.for_labels(label)
}

/// The name under which a tag is served, which is also that of its core Service.
pub fn tagged_name(name: &str, tag: &str, settings: &Settings) -> Option<String> {
    settings.network.tag_template.render(&[("Name", Input::Text(name)), ("Tag", Input::Text(tag))]).ok()
}

/// The domains of config-domain that are not the cluster's own.
pub fn public_domains(settings: &Settings) -> impl Iterator<Item = &str> {
    settings.domains.iter().map(|(domain, _)| domain).filter(|domain| !is_the_clusters(domain, settings))
}

pub fn is_the_clusters(domain: &str, settings: &Settings) -> bool {
    domain.strip_prefix("svc.") == Some(&settings.cluster_domain)
}
