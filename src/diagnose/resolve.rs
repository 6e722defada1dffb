//! Finds the object that serves a host, or says why none does.

use super::Diagnosis;
use super::cause::{Cause, Id, Standing, Step};
use super::hosts::hosts_of;
use super::scope::Found;
use crate::document::syntax::Quoted;
use crate::knative::Kind;
use crate::world::model::{Exposure, Visibility};
use crate::world::{Address, Filter, Lister};

/// `home` is looked at too, for a user who may not list all namespaces.
pub fn resolve(host: &str, home: &str, cluster: Lister) -> Result<Id, Box<Diagnosis>> {
    let all = |kind, filter: Filter| {
        cluster.scan(kind, home, filter.clone());
        cluster.scan(kind, "", filter).into_iter().map(Found::new)
    };
    let mappings = all(Kind::DomainMapping, Filter::Name(host.into())).filter(|it| it.meta.name == host);
    if let Some(mapping) = mappings.max_by_key(|mapping| mapping.is_true("DomainClaimed")) {
        return Ok(mapping.id());
    }
    // A Service whose Route was not made, or not dumped, has the same status.
    let routes = all(Kind::Service, Filter::All).chain(all(Kind::Route, Filter::All));
    let (local, mut others) = (Address::of_host(host, None), Vec::new());
    for route in routes {
        let exposure = exposure_of(&route, cluster);
        let is_local = |name| local.as_ref().is_some_and(|it| it.name == name && it.namespace == exposure.namespace);
        let hosts = hosts_of(&route, cluster.settings()).into_iter().map(|it| it.public.unwrap_or(it.local));
        let hosts = Vec::from_iter(hosts);
        if hosts.iter().any(|own| own == host) || exposure.names().any(|(_, name)| is_local(name)) {
            return Ok(route.id());
        }
        others.push((route, hosts));
    }
    Err(unserved(host, &others, cluster).into())
}

fn exposure_of<'f>(route: &'f Found, cluster: Lister<'f>) -> Exposure<'f> {
    Exposure::of(route.meta.kind, &route.meta.namespace, route.root(), cluster.settings())
}

fn unserved(host: &str, routes: &[(Found, Vec<String>)], cluster: Lister) -> Diagnosis {
    let first = host.split('.').next().unwrap_or_default();
    let is_named =
        |name: &str| first == name || first.starts_with(&format!("{name}-")) || first.ends_with(&format!("-{name}"));
    let is_local = |host: &str| host.contains(".svc.");
    let nearest = routes.iter().filter_map(|(route, hosts)| {
        let is_named = is_named(&route.meta.name);
        // Another Route's cluster-local host is no use to a caller from outside.
        let useful = hosts.iter().filter(|own| is_named || is_local(host) || !is_local(own));
        let (distance, own) = useful.map(|own| (strsim::osa_distance(own, host), own)).min_by_key(|it| it.0)?;
        // A Route that the host is named after comes first, and of those one whose namespace is in the host too.
        let rank = (!is_named, !(is_named && host.contains(&*route.meta.namespace)), distance);
        Some((rank, route, own, is_named && hosts.iter().all(|own| is_local(own))))
    });
    let (why, fix) = match nearest.min_by_key(|(rank, ..)| *rank) {
        Some((_, route, _, is_private)) if is_private => {
            let fix = match exposure_of(route, cluster).visibility() {
                Visibility::Labelled => "To publish it, remove its label networking.knative.dev/visibility",
                _ => "To publish it, give it a domain in config-domain, or add a DomainMapping",
            };
            (format!(": the {} is cluster-local", route.id()), fix)
        }
        Some((_, route, own, _)) => (
            format!(". The nearest is {}, of the {}", Quoted(own), route.id()),
            "Use that host, or add a DomainMapping or a tag for this one",
        ),
        None => (String::new(), "Add a DomainMapping for it"),
    };
    let (object, is_sure) =
        (Id::new(Kind::Route, "", host), cluster.sees_in(Kind::Service, "") || cluster.sees_in(Kind::Route, ""));
    let (standing, scope) = if is_sure { (Standing::Known, "") } else { (Standing::Unknown, " that you may list") };
    let message = format!("no Route or DomainMapping{scope} has this host{why}");
    let summary = format!("Knative's gateway would answer 404 for {}, as {message}", Quoted(host));
    let causes = vec![Cause::new(standing, object.clone(), "HostUnknown", message, fix)];
    Diagnosis { path: Step::new(object.clone(), "not found"), object, ready: false, summary, causes }
}
