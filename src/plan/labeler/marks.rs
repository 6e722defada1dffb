//! The smallest patch that gives one object its marks.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::targets::Targets;
use crate::api::{Kind, keys};
use crate::plan::{Action, Reference};
use crate::snapshot::{Cached, Configuration, Revision, Snapshot};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Add,
    Remove,
    Leave,
}

pub struct Marker<'a> {
    pub snapshot: &'a Snapshot,
    pub route: &'a str,
    pub route_exists: bool,
    pub now: Timestamp,
}

impl<'a> Marker<'a> {
    pub fn revision(&self, revision: &'a Cached<Revision>, intent: Intent) -> Option<Action> {
        if intent == Intent::Leave || (!self.route_exists && self.route_is_coming_for(revision)) {
            return None;
        }
        let mut routes = self.edited(revision.marks.routes(), intent);
        if routes.is_empty() {
            routes = self.unmarked_users(revision);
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
        &self,
        configuration: &'a Cached<Configuration>,
        mark: Intent,
        label: Intent,
    ) -> Option<Action> {
        let (mut metadata, service) = (json!({}), configuration.meta.controlled_by(Kind::Service));
        // The Service's own controller would put its name straight back.
        let mark = if mark == Intent::Remove && service == Some(self.route) { Intent::Leave } else { mark };
        let routes = self.edited(configuration.marks.routes(), mark);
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

    fn edited(&self, mut routes: BTreeSet<&'a str>, intent: Intent) -> BTreeSet<&'a str> {
        match intent {
            Intent::Add => routes.insert(self.route),
            Intent::Remove => routes.remove(self.route),
            Intent::Leave => false,
        };
        routes
    }

    /// A new Service's first Revision carries the name of a Route that is made a moment later.
    fn route_is_coming_for(&self, revision: &Cached<Revision>) -> bool {
        revision.meta.controlled_by(Kind::Configuration).is_some_and(|owner| {
            let configuration = self.snapshot.configurations.get(&revision.meta.namespace, owner);
            configuration
                .map_or(owner == self.route, |found| found.meta.controlled_by(Kind::Service) == Some(self.route))
        })
    }

    /// Routes whose own pass has not come yet. Without their names, the Revision would be `reserve` until it does.
    fn unmarked_users(&self, revision: &'a Cached<Revision>) -> BTreeSet<&'a str> {
        let (routes, namespace, name) = (&self.snapshot.routes, &revision.meta.namespace, &*revision.meta.name);
        let owner = revision.meta.controlled_by(Kind::Configuration);
        let through_owner = owner.into_iter().flat_map(|owner| routes.linked_to(Kind::Configuration, namespace, owner));
        let candidates = routes.linked_to(Kind::Revision, namespace, name).chain(through_owner);
        let is_used = |targets: Targets| targets.revisions.contains(name) || targets.spared.contains(name);
        let users = candidates.filter(|route| !route.meta.terminating && is_used(Targets::of(route, self.snapshot)));
        users.map(|route| &*route.meta.name).collect()
    }
}

/// Null, which removes the annotation, for no names.
fn joined(routes: BTreeSet<&str>) -> Value {
    Some(Vec::from_iter(routes).join(",")).filter(|list| !list.is_empty()).into()
}

fn patch<T>(object: &Cached<T>, metadata: Value) -> Option<Action> {
    (metadata != json!({})).then(|| Action::Patch(Reference::to(object), json!({"metadata": metadata})))
}
