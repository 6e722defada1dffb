//! The Revisions behind an object, the Routes that lead to them, and the hosts of those.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Id;
use super::hosts::{Hosts, address_of, hosts_of};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::knative::condition::State;
use crate::knative::config::table::features::TAG_HEADER_ROUTING;
use crate::knative::{Kind, Object, keys};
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

impl Host {
    fn new(host: &str, public: bool, url: &str, through: &Found) -> Self {
        let (tls, through) = (url.starts_with("https://"), through.id());
        Self { host: host.into(), public, tls, through, tag: String::new(), by_header: false }
    }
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
                let names = object.traffic().filter_map(|target| target.get("revisionName").as_str());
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

    pub fn hosts(&self) -> Vec<Host> {
        let kind = self.object.meta.kind;
        if kind == Kind::DomainMapping {
            return vec![host_of_mapping(self.object)];
        }
        // A Service has a copy of its Route's status.
        let is_a_stand_in = kind == Kind::Service && !self.routes.iter().any(|route| self.is_own(route));
        let routes = self.routes.iter().filter(|route| kind != Kind::Route || self.is_own(route));
        is_a_stand_in.then_some(self.object).into_iter().chain(routes).flat_map(|it| self.hosts_through(it)).collect()
    }

    fn hosts_through(&self, route: &Found) -> Vec<Host> {
        let (settings, is_own) = (self.scope.settings(), self.is_own(route));
        let is_ours = |target: &Field| is_own || self.names.contains(target.get("revisionName").text());
        let has_a_share = is_own || route.traffic().filter(is_ours).any(|it| it.get("percent").as_i64() > Some(0));
        let all = hosts_of(route, settings);
        let tagged = all.iter().filter_map(|it| Some((it, it.target.filter(is_ours)?.get("tag").text())));
        let by_header = tagged.clone().filter(|_| settings.get(TAG_HEADER_ROUTING).is_on()).map(|it| (&all[0], it.1));
        let mut hosts = Vec::new();
        for (Hosts { name, local, public, url, .. }, tag) in
            has_a_share.then_some((&all[0], "")).into_iter().chain(tagged).chain(by_header)
        {
            let public = public.iter().map(|host| Host::new(host, true, url, route));
            let local = Host::new(local, false, address_of(route), route);
            let mapped = self.mappings_to(name).map(|mapping| host_of_mapping(&mapping));
            let by_header = !tag.is_empty() && *name == route.meta.name;
            hosts.extend(public.chain([local]).chain(mapped).map(|host| Host { tag: tag.into(), by_header, ..host }));
        }
        hosts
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

/// Public, even if its target is not.
fn host_of_mapping(mapping: &Found) -> Host {
    let host = Host::new(&mapping.meta.name, true, mapping.status().get("url").text(), mapping);
    Host { tls: host.tls || mapping.spec().get("tls").exists(), ..host }
}
