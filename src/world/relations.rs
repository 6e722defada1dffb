//! How Knative's objects relate to one another.

use super::{Cached, Configuration, Deployment, Lister, Meta, Revision, Route, Target};
use crate::knative::Kind;

impl<'a> Lister<'a> {
    /// The Configuration that a target names, or that owns the Revision which it names.
    pub fn configuration_of<'t>(self, namespace: &str, target: &'t Target) -> Option<&'t str>
    where
        'a: 't,
    {
        match &target.revision {
            Some(name) => self.get::<Revision>(namespace, name).found()?.meta.controlled_by(Kind::Configuration),
            None => target.configuration.as_deref(),
        }
    }

    pub fn deployments_of(self, owner: &'a Meta) -> impl Iterator<Item = &'a Cached<Deployment>> {
        let linked = self.linked_to::<Deployment>(owner.kind, &owner.namespace, &owner.name);
        linked.filter(|deployment| deployment.meta.is_controlled_by(owner))
    }

    /// The Route that has a Configuration to itself: its Service's, else the one in its label while that lasts, else
    /// the oldest that names it and no Configuration of another's.
    pub fn holder_of(self, namespace: &str, configuration: &str) -> Option<&'a str> {
        let lasts = |route: &&str| !self.get::<Route>(namespace, route).is_absent();
        let on_record = |configuration: &str| {
            let cached = self.get::<Configuration>(namespace, configuration).found()?;
            cached.meta.controlled_by(Kind::Service).or(cached.holder.as_deref().filter(lasts))
        };
        let is_eligible = |route: &&Cached<Route>| {
            let mut holders = route.targets().filter_map(|target| on_record(self.configuration_of(namespace, target)?));
            !route.meta.terminating && holders.all(|holder| *holder == *route.meta.name)
        };
        on_record(configuration).or_else(|| {
            let mut users = self.linked_to::<Route>(Kind::Configuration, namespace, configuration);
            Some(&*users.find(is_eligible)?.meta.name)
        })
    }
}
