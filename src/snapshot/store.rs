//! The objects of one kind, by name and by what they point at.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::ops::Deref;

use jiff::Timestamp;

use crate::api::{Kind, Object};
use crate::json::Field;

/// Points at an object in the same namespace.
pub type Link = (Kind, Box<str>);

/// What is kept of an object besides its [`Meta`].
pub trait Summary: Clone + Debug + PartialEq + Send + Sync + 'static {
    const NAMESPACED: bool = true;

    /// Never fails, so that one odd object cannot stall a watch.
    fn read(object: Field) -> Self;

    /// Whether a watcher keeps it. Most Deployments of a cluster are none of our business.
    fn is_wanted(_stored: &Cached<Self>) -> bool {
        true
    }

    fn links(_stored: &Cached<Self>) -> Vec<Link> {
        Vec::new()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Meta {
    pub namespace: Box<str>,
    pub name: Box<str>,
    pub uid: Box<str>,
    pub resource_version: Box<str>,
    pub generation: i64,
    pub created: Option<Timestamp>,
    pub terminating: bool,
    pub finalizers: Box<[Box<str>]>,
    pub controller: Option<Controller>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Controller {
    /// `None` for a kind that is not Knative's.
    pub kind: Option<Kind>,
    pub name: Box<str>,
    pub uid: Box<str>,
}

impl Meta {
    /// The controller's name, if it is of that kind.
    pub fn controlled_by(&self, kind: Kind) -> Option<&str> {
        self.controller.as_ref().filter(|controller| controller.kind == Some(kind)).map(|controller| &*controller.name)
    }

    pub(super) fn link_to_controller(&self) -> Vec<Link> {
        self.controller.iter().filter_map(|controller| Some((controller.kind?, controller.name.clone()))).collect()
    }

    pub fn is_controlled_by(&self, owner: &Self) -> bool {
        self.controller.as_ref().is_some_and(|controller| controller.uid == owner.uid)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cached<T> {
    pub meta: Meta,
    pub summary: T,
}

impl<T: Summary> Cached<T> {
    pub fn read(object: Field) -> Self {
        let metadata = object.metadata();
        let meta = Meta {
            namespace: if T::NAMESPACED { object.namespace() } else { "" }.into(),
            name: object.name().into(),
            uid: metadata.get("uid").text().into(),
            resource_version: metadata.get("resourceVersion").text().into(),
            generation: metadata.get("generation").as_i64().unwrap_or(0),
            created: metadata.get("creationTimestamp").text().parse().ok(),
            terminating: object.is_terminating(),
            finalizers: metadata.get("finalizers").items().map(|finalizer| finalizer.text().into()).collect(),
            controller: object.controller().map(|owner| Controller {
                kind: owner.kind(),
                name: owner.get("name").text().into(),
                uid: owner.get("uid").text().into(),
            }),
        };
        Self { meta, summary: T::read(object) }
    }
}

impl<T> Deref for Cached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.summary
    }
}

pub enum Lookup<'a, T> {
    Found(&'a Cached<T>),
    Absent,
    /// The kind was never listed, so there is nothing to say.
    Unknown,
}

#[derive(Clone)]
pub struct Store<T> {
    /// Whether the table has held every object of its kind, so that a missing one does not exist.
    pub listed: bool,
    namespaces: BTreeMap<Box<str>, Namespace<T>>,
}

#[derive(Clone)]
struct Namespace<T> {
    objects: BTreeMap<Box<str>, Box<Cached<T>>>,
    /// Each link, with the name of the object that has it.
    links: BTreeSet<(Link, Box<str>)>,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { listed: false, namespaces: BTreeMap::new() }
    }
}

impl<T: Summary> Store<T> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Cached<T>> {
        self.namespaces.get(namespace)?.objects.get(name).map(|stored| &**stored)
    }

    pub fn lookup(&self, namespace: &str, name: &str) -> Lookup<'_, T> {
        match self.get(namespace, name) {
            Some(stored) => Lookup::Found(stored),
            None if self.listed => Lookup::Absent,
            None => Lookup::Unknown,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Cached<T>> {
        self.namespaces.values().flat_map(|namespace| namespace.objects.values().map(|stored| &**stored))
    }

    /// The objects of that name, in every namespace.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Cached<T>> {
        self.namespaces.values().filter_map(move |namespace| Some(&**namespace.objects.get(name)?))
    }

    /// The objects that point at that one, in name order.
    pub fn linked_to<'a>(
        &'a self,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> impl Iterator<Item = &'a Cached<T>> + use<'a, T> {
        let link: Link = (kind, name.into());
        self.namespaces.get(namespace).into_iter().flat_map(move |namespace| {
            let link = link.clone();
            let from = namespace.links.range((link.clone(), Box::default())..);
            from.take_while(move |(other, _)| *other == link)
                .filter_map(|(_, name)| Some(&**namespace.objects.get(name)?))
        })
    }

    /// Gives back what it replaced.
    pub fn insert(&mut self, stored: Cached<T>) -> Option<Cached<T>> {
        let replaced = self.remove(&stored.meta.namespace, &stored.meta.name);
        let empty = || Namespace { objects: BTreeMap::new(), links: BTreeSet::new() };
        let namespace = self.namespaces.entry(stored.meta.namespace.clone()).or_insert_with(empty);
        namespace.links.extend(T::links(&stored).into_iter().map(|link| (link, stored.meta.name.clone())));
        namespace.objects.insert(stored.meta.name.clone(), Box::new(stored));
        replaced
    }

    pub fn remove(&mut self, namespace: &str, name: &str) -> Option<Cached<T>> {
        let within = self.namespaces.get_mut(namespace)?;
        let removed = within.objects.remove(name)?;
        for link in T::links(&removed) {
            within.links.remove(&(link, name.into()));
        }
        if within.objects.is_empty() {
            self.namespaces.remove(namespace);
        }
        Some(*removed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::snapshot::Route;
    use crate::testing::{object, stored};

    #[test]
    fn links_follow_replacement_and_removal() {
        let route = |name, to| {
            stored::<Route>(&object(Kind::Route, name, json!({"spec": {"traffic": [{"revisionName": to}]}})))
        };
        let users = |table: &Store<Route>, revision| -> Vec<String> {
            table.linked_to(Kind::Revision, "shop", revision).map(|route| route.meta.name.to_string()).collect()
        };
        let mut table = Store::default();
        for (name, to) in [("b", "v1"), ("a", "v1"), ("c", "v10"), ("d", "v1"), ("d", "v2")] {
            table.insert(route(name, to));
        }
        assert_eq!((users(&table, "v1"), users(&table, "v2")), (vec!["a".into(), "b".into()], vec!["d".into()]));
        table.remove("shop", "a");
        assert_eq!(users(&table, "v1"), ["b"]);
    }
}
