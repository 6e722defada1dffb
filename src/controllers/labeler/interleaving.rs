//! Users, Knative's controllers, three lagging caches and half-done passes, in any order.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::tests::{configuration, revision, route};
use super::*;
use crate::document::Document;
use crate::knative::keys::{ROUTES, ROUTING_STATE};
use crate::rules::guards::Policy;
use crate::testing::{at, merged, seeded};
use crate::world::Coverage;

const NAMES: [&str; 3] = ["a", "b", "c"];
const KINDS: [Kind; 3] = [Kind::Route, Kind::Revision, Kind::Configuration];

#[derive(Clone, Copy, Debug)]
enum Event {
    /// Creates or changes a Route, to a Revision's ordinal or, with none, to the Configuration.
    Aim(usize, Option<usize>),
    Delete(usize),
    /// Knative's route controller moves the traffic.
    Settle(usize),
    NewRevision,
    /// One kind's cache catches up.
    Sync(usize),
    Plan(usize),
    /// The next action of that Route's pass.
    Act(usize),
}

/// An object is never changed in place, so a cache shares it.
type Objects = BTreeMap<(Kind, String), Rc<Value>>;

#[derive(Default)]
struct Simulation {
    live: Objects,
    cache: Objects,
    /// The cache as the last pass saw it.
    world: World,
    policy: Policy,
    version: u32,
    revisions: usize,
    passes: [VecDeque<Action>; 3],
    /// For each pass, the Routes that it could know: its own live, and the others from the cache.
    known: [[Option<Rc<Value>>; 3]; 3],
}

fn key(kind: Kind, name: &str) -> (Kind, String) {
    (kind, name.into())
}

impl Simulation {
    fn store(&mut self, mut object: Value) {
        self.version += 1;
        object["metadata"]["resourceVersion"] = self.version.to_string().into();
        let kind = KINDS.into_iter().find(|kind| object["kind"] == kind.name()).unwrap();
        let key = key(kind, object["metadata"]["name"].as_str().unwrap());
        let is_gone =
            object["metadata"]["deletionTimestamp"].is_string() && object["metadata"]["finalizers"][0].is_null();
        if is_gone {
            self.live.remove(&key)
        } else {
            self.live.insert(key, object.into())
        };
    }

    fn patch(&mut self, kind: Kind, name: &str, patch: Value) {
        if let Some(object) = self.live.get(&key(kind, name)) {
            self.store(merged(Value::clone(object), patch));
        }
    }

