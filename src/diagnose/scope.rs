//! Reads whole objects from one namespace.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};

use super::Id;
use crate::document::{Document, Field};
use crate::knative::condition::{Condition, Conditions, READY, Status};
use crate::knative::config::Settings;
use crate::knative::{Kind, Object};
use crate::world::{Cached, Coverage, Entry, Event, Filter, Lister, Meta, Summary};

/// How far a node's clock may be behind the API server's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub cluster: Lister<'a>,
    pub namespace: &'a str,
    /// When the objects were read.
    pub now: Timestamp,
}

pub struct Found<'a> {
    pub meta: &'a Meta,
    pub observed_generation: i64,
    conditions: Conditions,
    document: Document<'a>,
}

impl<'a> Scope<'a> {
    pub fn within(self, namespace: &'a str) -> Self {
        Self { namespace, ..self }
    }

    pub fn knative(self) -> Self {
        self.within(self.cluster.knative_namespace())
    }

    pub fn settings(self) -> &'a Settings {
        self.cluster.settings()
    }

    pub fn id(self, kind: Kind, name: &str) -> Id {
        Id::new(kind, self.namespace, name)
    }

    pub fn find(self, kind: Kind, name: &str) -> Option<Found<'a>> {
        if name.is_empty() { None } else { self.cluster.find(kind, self.namespace, name).found().map(Found::new) }
    }

    pub fn all(self, kind: Kind) -> impl Iterator<Item = Found<'a>> {
        self.cluster.scan(kind, self.namespace, Filter::All).into_iter().map(Found::new)
    }

    pub fn has_any(self, kind: Kind) -> bool {
        self.all(kind).next().is_some()
    }

    /// Whether an object is known not to exist. A dump may have left its namespace out.
    pub fn lacks(self, kind: Kind, name: &str) -> bool {
        let (cluster, namespace) = (self.cluster, self.namespace);
        let is_dumped = || {
            namespace.is_empty()
                || cluster.find(Kind::Namespace, "", namespace).is_absent()
                || self.has_any(Kind::Deployment)
                || self.has_any(Kind::CoreService)
        };
        cluster.find(kind, namespace, name).is_absent() && (cluster.coverage(kind) == Coverage::All || is_dumped())
    }

    /// Leaves out a namesake that is someone else's.
    pub fn child(self, owner: &Found, kind: Kind, name: &str) -> Option<Found<'a>> {
        self.find(kind, name).filter(|child| owner.controls(child.meta))
    }

    /// The Warning Events about some objects, newest first. Those from before `owner` was made are about a namesake's.
    pub fn warnings(self, owner: &Meta, is_about: impl Fn(Kind, &str) -> bool) -> Vec<&'a Cached<Event>> {
        let all = self.cluster.selected::<Event>(Filter::Fields("type=Warning"), Kind::Event, self.namespace, "");
        let is_recent = |event: &Cached<Event>| match event.last_seen.max(event.meta.created).zip(owner.created) {
            Some((seen, made)) => made.duration_since(seen) <= CLOCK_SKEW,
            None => true,
        };
        // A conflict, which every controller meets and gets over.
        let is_noise = |event: &Cached<Event>| event.message.contains("the object has been modified");
        let wanted = all.filter(|event| event.about.as_ref().is_some_and(|(kind, name)| is_about(*kind, name)));
        let mut events = Vec::from_iter(wanted.filter(|event| is_recent(event) && !is_noise(event)));
        events.sort_by_key(|event| Reverse((event.last_seen, &event.meta.name)));
        events
    }

    /// Its controller's last complaint. Events of our own, and Knative's echoes of another object's fault, are left out.
    pub fn complaint(self, found: &Found) -> Option<&'a Cached<Event>> {
        let meta = found.meta;
        let events = self.warnings(meta, |kind, name| kind == meta.kind && *name == *meta.name);
        let is_ours = |event: &Cached<Event>| {
            let mut advisory = found.conditions.iter().filter(|condition| !condition.severity.is_empty());
            advisory.any(|condition| condition.reason == event.reason)
        };
        events.into_iter().find(|event| &*event.reason != "LatestCreatedFailed" && !is_ours(event))
    }
}

impl<'a> Found<'a> {
    pub fn new(entry: Entry<'a>) -> Self {
        let document = entry.document();
        let Status { observed_generation, conditions } = Status::read(document.root());
        Self { meta: entry.meta, observed_generation, conditions, document }
    }

    pub fn of<T: Summary>(cached: &'a Cached<T>) -> Self {
        Self::new(cached.entry())
    }

    pub fn root(&self) -> Field<'_> {
        self.document.root()
    }

    pub fn spec(&self) -> Field<'_> {
        self.root().spec()
    }

    pub fn status(&self) -> Field<'_> {
        self.root().status()
    }

    /// Where a Service's or a Route's requests go now.
    pub fn traffic(&self) -> impl Iterator<Item = Field<'_>> + Clone {
        self.status().get("traffic").items()
    }

    pub fn id(&self) -> Id {
        Id::of(self.meta)
    }

    pub fn controls(&self, child: &Meta) -> bool {
        child.controlled_by(self.meta.kind) == Some(&*self.meta.name)
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.get(kind)
    }

    pub fn is_true(&self, condition: &str) -> bool {
        self.condition(condition).is_some_and(Condition::is_true)
    }

    pub fn is_stale(&self) -> bool {
        self.observed_generation < self.meta.generation || self.condition(READY).is_none()
    }

    pub fn is_ready(&self) -> bool {
        !self.is_stale() && self.is_true(READY)
    }

    /// The conditions that keep it from being ready: False before Unknown, and the most telling first.
    pub fn failing(&self) -> Vec<&Condition> {
        let mut failing = Vec::from_iter(self.conditions.iter().filter(|c| c.severity.is_empty() && !c.is_true()));
        failing.sort_by_key(|it| (it.state, it.message.is_empty(), it.reason.is_empty(), &*it.kind == READY));
        failing
    }

    /// For its line in the path.
    pub fn state(&self) -> &str {
        match self.condition(READY) {
            None => "no status",
            Some(_) if self.is_stale() => "status out of date",
            Some(ready) if ready.is_true() => "ready",
            Some(ready) if ready.reason.is_empty() => "not ready",
            Some(ready) => &ready.reason,
        }
    }
}
