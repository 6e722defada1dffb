//! Reads a world for a guard or a planner, and notes what was read.
//!
//! `health` judges an object again when something that it read changes, so no one has to list what depends on what.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash};

use fnv::FnvBuildHasher;

use super::{Cached, Change, Coverage, Entry, Filter, Lookup, Queries, Query, Resource, World};
use crate::document::syntax::resemblance::nearest;
use crate::knative::config::Settings;
use crate::knative::{Kind, keys};

/// One question put to a world, as a hash. A collision costs one needless pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency(u64);

#[derive(Hash)]
enum Question<'a> {
    Object { namespace: &'a str, name: &'a str },
    Named(&'a str),
    LinkedTo { kind: Kind, namespace: &'a str, name: &'a str },
    All,
}

impl Dependency {
    fn new(kind: Kind, question: &Question) -> Self {
        Self(FnvBuildHasher::default().hash_one((kind, question)))
    }

    /// The questions to which that change may give another answer.
    pub fn touched_by(change: &Change) -> impl Iterator<Item = Self> {
        let (namespace, name) = (&*change.namespace, &*change.name);
        let linked = change.links.iter().map(move |(kind, name)| Question::LinkedTo { kind: *kind, namespace, name });
        let questions = [Question::Object { namespace, name }, Question::Named(name), Question::All];
        questions.into_iter().chain(linked).map(|question| Self::new(change.kind, &question))
    }
}

#[derive(Default)]
pub struct Reads {
    dependencies: RefCell<Vec<Dependency>>,
    is_partial: Cell<bool>,
}

impl Reads {
    pub fn into_dependencies(self) -> Vec<Dependency> {
        let mut dependencies = self.dependencies.into_inner();
        dependencies.sort_unstable();
        dependencies.dedup();
        dependencies.shrink_to_fit();
        dependencies
    }
}

#[derive(Clone, Copy)]
pub struct Lister<'a> {
    world: &'a World,
    /// A guard's `reads`.
    declared: Option<&'static [Kind]>,
    reads: Option<&'a Reads>,
    misses: Option<&'a Queries>,
    evidence: Option<&'a Queries>,
}

impl<'a> Lister<'a> {
    pub fn new(world: &'a World, reads: Option<&'a Reads>) -> Self {
        Self { world, declared: None, reads, misses: None, evidence: None }
    }

