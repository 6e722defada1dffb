//! The Revisions behind an object, the Routes that lead to them, and the hosts of those.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Id;
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::knative::condition::State;
use crate::knative::config::Settings;
use crate::knative::config::table::features::TAG_HEADER_ROUTING;
use crate::knative::{Kind, Object, keys};
use crate::world::model::{Exposure, tagged_name};
use crate::world::{Cached, Configuration, DomainMapping, Filter, Revision, Route};

#[derive(Debug, Serialize)]
pub struct Host {
    pub host: String,
    pub public: bool,
    pub tls: bool,
    pub through: Id,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tag: String,
    /// Whether the tag is chosen with the header `Knative-Serving-Tag`, and not by the host.
    #[serde(rename = "byHeader", skip_serializing_if = "std::ops::Not::not")]
    pub by_header: bool,
}

pub struct Reach<'a> {
    pub scope: Scope<'a>,
    pub object: &'a Found<'a>,
    /// Oldest first.
    pub revisions: Vec<&'a Cached<Revision>>,
    names: BTreeSet<&'a str>,
    /// Those that use the Revisions, with the object's own first.
    pub routes: Vec<Found<'a>>,
}

impl<'a> Scope<'a> {
    pub fn revisions_of(self, configuration: &str) -> impl Iterator<Item = &'a Cached<Revision>> + use<'a> {
        let filter = Filter::Labels(format!("{}={configuration}", keys::CONFIGURATION));
        self.cluster.selected(filter, Kind::Configuration, self.namespace, configuration)
    }
}

impl<'a> Reach<'a> {
    pub fn of(object: &'a Found<'a>, scope: Scope<'a>) -> Self {
        let (cluster, namespace, name) = (scope.cluster, scope.namespace, &*object.meta.name);
        let revision = |name: &str| cluster.get::<Revision>(namespace, name).found();
        let mut revisions: Vec<_> = match object.meta.kind {
            Kind::Service | Kind::Configuration => scope.revisions_of(name).collect(),
            Kind::Revision => revision(name).into_iter().collect(),
            Kind::Route => {
                let names = traffic(object).filter_map(|target| target.get("revisionName").as_str());
                BTreeSet::from_iter(names).into_iter().filter_map(revision).collect()
            }
            _ => Vec::new(),
        };
        revisions.sort_by_key(|revision| (revision.ordinal, &revision.meta.name));

        // The labeler's marks name every Route. The links make up for a labeler that lags.
        let owners = BTreeSet::from_iter(revisions.iter().filter_map(|it| it.meta.controlled_by(Kind::Configuration)));
        let owners = owners.into_iter().filter_map(|name| cluster.get::<Configuration>(namespace, name).found());
        let mut users = BTreeSet::from_iter(owners.flat_map(|owner| owner.marks.routes()));
        for revision in &revisions {
            let linked = cluster.linked_to::<Route>(Kind::Revision, namespace, &revision.meta.name);
            users.extend(revision.marks.routes().into_iter().chain(linked.map(|it| &*it.meta.name)));
        }
        let own = match object.meta.kind {
            Kind::Service => scope.child(object, Kind::Route, name),
            Kind::Route => scope.find(Kind::Route, name),
            _ => None,
        };
        users.retain(|user| own.is_none() || *user != name);
        let routes =
            own.into_iter().chain(users.into_iter().filter_map(|name| scope.find(Kind::Route, name))).collect();
        let names = revisions.iter().map(|revision| &*revision.meta.name).collect();
        Self { scope, object, revisions, names, routes }
    }

    pub fn is_own(&self, route: &Found) -> bool {
        self.object.meta.kind != Kind::Revision && route.meta.name == self.object.meta.name
    }

