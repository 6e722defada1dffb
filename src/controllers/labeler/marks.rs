//! The patch that gives one object its marks. One that adds or removes a name does the same for the other Routes that
//! need it, so that a hundred Routes on one Revision cost one write.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::usage::{Intent, Usage};
use crate::controllers::{Action, Reference};
use crate::knative::{Kind, keys};
use crate::world::{Cached, Configuration, Revision, World};

/// Each removal waits for a live read of its Route, and a pass must stay short.
const MAX_LEAVING: usize = 128;

pub struct Marker<'a> {
    pub world: &'a World,
    pub namespace: &'a str,
    pub route: &'a str,
    pub now: Timestamp,
    /// The other Routes whose names its patches remove.
    pub leaving: BTreeSet<&'a str>,
}

impl<'a> Marker<'a> {
    pub fn revision(&mut self, revision: &'a Cached<Revision>, intent: Intent) -> Option<Action> {
        if intent == Intent::Leave {
            return None;
        }
        let (name, owner) = (&*revision.meta.name, revision.meta.controlled_by(Kind::Configuration));
        let nearby = |marker: &Self| marker.routes_to([name], owner);
        let mut routes = self.edited(revision.marks.routes(), intent, nearby, |usage| usage.of_revision(revision));
        if routes.is_empty() {
            // Routes whose own pass has not come yet. Without their names, the Revision would be `reserve` until it does.
            routes = nearby(self);
            routes.retain(|route| {
                let targets = self.usage(route).targets;
                targets.revisions.contains(name) || targets.spared.contains(name)
            });
        }
        let mut metadata = json!({});
        if routes != revision.marks.routes() {
            metadata["annotations"][keys::ROUTES] = joined(routes.clone());
        }
        let state = if routes.is_empty() { "reserve" } else { "active" };
        if revision.routing_state.as_deref() != Some(state) {
            metadata["labels"][keys::ROUTING_STATE] = state.into();
            metadata["annotations"][keys::ROUTING_STATE_MODIFIED] = format!("{:.0}", self.now).into();
        }
        patch(revision, metadata)
    }

    pub fn configuration(
        &mut self,
        configuration: &'a Cached<Configuration>,
        mark: Intent,
        label: Intent,
    ) -> Option<Action> {
        let (mut metadata, service) = (json!({}), configuration.meta.controlled_by(Kind::Service));
        let nearby = |marker: &Self| {
            let name = &*configuration.meta.name;
            let owned = marker.world.revisions.linked_to(Kind::Configuration, marker.namespace, name);
            marker.routes_to(owned.map(|revision| &*revision.meta.name), Some(name))
        };
        let routes =
            self.edited(configuration.marks.routes(), mark, nearby, |usage| usage.of_configuration(configuration));
        if routes != configuration.marks.routes() {
            metadata["annotations"][keys::ROUTES] = joined(routes);
        }
        match (label, configuration.holder.as_deref() == Some(self.route)) {
            _ if service.is_some() => {}
            (Intent::Add, false) => metadata["labels"][keys::ROUTE] = self.route.into(),
            (Intent::Remove, true) => metadata["labels"][keys::ROUTE] = Value::Null,
            _ => {}
        }
        patch(configuration, metadata)
    }

    /// Looks at other Routes only if this one's name changes the list.
    fn edited(
        &mut self,
        mut routes: BTreeSet<&'a str>,
        intent: Intent,
        nearby: impl Fn(&Self) -> BTreeSet<&'a str>,
        intent_of: impl Fn(Usage) -> Intent,
    ) -> BTreeSet<&'a str> {
        if intent == Intent::Add && routes.insert(self.route) {
            routes.extend(nearby(self).into_iter().filter(|other| intent_of(self.usage(other)) == Intent::Add));
        } else if intent == Intent::Remove && routes.remove(self.route) {
            routes.retain(|other| {
                let leaves = (self.leaving.len() < MAX_LEAVING || self.leaving.contains(other))
                    && intent_of(self.usage(other)) == Intent::Remove;
                self.leaving.extend(leaves.then_some(*other));
                !leaves
            });
        }
        routes
    }

    fn usage(&self, route: &'a str) -> Usage<'a> {
        Usage::of(self.namespace, route, self.world)
    }

    /// The Routes that name any of these.
    fn routes_to<'n>(
        &self,
        revisions: impl IntoIterator<Item = &'n str>,
        configuration: Option<&'n str>,
    ) -> BTreeSet<&'a str> {
        let revisions = revisions.into_iter().map(|name| (Kind::Revision, name));
        let named = revisions.chain(configuration.map(|name| (Kind::Configuration, name)));
        let routes = named.flat_map(|(kind, name)| self.world.routes.linked_to(kind, self.namespace, name));
        routes.map(|route| &*route.meta.name).collect()
    }
}

/// Null, which removes the annotation, for no names.
fn joined(routes: BTreeSet<&str>) -> Value {
    Some(Vec::from_iter(routes).join(",")).filter(|list| !list.is_empty()).into()
}

fn patch<T>(object: &Cached<T>, metadata: Value) -> Option<Action> {
    (metadata != json!({})).then(|| Action::Patch(Reference::to(object), json!({"metadata": metadata})))
}