    pub fn settings(self) -> &'a Settings {
        &self.world.settings
    }

    pub fn lacks_settings(self) -> bool {
        self.world.lacks_settings
    }

    pub fn knative_namespace(self) -> &'a str {
        self.world.knative_namespace()
    }

    /// For a world that is filled on demand.
    pub fn noting_misses_in(self, queries: &'a Queries) -> Self {
        Self { misses: Some(queries), ..self }
    }

    /// Notes the queries that would show whether what was read still holds.
    pub fn noting_evidence_in(self, queries: &'a Queries) -> Self {
        Self { evidence: Some(queries), ..self }
    }

    fn evidence_for(self, kind: Kind, question: &Question) -> Vec<Query> {
        let query = |namespace: &str, filter| Query { kind, namespace: namespace.into(), filter };
        match *question {
            Question::Object { namespace, name } => vec![query(namespace, Filter::Name(name.into()))],
            Question::Named(name) => vec![query("", Filter::Name(name.into()))],
            // No selector finds what points at an object. Those that did are read by name, as a namespace can be large.
            Question::LinkedTo { kind: target, namespace, name } => {
                let linked = self.world.store(kind).entries_linked_to(target, namespace, name);
                let named = Vec::from_iter(linked.map(|it| query(namespace, Filter::Name(it.meta.name.to_string()))));
                if named.is_empty() { vec![query(namespace, Filter::All)] } else { named }
            }
            Question::All => vec![query("", Filter::All)],
        }
    }

    pub fn ask(self, query: impl FnOnce() -> Option<Query>) {
        if let Some(misses) = self.misses {
            misses.borrow_mut().extend(query());
        }
    }

    fn query_for(self, kind: Kind, question: &Question) -> Option<Query> {
        let (namespace, filter) = match *question {
            Question::Object { namespace, name } => match self.world.store(kind).find(namespace, name) {
                Lookup::Found(_) => return None,
                _ => (namespace, Filter::Name(name.into())),
            },
            Question::Named(name) => ("", Filter::Name(name.into())),
            // The query leaves out objects that a Knative Service made. They are most of a namespace, and refer only to
            // other objects of the same Service.
            Question::LinkedTo { namespace, .. } => (namespace, Filter::Labels(format!("!{}", keys::SERVICE))),
            Question::All => ("", Filter::All),
        };
        Some(Query { kind, namespace: namespace.into(), filter })
    }

    pub fn limited_to(self, kinds: &'static [Kind]) -> Self {
        Self { declared: Some(kinds), ..self }
    }

    fn note(self, kind: Kind, question: &Question) {
        debug_assert!(
            self.declared.is_none_or(|kinds| kinds.contains(&kind)),
            "a guard read Kind::{kind:?}, which it does not declare. Add that to its `reads`"
        );
        self.ask(|| self.query_for(kind, question));
        if let Some(evidence) = self.evidence {
            evidence.borrow_mut().extend(self.evidence_for(kind, question));
        }
        let Some(reads) = self.reads else { return };
        reads.dependencies.borrow_mut().push(Dependency::new(kind, question));
        let name = if let Question::Object { name, .. } = question { Some(*name) } else { None };
        reads.is_partial.set(reads.is_partial.get() || self.world.awaits(kind, name));
    }

    /// Whether a kind was asked for that is watched, and that we have not been able to list.
    pub fn read_unsynced_kind(self) -> bool {
        self.reads.is_some_and(|reads| reads.is_partial.get())
    }

    /// Whether the kind is watched and has not been listed, so that to find none of it means nothing.
    pub fn awaits(self, kind: Kind) -> bool {
        self.world.awaits(kind, None)
    }

    /// An object of any kind, with the fields that its row keeps.
    pub fn find(self, kind: Kind, namespace: &str, name: &str) -> Lookup<Entry<'a>> {
        self.note(kind, &Question::Object { namespace, name });
        self.unless_refused(kind, namespace, self.world.store(kind).find(namespace, name))
    }

    /// An object with its summary.
    pub fn get<T: Resource>(self, namespace: &str, name: &str) -> Lookup<&'a Cached<T>> {
        self.note(T::KIND, &Question::Object { namespace, name });
        self.unless_refused(T::KIND, namespace, T::store(self.world).lookup(namespace, name))
    }

    fn unless_refused<T>(self, kind: Kind, namespace: &str, lookup: Lookup<T>) -> Lookup<T> {
        if lookup.is_absent() && self.was_refused(kind, namespace) { Lookup::Unknown } else { lookup }
    }

    pub fn sees_in(self, kind: Kind, namespace: &str) -> bool {
        self.sees(kind) && !self.was_refused(kind, namespace)
    }

    fn was_refused(self, kind: Kind, namespace: &str) -> bool {
        self.world.refused.iter().any(|it| (it.0, &*it.1) == (kind, namespace))
    }

    /// The objects of a kind in one namespace, or in all. The filter is only for the API server, so others may come too.
    /// Its cost grows with the kind, so it is for commands.
    pub fn scan(self, kind: Kind, namespace: &str, filter: Filter) -> Vec<Entry<'a>> {
        self.ask(|| Some(Query { kind, namespace: namespace.into(), filter }));
        self.world.store(kind).entries().filter(|it| namespace.is_empty() || it.meta.namespace == namespace).collect()
    }

    /// As [`find`](Self::find). Among files it also finds a manifest that could be applied to that namespace, because
    /// it, or the one that is being judged, names none.
    pub fn find_applicable(self, kind: Kind, namespace: &str, name: &str) -> Lookup<Entry<'a>> {
        let (exact, store) = (self.find(kind, namespace, name), self.world.store(kind));
        let Some(assumed) = self.world.assumed_namespace.as_deref() else { return exact };
        let other = match exact {
            Lookup::Found(_) => None,
            _ if assumed == namespace => store.entries_named(name).next(),
            _ => store.find(assumed, name).found(),
        };
        other.map_or(exact, Lookup::Found)
    }

    pub fn has_applicable(self, kind: Kind, namespace: &str, name: &str) -> bool {
        self.find_applicable(kind, namespace, name).found().is_some()
    }

    /// Whether the object is known not to exist.
    pub fn lacks(self, kind: Kind, namespace: &str, name: &str) -> bool {
        self.lacks_all(&[kind], namespace, name)
    }

    /// Whether there is no object of that name among those kinds, any of which would do.
    pub fn lacks_all(self, kinds: &[Kind], namespace: &str, name: &str) -> bool {
        // If the files hold objects of one of these kinds, an unseen kind counts as absent too. In a cluster, an
        // unseen kind could not be read, so the object may exist.
        let is_among_files = kinds.iter().any(|kind| self.coverage(*kind) == Coverage::Some);
        let is_lacking = |it: &Lookup<_>| it.is_absent() || (is_among_files && matches!(it, Lookup::Unknown));
        // `all` would stop early, and each kind must be noted as read.
        kinds.iter().map(|kind| self.find_applicable(*kind, namespace, name)).filter(is_lacking).count() == kinds.len()
    }

    pub fn coverage(self, kind: Kind) -> Coverage {
        self.world.store(kind).coverage()
    }

    pub fn sees(self, kind: Kind) -> bool {
        self.coverage(kind) > Coverage::None
    }

    /// Whether that is the namespace that `check` gave to manifests which name none.
    pub fn is_assumed(self, namespace: &str) -> bool {
        self.world.assumed_namespace.as_deref() == Some(namespace)
    }

    /// The objects in one namespace, of a kind whose summary has `IS_LISTED_BY_NAMESPACE`.
    pub fn within<T: Resource>(self, namespace: &str) -> impl Iterator<Item = &'a Cached<T>> + use<'a, T> {
        self.linked_to(T::KIND, namespace, "")
    }

    /// Every object of a kind. Its cost grows with their number.
    pub fn entries(self, kind: Kind) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        self.note(kind, &Question::All);
        self.world.store(kind).entries()
    }

    /// The objects of that name, in every namespace.
    pub fn named(self, kind: Kind, name: &str) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        self.note(kind, &Question::Named(name));
        self.world.store(kind).entries_named(name)
    }

    /// The name that a missing one may be a slip for. It is only advice, so nothing depends on it.
    pub fn nearest(self, kind: Kind, namespace: &str, name: &str) -> Option<&'a str> {
        nearest(name, self.world.store(kind).names_around(namespace, name))
    }

    /// The objects that point at that one, oldest first.
    pub fn linked_to<T: Resource>(
        self,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> impl Iterator<Item = &'a Cached<T>> + use<'a, T> {
        self.note(T::KIND, &Question::LinkedTo { kind, namespace, name });
        T::store(self.world).linked_to(kind, namespace, name)
    }

    /// As [`linked_to`](Self::linked_to), in every namespace.
    pub fn linked_to_name<T: Resource>(
        self,
        kind: Kind,
        name: &str,
    ) -> impl Iterator<Item = &'a Cached<T>> + use<'a, T> {
        self.note(T::KIND, &Question::All);
        T::store(self.world).linked_to_name(kind, name)
    }

    /// As [`linked_to`](Self::linked_to), for a reader that knows how the API server can select them.
    pub fn selected<T: Resource>(
        self,
        filter: Filter,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> impl Iterator<Item = &'a Cached<T>> + use<'a, T> {
        self.ask(|| Some(Query { kind: T::KIND, namespace: namespace.into(), filter }));
        Self { misses: None, ..self }.linked_to(kind, namespace, name)
    }

    /// For kinds of which a cluster has few. Its cost grows with their number.
    pub fn all<T: Resource>(self) -> impl Iterator<Item = &'a Cached<T>> {
        self.note(T::KIND, &Question::All);
        T::store(self.world).all()
    }
}
