//! What one Route's name asks of the marks, whether or not that Route exists.

use super::FINALIZER;
use super::targets::Targets;
use crate::knative::Kind;
use crate::knative::condition::State;
use crate::world::{Cached, Configuration, Revision, Route, World};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Add,
    Remove,
    Leave,
}

pub struct Usage<'a> {
    world: &'a World,
    pub name: &'a str,
    pub route: Option<&'a Cached<Route>>,
    /// The Route, unless it is being deleted.
    pub live: Option<&'a Cached<Route>>,
    pub targets: Targets<'a>,
}

impl<'a> Usage<'a> {
    pub fn of(namespace: &str, name: &'a str, world: &'a World) -> Self {
        let route = world.routes.get(namespace, name);
        let live = route.filter(|route| !route.meta.terminating);
        let targets = live.map_or_else(Targets::default, |route| Targets::of(route, world));
        Self { world, name, route, live, targets }
    }

    pub fn of_revision(&self, revision: &Cached<Revision>) -> Intent {
        let name = &*revision.meta.name;
        match self.intent(self.targets.revisions.contains(name)) {
            Intent::Remove if self.targets.spared.contains(name) || self.is_coming_for(revision) => Intent::Leave,
            intent => intent,
        }
    }

    pub fn of_configuration(&self, configuration: &Cached<Configuration>) -> Intent {
        match self.intent(self.targets.configurations.contains(&*configuration.meta.name)) {
            // The Service's own controller would put its name straight back.
            Intent::Remove if configuration.meta.controlled_by(Kind::Service) == Some(self.name) => Intent::Leave,
            intent => intent,
        }
    }

    fn intent(&self, is_target: bool) -> Intent {
        match is_target {
            true => Intent::Add,
            false if self.live.is_none_or(is_settled) => Intent::Remove,
            false => Intent::Leave,
        }
    }

    /// A new Service's first Revision carries the name of a Route that is made a moment later.
    fn is_coming_for(&self, revision: &Cached<Revision>) -> bool {
        let is_its_service = |owner: &str| match self.world.configurations.get(&revision.meta.namespace, owner) {
            Some(configuration) => configuration.meta.controlled_by(Kind::Service) == Some(self.name),
            None => owner == self.name,
        };
        self.route.is_none() && revision.meta.controlled_by(Kind::Configuration).is_some_and(is_its_service)
    }
}

/// While Ready is Unknown, traffic may be on its way to or from a Revision that neither list names.
fn is_settled(route: &Cached<Route>) -> bool {
    route.meta.finalizers.iter().any(|finalizer| **finalizer == *FINALIZER)
        && route.status.ready_at(route.meta.generation).is_some_and(|ready| ready.state != State::Unknown)
}
