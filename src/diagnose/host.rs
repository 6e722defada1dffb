//! Finds the object that serves a host, or says why none does.

use super::Diagnosis;
use super::cause::{Cause, Id, Standing, Step};
use super::scope::Found;
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::{Kind, Object};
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
    let routes = Vec::from_iter(all(Kind::Service, Filter::All).chain(all(Kind::Route, Filter::All)));
    let local = Address::of_host(host, None);
    let serves = |route: &&Found| {
        let exposure = exposure_of(route, cluster);
        let is_local = |name| local.as_ref().is_some_and(|it| it.name == name && it.namespace == exposure.namespace);
        hosts_of(route, cluster).iter().any(|own| own == host) || exposure.names().any(|(_, name)| is_local(name))
    };
    routes.iter().find(serves).map(Found::id).ok_or_else(|| unserved(host, &routes, cluster).into())
}

fn exposure_of<'f>(route: &'f Found, cluster: Lister<'f>) -> Exposure<'f> {
    Exposure::of(route.meta.kind, &route.meta.namespace, route.root(), cluster.settings())
}

/// Its own first. The status has what the controller made of settings that we may not be allowed to read.
fn hosts_of(route: &Found, cluster: Lister) -> Vec<String> {
    let status = route.status();
    let urls = [status].into_iter().chain(status.get("traffic").items()).map(|it| it.get("url")).map(Field::text);
    let written = Vec::from_iter(urls.filter_map(|url| Some(url.split_once("://")?.1.to_owned())));
    if written.is_empty() {
        exposure_of(route, cluster).hosts().filter_map(|host| host.public).collect()
    } else {
        written
    }
}

fn unserved(host: &str, routes: &[Found], cluster: Lister) -> Diagnosis {
    let first = host.split('.').next().unwrap_or_default();
    let is_named = |route: &&Found| {
        let name = &*route.meta.name;
        first == name || first.starts_with(&format!("{name}-")) || first.ends_with(&format!("-{name}"))
    };
    let distance = |route: &&Found| {
        hosts_of(route, cluster).iter().map(|own| strsim::osa_distance(own, host)).min().unwrap_or(usize::MAX)
    };
    let named = routes.iter().filter(is_named).min_by_key(|it| (!host.contains(&*it.meta.namespace), distance(it)));
    let (why, fix) = match named
        .or_else(|| routes.iter().min_by_key(distance))
        .map(|it| (it, it.id(), hosts_of(it, cluster)))
    {
        Some((route, id, ref hosts)) if named.is_some() && hosts.iter().all(|own| own.contains(".svc.")) => {
            let fix = match exposure_of(route, cluster).visibility() {
                Visibility::Labelled => "To publish it, remove its label networking.knative.dev/visibility",
                _ => "To publish it, give it a domain in config-domain, or add a DomainMapping",
            };
            (format!(": the {id} is cluster-local"), fix.to_owned())
        }
        Some((_, id, ref hosts)) if let Some(own) = hosts.iter().min_by_key(|own| strsim::osa_distance(own, host)) => (
            format!(". The nearest is {}, of the {id}", Quoted(own)),
            "Use that host, or add a DomainMapping or a tag for this one".into(),
        ),
        _ => (String::new(), "Add a DomainMapping for it".into()),
    };
    let (object, is_sure) =
        (Id::new(Kind::Route, "", host), cluster.sees_in(Kind::Service, "") || cluster.sees_in(Kind::Route, ""));
    let (standing, scope) = if is_sure { (Standing::Known, "") } else { (Standing::Unknown, " that you may list") };
    let message = format!("no Route or DomainMapping{scope} has this host{why}");
    let summary = format!("Knative's gateway would answer 404 for {}, as {message}", Quoted(host));
    let causes = vec![Cause::new(standing, object.clone(), "HostUnknown", message, fix)];
    Diagnosis { path: Step::new(object.clone(), "not found"), object, ready: false, summary, causes }
}
