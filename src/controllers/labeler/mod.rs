//! The labeler: marks the Revisions and Configurations that a Route uses. Garbage collection deletes what is unmarked.
//!
//! A pass is about one Route's name, whether or not that Route exists. Adding the name is always safe. Removing it is
//! not, so that waits for a live read which shows that Route as the cache has it.

mod marks;
mod targets;
mod usage;

#[cfg(test)]
mod interleaving;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use jiff::Timestamp;

use self::marks::Marker;
use self::targets::Targets;
use self::usage::{Intent, Usage};
use super::{Action, Key, Plan, Reference};
use crate::document::syntax::names::is_dns_subdomain;
use crate::knative::Kind;
use crate::rules::guards::routing::configuration_in_use;
use crate::rules::{Context, Origin};
use crate::world::{Cached, Change, Route, World};

const FINALIZER: &str = "routes.serving.knative.dev";

pub const KINDS_READ: [Kind; 3] = [Kind::Route, Kind::Configuration, Kind::Revision];

pub fn has_synced(world: &World) -> bool {
    world.routes.is_listed() && world.configurations.is_listed() && world.revisions.is_listed()
}

pub fn plan(key: &Key, context: &Context, now: Timestamp) -> Plan {
    let (world, namespace, name) = (context.world, &*key.namespace, &*key.name);
    let usage = Usage::of(namespace, name, world);
    let Usage { route, live, ref targets, .. } = usage;
    let finalizer = route.and_then(|route| Action::set_finalizer(route, FINALIZER, live.is_some()));
    let (wants_label, refusals) = exclusivity(live, targets, context);

    let mut marker = Marker { world, namespace, route: name, now, leaving: BTreeSet::new() };
    let marked = world.revisions.linked_to(Kind::Route, namespace, name).map(|revision| &*revision.meta.name);
    let revisions: BTreeSet<_> = marked.chain(targets.revisions.iter().copied()).collect();
    let mut marks = Vec::new();
    for revision in revisions.into_iter().filter_map(|name| world.revisions.get(namespace, name)) {
        let intent = usage.of_revision(revision);
        marks.extend(marker.revision(revision, intent).map(|patch| (intent, patch)));
    }
    let marked =
        world.configurations.linked_to(Kind::Route, namespace, name).map(|configuration| &*configuration.meta.name);
    let configurations: BTreeSet<_> = marked.chain(targets.configurations.iter().copied()).collect();
    for configuration in configurations.into_iter().filter_map(|name| world.configurations.get(namespace, name)) {
        let intent = usage.of_configuration(configuration);
        let label = wants_label
            .map_or(Intent::Leave, |wanted| if intent == Intent::Add && !wanted { Intent::Leave } else { intent });
        marks.extend(marker.configuration(configuration, intent, label).map(|patch| (intent, patch)));
    }
    let (additions, removals): (Vec<_>, Vec<_>) = marks.into_iter().partition(|(intent, _)| *intent == Intent::Add);

    let leaving = marker.leaving.into_iter().chain((!removals.is_empty()).then_some(name));
    // A name that no Route could have cannot be looked up, and need not be.
    let confirmations = leaving.filter(|name| is_dns_subdomain(name)).map(|name| {
        let route = world.routes.get(namespace, name);
        Action::Confirm(route.map_or_else(|| Reference::absent(Kind::Route, namespace, name), Reference::to))
    });
    let (first, last) = if live.is_some() { (finalizer, None) } else { (None, finalizer) };
    let patches = |marks: Vec<(Intent, Action)>| marks.into_iter().map(|(_, patch)| patch);
    let actions = first.into_iter().chain(patches(additions)).chain(confirmations).chain(patches(removals));
    actions.chain(last).chain(refusals).collect::<Vec<_>>().into()
}

/// Whether the Route gets its Configurations to itself, which is all of them or none; `None` while the rule is off.
fn exclusivity(route: Option<&Cached<Route>>, targets: &Targets, context: &Context) -> (Option<bool>, Vec<Action>) {
    if !context.policy.is_on_anywhere(&configuration_in_use::GUARD) {
        return (None, Vec::new());
    }
    let world = context.world.lister();
    let applies = |route: &&Cached<Route>| {
        let policy = context.policy.in_namespace(world, &route.meta.namespace, Origin::Cluster);
        route.excerpt.is_some() && policy.applies(&configuration_in_use::GUARD, route.document().root())
    };
    let Some(route) = route.filter(applies) else { return (Some(false), Vec::new()) };
    let refusal = |configuration: &&str| {
        let holder = world.holder_of(&route.meta.namespace, configuration).filter(|it| **it != *route.meta.name)?;
        let note = configuration_in_use::message(configuration, holder, &route.meta.name).line().to_string().into();
        Some(Action::Warn { about: Reference::to(route), reason: "ConfigurationInUse".into(), note })
    };
    let refusals: Vec<_> = targets.configurations.iter().filter_map(refusal).collect();
    (Some(refusals.is_empty()), refusals)
}

pub fn affected(change: &Change, world: &World) -> Vec<Key> {
    let (namespace, name) = (&*change.namespace, &*change.name);
    let users = |kind, name| world.routes.linked_to(kind, namespace, name).map(|route| &*route.meta.name);
    // A Revision is also reached through its Configuration, and a Configuration through its Revisions.
    let mut routes: BTreeSet<_> = match change.kind {
        Kind::Route => return vec![Key::new(Kind::Route, namespace, name)],
        Kind::Revision => {
            let owner = world.revisions.get(namespace, name).and_then(|it| it.meta.controlled_by(Kind::Configuration));
            owner.into_iter().flat_map(|owner| users(Kind::Configuration, owner)).collect()
        }
        Kind::Configuration => {
            world.revisions.linked_to(Kind::Configuration, namespace, name).flat_map(|it| it.marks.routes()).collect()
        }
        _ => return Vec::new(),
    };
    let marked = change.links.iter().filter(|(kind, _)| *kind == Kind::Route).map(|(_, name)| &**name);
    routes.extend(marked.chain(users(change.kind, name)));
    routes.into_iter().map(|route| Key::new(Kind::Route, namespace, route)).collect()
}

/// Every Route, and every name on a mark.
pub fn everything(world: &World) -> Vec<Key> {
    let on_revisions = world.revisions.all().map(|revision| (&revision.meta, revision.marks.routes()));
    let on_configurations = world.configurations.all().map(|configuration| {
        let mut routes = configuration.marks.routes();
        routes.extend(configuration.holder.as_deref());
        (&configuration.meta, routes)
    });
    let marks = on_revisions
        .chain(on_configurations)
        .flat_map(|(meta, routes)| routes.into_iter().map(|route| Key::new(Kind::Route, &meta.namespace, route)));
    world.routes.all().map(|route| Key::of(&route.meta)).chain(marks).collect()
}
