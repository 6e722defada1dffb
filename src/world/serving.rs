//! Summaries of the kinds that users write.

use std::collections::BTreeSet;

use super::model::Installation;
use super::{Cached, Link, Meta, Summary};
use crate::document::Field;
use crate::knative::condition::Status;
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, Object, child_name, keys};

fn optional(field: Field) -> Option<Box<str>> {
    field.as_str().filter(|text| !text.is_empty()).map(Box::from)
}

fn is_copied_from_service(meta: &Meta) -> bool {
    meta.controlled_by(Kind::Service).is_some()
}

#[derive(Clone, Debug, PartialEq)]
pub struct KnativeServing {
    pub status: Status,
    pub plugins: Vec<Plugin>,
    /// Whether its plugins are written down, not implied.
    pub names_plugins: bool,
    /// `status.version`.
    pub installed: Option<Box<str>>,
    /// The Secrets of the servers that it gives Istio's external Gateway.
    pub gateway_secrets: Box<[Box<str>]>,
}

impl Summary for KnativeServing {
    fn read(object: Field) -> Self {
        let names_plugins = object.spec().get("ingress").exists();
        let installed = optional(object.status().get("version"));
        let gateway_secrets = Installation::of(object).gateway_secrets().map(|it| it.text().into()).collect();
        let (status, plugins) = (Status::read(object), Plugin::enabled_by(object));
        Self { status, plugins, names_plugins, installed, gateway_secrets }
    }

    fn status(&self) -> Option<&Status> {
        Some(&self.status)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub status: Status,
}

impl Summary for Service {
    fn read(object: Field) -> Self {
        Self { status: Status::read(object) }
    }

    fn status(&self) -> Option<&Status> {
        Some(&self.status)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub revision: Option<Box<str>>,
    pub configuration: Option<Box<str>>,
    /// Whether it means the Configuration's newest Revision.
    pub follows_latest: bool,
    pub percent: i64,
}

impl Target {
    pub fn read(target: Field) -> Self {
        let revision = optional(target.get("revisionName"));
        Self {
            follows_latest: target.get("latestRevision").as_bool().unwrap_or(revision.is_none()),
            revision,
            configuration: optional(target.get("configurationName")),
            percent: target.get("percent").as_i64().unwrap_or(0),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub status: Status,
    /// `spec.traffic`.
    pub wanted: Box<[Target]>,
    /// `status.traffic`.
    pub serving: Box<[Target]>,
}

impl Route {
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.wanted.iter().chain(&self.serving)
    }
}

impl Summary for Route {
    fn read(object: Field) -> Self {
        let targets = |part: Field| part.get("traffic").items().map(Target::read).collect();
        Self { status: Status::read(object), wanted: targets(object.spec()), serving: targets(object.status()) }
    }

    fn has_excerpt(meta: &Meta) -> bool {
        !is_copied_from_service(meta)
    }

    fn status(&self) -> Option<&Status> {
        Some(&self.status)
    }

    fn links(route: &Cached<Self>) -> Vec<Link> {
        let revisions = route.targets().filter_map(|target| Some((Kind::Revision, target.revision.clone()?)));
        let configurations = route.targets().filter_map(|t| Some((Kind::Configuration, t.configuration.clone()?)));
        revisions.chain(configurations).collect()
    }
}

/// The annotation that lists the Routes which use a Revision or a Configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct Marks(Option<Box<str>>);

impl Marks {
    fn read(object: Field) -> Self {
        Self(object.annotations().get(keys::ROUTES).as_str().map(Box::from))
    }

    pub fn routes(&self) -> BTreeSet<&str> {
        self.0.iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty()).collect()
    }

    fn links(&self) -> Vec<Link> {
        self.routes().into_iter().map(|route| (Kind::Route, route.into())).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    pub status: Status,
    pub marks: Marks,
    /// The Route in its label `serving.knative.dev/route`.
    pub holder: Option<Box<str>>,
    pub latest_created: Option<Box<str>>,
    pub latest_ready: Option<Box<str>>,
}

impl Summary for Configuration {
    fn read(object: Field) -> Self {
        Self {
            status: Status::read(object),
            marks: Marks::read(object),
            holder: optional(object.labels().get(keys::ROUTE)),
            latest_created: optional(object.status().get("latestCreatedRevisionName")),
            latest_ready: optional(object.status().get("latestReadyRevisionName")),
        }
    }

    fn has_excerpt(meta: &Meta) -> bool {
        !is_copied_from_service(meta)
    }

    fn status(&self) -> Option<&Status> {
        Some(&self.status)
    }

    fn links(configuration: &Cached<Self>) -> Vec<Link> {
        let mut links = configuration.marks.links();
        links.extend(configuration.holder.clone().map(|route| (Kind::Route, route)));
        links
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub marks: Marks,
    pub routing_state: Option<Box<str>>,
    /// The generation of its Configuration that it was made from.
    pub ordinal: Option<i64>,
    pub status: Status,
}

impl Summary for Revision {
    fn read(object: Field) -> Self {
        let routing_state = optional(object.labels().get(keys::ROUTING_STATE));
        let ordinal = object.labels().get(keys::CONFIGURATION_GENERATION).text().parse().ok();
        Self { marks: Marks::read(object), routing_state, ordinal, status: Status::read(object) }
    }

    fn status(&self) -> Option<&Status> {
        Some(&self.status)
    }

    fn links(revision: &Cached<Self>) -> Vec<Link> {
        [revision.marks.links(), revision.meta.link_to_controller()].concat()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct DomainMapping {
    pub status: Status,
    pub url: Option<Box<str>>,
    pub address: Option<Box<str>>,
    /// The names of its target and its Secret.
    needs: Box<[Box<str>]>,
}

impl Summary for DomainMapping {
    fn read(object: Field) -> Self {
        let needs = [object.spec().get("ref").get("name"), object.spec().get("tls").get("secretName")];
        Self {
            status: Status::read(object),
            url: optional(object.status().get("url")),
            address: optional(object.status().get("address").get("url")),
            needs: needs.into_iter().filter_map(optional).collect(),
        }
    }

    fn status(&self) -> Option<&Status> {
        Some(&self.status)
    }

    /// The target can be of any kind, so all that it depends on is filed by name alone.
    fn links(mapping: &Cached<Self>) -> Vec<Link> {
        let names = mapping.needs.iter().cloned().chain([child_name(&mapping.meta.name).into()]);
        names.map(|name| (Kind::DomainMapping, name)).collect()
    }
}
