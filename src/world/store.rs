//! The objects of one kind, by name and by what they point at. A clone shares all that neither side changes.

use std::sync::Arc;

use compact_str::CompactString;
use imbl::{OrdMap, OrdSet};
use jiff::Timestamp;

use super::{Cached, Entry, Link, Meta, Summary};
use crate::document::Field;
use crate::document::syntax::effort::{self, MICROSECOND};
use crate::knative::Kind;

/// How far to each side of a missing name a similar one is looked for, so that the cost does not grow with the cluster.
const NEIGHBOURS: usize = 32;

/// Name first, so that objects of one name lie together whatever their namespaces.
fn id(namespace: &str, name: &str) -> CompactString {
    let mut id = CompactString::with_capacity(name.len() + 1 + namespace.len());
    id.extend([name, "\0", namespace]);
    id
}

/// A walk over many objects must move its review off the thread that all share.
fn at_a_cost<T>(cached: &Arc<Cached<T>>) -> Option<&Cached<T>> {
    effort::spend(MICROSECOND / 5).then_some(cached)
}

/// How much of a kind is in sight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    /// It was not read, so there is nothing to say.
    #[default]
    None,
    /// As in a repository or a dump. That one is missing can support a warning at most.
    Some,
    /// As in a cluster's cache. Only this proves that an object does not exist.
    All,
}

impl Coverage {
    pub fn all_if(is_listed: bool) -> Self {
        if is_listed { Self::All } else { Self::None }
    }
}

pub enum Lookup<T> {
    Found(T),
    /// Others of its kind are in sight, or would be.
    Absent,
    /// Nothing of its kind is in sight.
    Unknown,
}

impl<T> Lookup<T> {
    pub fn found(self) -> Option<T> {
        if let Self::Found(object) = self { Some(object) } else { None }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

/// A key in the index of links: the target's kind and id, then the creation time and id of the referring object.
type LinkKey = (Kind, CompactString, Option<Timestamp>, Arc<str>);

#[derive(Clone)]
pub struct Store<T> {
    coverage: Coverage,
    /// The names of which all objects are in sight, where a kind is watched name by name.
    listed_names: OrdSet<&'static str>,
    /// The one namespace that the coverage holds for, where the others could not be read.
    only_namespace: Option<Arc<str>>,
    objects: OrdMap<Arc<str>, Arc<Cached<T>>>,
    links: OrdMap<LinkKey, Arc<Cached<T>>>,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self {
            coverage: Coverage::None,
            listed_names: OrdSet::new(),
            only_namespace: None,
            objects: OrdMap::new(),
            links: OrdMap::new(),
        }
    }
}

impl<T: Summary> Store<T> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Cached<T>> {
        if self.objects.is_empty() { None } else { self.objects.get(&*id(namespace, name)).map(|cached| &**cached) }
    }

    pub fn lookup(&self, namespace: &str, name: &str) -> Lookup<&Cached<T>> {
        match self.get(namespace, name) {
            Some(cached) => Lookup::Found(cached),
            None if self.only_namespace.as_deref().is_some_and(|only| only != namespace) => Lookup::Unknown,
            None if self.coverage > Coverage::None || self.listed_names.contains(name) => Lookup::Absent,
            None => Lookup::Unknown,
        }
    }

    pub fn is_listed(&self) -> bool {
        self.coverage > Coverage::None
    }

    pub fn all(&self) -> impl Iterator<Item = &Cached<T>> {
        self.objects.values().map_while(at_a_cost)
    }

    /// The objects of that name, in every namespace.
    pub fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Cached<T>> + use<'a, T> {
        let (first, past): (Arc<str>, Arc<str>) = (id("", name).as_str().into(), [name, "\u{1}"].concat().into());
        self.objects.range(first..past).map_while(|(_, cached)| at_a_cost(cached))
    }

    /// The objects that point at that one, oldest first.
    pub fn linked_to<'a>(
        &'a self,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> impl Iterator<Item = &'a Cached<T>> + use<'a, T> {
        self.links_from(kind, id(namespace, name), CompactString::eq)
    }

    /// The objects that point at one of that name in their own namespace, whichever that is.
    pub fn linked_to_name<'a>(&'a self, kind: Kind, name: &str) -> impl Iterator<Item = &'a Cached<T>> + use<'a, T> {
        self.links_from(kind, id("", name), |target, start| target.starts_with(&**start))
    }

    fn links_from(
        &self,
        kind: Kind,
        start: CompactString,
        matches: fn(&CompactString, &CompactString) -> bool,
    ) -> impl Iterator<Item = &Cached<T>> {
        // Every review asks for several kinds that most clusters lack, and a range allocates.
        let from = (!self.links.is_empty()).then(|| self.links.range((kind, start.clone(), None, Arc::default())..));
        let links = from.into_iter().flatten().take_while(move |(link, _)| link.0 == kind && matches(&link.1, &start));
        links.map_while(|(_, cached)| at_a_cost(cached))
    }

    fn link_key(cached: &Cached<T>, own_id: &Arc<str>, (kind, name): &Link) -> LinkKey {
        (*kind, id(&cached.meta.namespace, name), cached.meta.created, own_id.clone())
    }
}

/// A store of any kind.
pub trait AnyStore {
    fn find(&self, namespace: &str, name: &str) -> Lookup<Entry<'_>>;
    fn entries(&self) -> Box<dyn Iterator<Item = Entry<'_>> + '_>;
    fn entries_named(&self, name: &str) -> Box<dyn Iterator<Item = Entry<'_>> + '_>;
    fn entries_linked_to(&self, kind: Kind, namespace: &str, name: &str) -> Box<dyn Iterator<Item = Entry<'_>> + '_>;
    /// The names in that namespace that sort next to this one.
    fn names_around(&self, namespace: &str, name: &str) -> Vec<&str>;

