//! What a Route uses.

use std::collections::BTreeSet;

use crate::knative::Kind;
use crate::world::{Cached, Route, World};

#[derive(Default)]
pub struct Targets<'a> {
    pub revisions: BTreeSet<&'a str>,
    pub configurations: BTreeSet<&'a str>,
    /// Revisions that traffic is about to reach. They keep a mark that they have, but get none.
    pub spared: BTreeSet<&'a str>,
}

impl<'a> Targets<'a> {
    pub fn of(route: &'a Cached<Route>, world: &'a World) -> Self {
        let (namespace, mut targets, mut followed) = (&route.meta.namespace, Self::default(), BTreeSet::new());
        for target in route.targets() {
            targets.revisions.extend(target.revision.as_deref());
            let Some(configuration) = world.lister().configuration_of(namespace, target) else { continue };
            targets.configurations.insert(configuration);
            if target.follows_latest && followed.insert(configuration) {
                targets.follow(namespace, configuration, world);
            }
        }
        targets
    }

    fn follow(&mut self, namespace: &str, name: &str, world: &'a World) {
        let configuration = world.configurations.get(namespace, name);
        let latest = configuration.and_then(|configuration| configuration.latest_created.as_deref());
        self.revisions.extend(latest);
        self.spared.extend(configuration.and_then(|configuration| configuration.latest_ready.as_deref()));
        // A new Revision is born marked, a moment before its Configuration's status names it.
        let newest_known = latest.and_then(|latest| world.revisions.get(namespace, latest)?.ordinal);
        let owned = world.revisions.linked_to(Kind::Configuration, namespace, name);
        self.spared
            .extend(owned.filter(|revision| revision.ordinal > newest_known).map(|revision| &*revision.meta.name));
    }
}
