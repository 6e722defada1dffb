//! Users, Knative's controllers, three lagging caches and half-done passes, in any order.

use std::collections::{BTreeMap, VecDeque};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::tests::{actions, configuration, revision, route};
use super::*;
use crate::knative::keys::{ROUTES, ROUTING_STATE};
use crate::rules::guards::Policy;
use crate::testing::{merged, seeded, world};

const NAMES: [&str; 3] = ["a", "b", "c"];
const KINDS: [&str; 3] = ["Route", "Revision", "Configuration"];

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

type Objects = BTreeMap<(String, String), Value>;

#[derive(Default)]
struct Simulation {
    live: Objects,
    cache: Objects,
    version: u32,
    revisions: usize,
    passes: [VecDeque<Action>; 3],
    /// For each pass, the Routes that it could know: its own live, and the others from the cache.
    known: [[Option<Value>; 3]; 3],
}

fn key(kind: &str, name: &str) -> (String, String) {
    (kind.into(), name.into())
}

impl Simulation {
    fn store(&mut self, mut object: Value) {
        self.version += 1;
        object["metadata"]["resourceVersion"] = self.version.to_string().into();
        let key = key(object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap());
        let is_gone =
            object["metadata"]["deletionTimestamp"].is_string() && object["metadata"]["finalizers"][0].is_null();
        if is_gone {
            self.live.remove(&key)
        } else {
            self.live.insert(key, object)
        };
    }

    fn patch(&mut self, kind: &str, name: &str, patch: Value) {
        if let Some(object) = self.live.get(&key(kind, name)) {
            self.store(merged(object.clone(), patch));
        }
    }

    fn step(&mut self, event: Event) {
        let route_of = |index: usize| self.live.get(&key("Route", NAMES[index])).cloned();
        match event {
            Event::Aim(index, ordinal) => {
                let pinned =
                    ordinal.map(|ordinal| json!({"revisionName": format!("cart-{}", 1 + ordinal % self.revisions)}));
                let new = || {
                    merged(route(NAMES[index], json!([])), json!({"metadata": {"finalizers": null}, "status": null}))
                };
                let change = json!({"traffic": [pinned.unwrap_or(json!({"configurationName": "cart"}))]});
                self.store(merged(
                    route_of(index).unwrap_or_else(new),
                    json!({"metadata": {"generation": self.version}, "spec": change}),
                ));
            }
            Event::Delete(index) => {
                self.patch("Route", NAMES[index], json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}))
            }
            Event::Settle(index) => {
                let Some(route) = route_of(index) else { return };
                let (latest, pinned) =
                    (format!("cart-{}", self.revisions), route["spec"]["traffic"][0]["revisionName"].as_str());
                let status = json!({
                    "observedGeneration": route["metadata"]["generation"], "conditions": [{"type": "Ready", "status": "True"}],
                    "traffic": [{"revisionName": pinned.unwrap_or(&latest), "latestRevision": pinned.is_none()}],
                });
                self.patch("Route", NAMES[index], json!({"status": status}));
            }
            Event::NewRevision => {
                self.revisions += 1;
                let inherited = self.live[&key("Configuration", "cart")]["metadata"]["annotations"][ROUTES].as_str();
                self.store(revision(self.revisions, inherited.unwrap_or_default()));
                self.patch(
                    "Configuration",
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
                self.passes[index] =
                    actions(NAMES[index], &Vec::from_iter(self.cache.values().cloned()), &Policy::default()).into();
                let source = |other| if other == index { &self.live } else { &self.cache };
                self.known[index] = [0, 1, 2].map(|other| source(other).get(&key("Route", NAMES[other])).cloned());
            }
            Event::Plan(_) => {}
            Event::Act(index) => self.act(index),
        }
    }

    fn act(&mut self, index: usize) {
        let Some(action) = self.passes[index].pop_front() else { return };
        let (Action::Confirm(object) | Action::Patch(object, _)) = &action else { panic!("{action:?}") };
        let live = self.live.get(&key(object.kind.name(), &object.name));
        if live.map_or("", |live| live["metadata"]["resourceVersion"].as_str().unwrap()) != &*object.resource_version {
            self.passes[index].clear();
        } else if let Action::Patch(_, patch) = &action {
            self.patch(object.kind.name(), &object.name, patch.clone());
        }
    }

    /// Each Revision with traffic, and the Route that sends it.
    fn traffic(&self) -> Vec<(&str, &str)> {
        let routes = self
            .live
            .iter()
            .filter(|(key, route)| key.0 == "Route" && route["metadata"]["deletionTimestamp"].is_null());
        routes
            .filter_map(|(key, route)| Some((route["status"]["traffic"][0]["revisionName"].as_str()?, &*key.1)))
            .collect()
    }

    fn marks(&self, revision: &str) -> (Vec<&str>, &str) {
        let metadata = &self.live[&key("Revision", revision)]["metadata"];
        let routes = metadata["annotations"][ROUTES].as_str().map(|list| list.split(',').collect());
        (routes.unwrap_or_default(), metadata["labels"][ROUTING_STATE].as_str().unwrap())
    }

    /// Kubernetes has no write that is conditional on two objects, so no pass can allow for a Route that it had no
    /// way to see. That Route's own pass follows, and mends the mark.
    fn could_know(&self, pass: usize, route: &str) -> bool {
        let index = NAMES.iter().position(|name| *name == route).unwrap();
        let part = if index == pass { "generation" } else { "resourceVersion" };
        let live = &self.live[&key("Route", route)];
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

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        2 => (0..3_usize, prop::option::of(0..4_usize)).prop_map(|(route, ordinal)| Event::Aim(route, ordinal)),
        1 => (0..3_usize).prop_map(Event::Delete),
        3 => (0..3_usize).prop_map(Event::Settle),
        1 => Just(Event::NewRevision),
        6 => (0..3_usize).prop_map(Event::Sync),
        4 => (0..3_usize).prop_map(Event::Plan),
        8 => (0..3_usize).prop_map(Event::Act),
    ]
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_revision_with_traffic_is_never_put_in_reserve(events in prop::collection::vec(event(), 0..200)) {
        let mut simulation = Simulation::default();
        simulation.store(configuration("cart", ""));
        simulation.step(Event::NewRevision);
        for event in events {
            let is_in_reserve = |simulation: &Simulation, revision: &str| simulation.marks(revision).1 == "reserve";
            let exposed = simulation.traffic().into_iter().filter(|(revision, _)| !is_in_reserve(&simulation, revision));
            let exposed: Vec<_> = exposed.map(|(revision, route)| (revision.to_owned(), route.to_owned())).collect();
            simulation.step(event);
            let Event::Act(pass) = event else { continue };
            for (revision, route) in exposed.into_iter().filter(|(_, route)| simulation.could_know(pass, route)) {
                prop_assert!(!is_in_reserve(&simulation, &revision), "{route} sends {revision} traffic");
            }
        }

        simulation.come_to_rest();
        let at_rest = world(&Vec::from_iter(simulation.live.values().cloned()));
        prop_assert!(at_rest.routes.all().all(|route| !route.meta.terminating));
        for revision in at_rest.revisions.all().map(|revision| &*revision.meta.name) {
            let users: Vec<_> = simulation.traffic().into_iter().filter(|(to, _)| *to == revision).map(|(_, route)| route).collect();
            let (routes, state) = simulation.marks(revision);
            prop_assert_eq!((routes, state == "active"), (users.clone(), !users.is_empty()));
        }
    }
}