    /// Gives what the object points at, and what it did before. `None` if nothing changed.
    fn insert(&mut self, meta: Meta, object: Field, is_whole: bool) -> Option<Vec<Link>>;
    /// Gives what the object pointed at. `None` if it was not there.
    fn remove(&mut self, namespace: &str, name: &str) -> Option<Vec<Link>>;
    /// Of all objects, or of those with that name.
    fn set_coverage(&mut self, name: Option<&'static str>, coverage: Coverage);
    fn coverage(&self) -> Coverage;
    fn confine_to(&mut self, namespace: &str);
}

impl<T: Summary> AnyStore for Store<T> {
    fn find(&self, namespace: &str, name: &str) -> Lookup<Entry<'_>> {
        match self.lookup(namespace, name) {
            Lookup::Found(cached) => Lookup::Found(cached.entry()),
            Lookup::Absent => Lookup::Absent,
            Lookup::Unknown => Lookup::Unknown,
        }
    }

    fn entries(&self) -> Box<dyn Iterator<Item = Entry<'_>> + '_> {
        Box::new(self.all().map(Cached::entry))
    }

    fn entries_named(&self, name: &str) -> Box<dyn Iterator<Item = Entry<'_>> + '_> {
        Box::new(self.named(name).map(Cached::entry))
    }

    fn entries_linked_to(&self, kind: Kind, namespace: &str, name: &str) -> Box<dyn Iterator<Item = Entry<'_>> + '_> {
        Box::new(self.linked_to(kind, namespace, name).map(Cached::entry))
    }

    fn names_around(&self, namespace: &str, name: &str) -> Vec<&str> {
        let here: Arc<str> = id(namespace, name).as_str().into();
        let before = self.objects.range(..here.clone()).rev().take(NEIGHBOURS);
        let around = before.chain(self.objects.range(here..).take(NEIGHBOURS)).map(|(_, cached)| &cached.meta);
        around.filter(|meta| *meta.namespace == *namespace).map(|meta| &*meta.name).collect()
    }

    fn insert(&mut self, meta: Meta, object: Field, is_whole: bool) -> Option<Vec<Link>> {
        let cached = Arc::new(Cached::<T>::new(meta, object, is_whole));
        if !is_whole && !T::is_wanted(&cached) {
            return self.remove(&cached.meta.namespace, &cached.meta.name);
        }
        if self.get(&cached.meta.namespace, &cached.meta.name) == Some(&cached) {
            return None;
        }
        let mut links = self.remove(&cached.meta.namespace, &cached.meta.name).unwrap_or_default();
        let own_id: Arc<str> = id(&cached.meta.namespace, &cached.meta.name).as_str().into();
        for link in T::links(&cached) {
            self.links.insert(Self::link_key(&cached, &own_id, &link), cached.clone());
            links.push(link);
        }
        self.objects.insert(own_id, cached);
        Some(links)
    }

    fn remove(&mut self, namespace: &str, name: &str) -> Option<Vec<Link>> {
        let (own_id, removed) = self.objects.remove_with_key(&*id(namespace, name))?;
        let links = T::links(&removed);
        links.iter().for_each(|link| drop(self.links.remove(&Self::link_key(&removed, &own_id, link))));
        Some(links)
    }

    fn set_coverage(&mut self, name: Option<&'static str>, coverage: Coverage) {
        match name {
            None => self.coverage = coverage,
            Some(name) if coverage == Coverage::All => drop(self.listed_names.insert(name)),
            Some(name) => drop(self.listed_names.remove(name)),
        }
    }

    fn coverage(&self) -> Coverage {
        self.coverage
    }

    fn confine_to(&mut self, namespace: &str) {
        self.only_namespace = Some(namespace.into());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{object, world};
    use crate::world::World;

    #[test]
    fn links_follow_replacement_and_removal_and_leave_a_clone_alone() {
        let route = |(name, to)| object(Kind::Route, name, json!({"spec": {"traffic": [{"revisionName": to}]}}));
        let users = |world: &World, revision| -> Vec<String> {
            let routes = world.routes.linked_to(Kind::Revision, "shop", revision);
            routes.map(|route| route.meta.name.to_string()).collect()
        };
        let before = world(&[("b", "v1"), ("a", "v1"), ("c", "v10"), ("d", "v1"), ("d", "v2")].map(route));
        let mut after = before.clone();
        after.routes.remove("shop", "a");
        assert_eq!((users(&before, "v1"), users(&before, "v2")), (vec!["a".into(), "b".into()], vec!["d".into()]));
        assert_eq!(users(&after, "v1"), ["b"]);
    }

    #[test]
    fn links_to_a_name_are_found_in_every_namespace() {
        let route = |(namespace, to)| {
            let route = json!({"metadata": {"namespace": namespace}, "spec": {"traffic": [{"revisionName": to}]}});
            object(Kind::Route, "web", route)
        };
        let world = world(&[("b", "v1"), ("a", "v1"), ("c", "v10"), ("d", "v")].map(route));
        let linked = world.routes.linked_to_name(Kind::Revision, "v1");
        assert_eq!(Vec::from_iter(linked.map(|route| &*route.meta.namespace)), ["a", "b"]);
    }

    #[test]
    fn a_name_is_found_in_every_namespace_and_no_longer_name_is() {
        let route = |(namespace, name)| object(Kind::Route, name, json!({"metadata": {"namespace": namespace}}));
        let world = world(&[("b", "web"), ("a", "web"), ("a", "web-2"), ("a", "we")].map(route));
        assert_eq!(Vec::from_iter(world.routes.named("web").map(|route| &*route.meta.namespace)), ["a", "b"]);
    }
}