    fn step(&mut self, event: Event) {
        let route_of = |index: usize| self.live.get(&key(Kind::Route, NAMES[index])).cloned();
        match event {
            Event::Aim(index, ordinal) => {
                let pinned =
                    ordinal.map(|ordinal| json!({"revisionName": format!("cart-{}", 1 + ordinal % self.revisions)}));
                let new = || {
                    merged(route(NAMES[index], json!([])), json!({"metadata": {"finalizers": null}, "status": null}))
                };
                let change = json!({"traffic": [pinned.unwrap_or(json!({"configurationName": "cart"}))]});
                self.store(merged(
                    route_of(index).map_or_else(new, Rc::unwrap_or_clone),
                    json!({"metadata": {"generation": self.version}, "spec": change}),
                ));
            }
            Event::Delete(index) => self.patch(
                Kind::Route,
                NAMES[index],
                json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}),
            ),
            Event::Settle(index) => {
                let Some(route) = route_of(index) else { return };
                let (latest, pinned) =
                    (format!("cart-{}", self.revisions), route["spec"]["traffic"][0]["revisionName"].as_str());
                let status = json!({
                    "observedGeneration": route["metadata"]["generation"], "conditions": [{"type": "Ready", "status": "True"}],
                    "traffic": [{"revisionName": pinned.unwrap_or(&latest), "latestRevision": pinned.is_none()}],
                });
                self.patch(Kind::Route, NAMES[index], json!({"status": status}));
            }
            Event::NewRevision => {
                self.revisions += 1;
                let inherited =
                    self.live[&key(Kind::Configuration, "cart")]["metadata"]["annotations"][ROUTES].as_str();
                self.store(revision(self.revisions, inherited.unwrap_or_default()));
                self.patch(
                    Kind::Configuration,
                    "cart",
                    json!({"status": {"latestCreatedRevisionName": format!("cart-{}", self.revisions)}}),
                );
            }
            Event::Sync(kind) => {
                self.cache.retain(|key, _| key.0 != KINDS[kind]);
                let of_the_kind = self.live.iter().filter(|(key, _)| key.0 == KINDS[kind]);
                self.cache.extend(of_the_kind.map(|(key, object)| (key.clone(), object.clone())));
            }
            Event::Plan(index) if self.passes[index].is_empty() => {
                self.update_world();
                let context = Context { policy: &self.policy, world: &self.world };
                self.passes[index] = plan(&Key::new(Kind::Route, "shop", NAMES[index]), &context, at(0)).actions.into();
                let source = |other| if other == index { &self.live } else { &self.cache };
                self.known[index] = [0, 1, 2].map(|other| source(other).get(&key(Kind::Route, NAMES[other])).cloned());
            }
            Event::Plan(_) => {}
            Event::Act(index) => self.act(index),
        }
    }

    /// Reads only the objects that have changed, as reading them is most of the test's work.
    fn update_world(&mut self) {
        self.world.store_mut(Kind::Route).set_coverage(None, Coverage::All);
        for name in NAMES.into_iter().filter(|name| !self.cache.contains_key(&key(Kind::Route, name))) {
            self.world.remove(Kind::Route, "shop", name);
        }
        for ((kind, name), object) in &self.cache {
            if object["metadata"]["resourceVersion"] != self.world.version_of(*kind, "shop", name) {
                self.world.insert(*kind, Document::of(object).unwrap().root());
            }
        }
    }

    fn act(&mut self, index: usize) {
        let Some(action) = self.passes[index].pop_front() else { return };
        let (Action::Confirm(object) | Action::Patch(object, _)) = &action else { panic!("{action:?}") };
        let live = self.live.get(&key(object.kind, &object.name));
        if live.map_or("", |live| live["metadata"]["resourceVersion"].as_str().unwrap()) != &*object.resource_version {
            self.passes[index].clear();
        } else if let Action::Patch(_, patch) = &action {
            self.patch(object.kind, &object.name, patch.clone());
        }
    }

    /// Each Revision with traffic, and the Route that sends it.
    fn traffic(&self) -> Vec<(&str, &str)> {
        let routes = self
            .live
            .iter()
            .filter(|(key, route)| key.0 == Kind::Route && route["metadata"]["deletionTimestamp"].is_null());
        routes
            .filter_map(|(key, route)| Some((route["status"]["traffic"][0]["revisionName"].as_str()?, &*key.1)))
            .collect()
    }

    fn marks(&self, revision: &str) -> (Vec<&str>, &str) {
        let metadata = &self.live[&key(Kind::Revision, revision)]["metadata"];
        let routes = metadata["annotations"][ROUTES].as_str().map(|list| list.split(',').collect());
        (routes.unwrap_or_default(), metadata["labels"][ROUTING_STATE].as_str().unwrap())
    }

    /// Kubernetes has no write that is conditional on two objects, so no pass can allow for a Route that it had no
    /// way to see. That Route's own pass follows, and mends the mark.
    fn could_know(&self, pass: usize, route: &str) -> bool {
        let index = NAMES.iter().position(|name| *name == route).unwrap();
        let part = if index == pass { "generation" } else { "resourceVersion" };
        let live = &self.live[&key(Kind::Route, route)];
        self.known[pass][index].as_ref().is_some_and(|known| known["metadata"][part] == live["metadata"][part])
    }

    fn come_to_rest(&mut self) {
        (0..3).for_each(|index| self.step(Event::Settle(index)));
        let mut idle_passes = 0;
        for index in (0..3).cycle().take(12) {
            if idle_passes == 3 {
                break;
            }
            let is_fresh = self.passes[index].is_empty();
            (0..3).map(Event::Sync).chain([Event::Plan(index)]).for_each(|event| self.step(event));
            idle_passes = if is_fresh && self.passes[index].is_empty() { idle_passes + 1 } else { 0 };
            while !self.passes[index].is_empty() {
                self.act(index);
            }
        }
    }
}

/// Each range is an event's weight. `prop_oneof` would seed a generator for each event, and double the test's time.
fn event() -> impl Strategy<Value = Event> {
    (0..25, 0..3_usize, 0..4_usize).prop_map(|(choice, index, ordinal)| match choice {
        0 => Event::Aim(index, None),
        1 => Event::Aim(index, Some(ordinal)),
        2 => Event::Delete(index),
        3..6 => Event::Settle(index),
        6 => Event::NewRevision,
        7..13 => Event::Sync(index),
        13..17 => Event::Plan(index),
        _ => Event::Act(index),
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_revision_with_traffic_is_never_put_in_reserve(events in prop::collection::vec(event(), 0..200)) {
        let mut simulation = Simulation::default();
        simulation.store(configuration("cart", ""));
        simulation.step(Event::NewRevision);
        for event in events {
            let Event::Act(pass) = event else {
                simulation.step(event);
                continue;
            };
            let is_in_reserve = |simulation: &Simulation, revision: &str| simulation.marks(revision).1 == "reserve";
            let exposed = simulation.traffic().into_iter().filter(|(revision, _)| !is_in_reserve(&simulation, revision));
            let exposed: Vec<_> = exposed.map(|(revision, route)| (revision.to_owned(), route.to_owned())).collect();
            simulation.act(pass);
            for (revision, route) in exposed.into_iter().filter(|(_, route)| simulation.could_know(pass, route)) {
                prop_assert!(!is_in_reserve(&simulation, &revision), "{route} sends {revision} traffic");
            }
        }

        simulation.come_to_rest();
        (0..3).for_each(|kind| simulation.step(Event::Sync(kind)));
        simulation.update_world();
        let at_rest = &simulation.world;
        prop_assert!(at_rest.routes.all().all(|route| !route.meta.terminating));
        for revision in at_rest.revisions.all().map(|revision| &*revision.meta.name) {
            let users: Vec<_> = simulation.traffic().into_iter().filter(|(to, _)| *to == revision).map(|(_, route)| route).collect();
            let (routes, state) = simulation.marks(revision);
            prop_assert_eq!((routes, state == "active"), (users.clone(), !users.is_empty()));
        }
    }
}