    pub fn hosts(&self, settings: &Settings) -> Vec<Host> {
        let mut hosts = Vec::new();
        match self.object.meta.kind {
            Kind::DomainMapping => hosts.push(host_of_mapping(self.object)),
            // A Service has a copy of its Route's status.
            Kind::Service if !self.routes.iter().any(|route| self.is_own(route)) => {
                self.add_hosts(self.object, settings, &mut hosts);
            }
            _ => {}
        }
        let others = self.routes.iter().filter(|route| self.object.meta.kind != Kind::Route || self.is_own(route));
        others.for_each(|route| self.add_hosts(route, settings, &mut hosts));
        hosts
    }

    fn add_hosts(&self, route: &Found, settings: &Settings, hosts: &mut Vec<Host>) {
        let (root, name, namespace) = (route.root(), &*route.meta.name, self.scope.namespace);
        let (address, mut settings) = (root.status().get("address").get("url").text(), settings.clone());
        if let Some((_, cluster_domain)) = address.split_once(&format!(".{namespace}.svc.")) {
            settings.cluster_domain = cluster_domain.into();
        }
        let rules = Exposure::of(Kind::Route, namespace, root, &settings);
        let is_ours = |target: &Field| self.is_own(route) || self.names.contains(target.get("revisionName").text());
        let ours = traffic(route).filter(is_ours);
        let has_a_share = self.is_own(route) || ours.clone().any(|target| target.get("percent").as_i64() > Some(0));
        let main = |tag| (name.to_owned(), tag, root.status().get("url").text());
        let tags = ours.clone().map(|target| target.get("tag").text()).filter(|tag| !tag.is_empty());
        let by_header = tags.filter(|_| settings.get(TAG_HEADER_ROUTING).is_on()).map(main);
        let tagged = ours.filter_map(|target| {
            let tag = target.get("tag").as_str().filter(|tag| !tag.is_empty())?;
            Some((tagged_name(name, tag, &settings)?, tag, target.get("url").text()))
        });
        for (name, tag, url) in has_a_share.then(|| main("")).into_iter().chain(tagged).chain(by_header) {
            let by_header = !tag.is_empty() && name == route.meta.name;
            // The status has what the controller made of settings that we may not be allowed to read.
            let written = url.split_once("://").map(|(_, host)| host.to_owned());
            let local_suffix = format!(".svc.{}", settings.cluster_domain);
            let (local, public) = match written {
                Some(host) if host.ends_with(&local_suffix) => (host, None),
                written => (rules.local_host(&name), written.or_else(|| rules.public_host(&name))),
            };
            let host = |host, public, url: &str| Host {
                host,
                public,
                tls: is_https(url),
                through: route.id(),
                tag: tag.into(),
                by_header,
            };
            hosts.extend(public.map(|public| host(public, true, url)));
            hosts.push(host(local, false, address));
            hosts.extend(self.mappings_to(&name).map(|mapping| Host {
                tag: tag.into(),
                by_header,
                ..host_of_mapping(&mapping)
            }));
        }
    }

    /// A Route, its Service and its core Service have one name, and a mapping may refer to any of them.
    fn mappings_to(&self, name: &str) -> impl Iterator<Item = Found<'a>> {
        let linked =
            self.scope.cluster.selected::<DomainMapping>(Filter::All, Kind::DomainMapping, self.scope.namespace, name);
        linked.map(Found::of).filter(move |mapping| {
            let reference = mapping.spec().get("ref");
            matches!(reference.kind(), Some(Kind::Service | Kind::Route | Kind::CoreService))
                && reference.get("name").text() == name
                && mapping.condition("DomainClaimed").is_none_or(|claimed| claimed.state != State::False)
        })
    }
}

/// Where its requests go now.
pub fn traffic<'f>(route: &'f Found) -> impl Iterator<Item = Field<'f>> + Clone {
    route.status().get("traffic").items()
}

fn is_https(url: &str) -> bool {
    url.starts_with("https://")
}

/// Public, even if its target is not.
fn host_of_mapping(mapping: &Found) -> Host {
    let tls = is_https(mapping.status().get("url").text()) || mapping.spec().get("tls").exists();
    Host {
        host: mapping.meta.name.to_string(),
        public: true,
        tls,
        through: mapping.id(),
        tag: String::new(),
        by_header: false,
    }
}
