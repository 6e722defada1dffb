//! What a world keeps of one object.

use std::fmt::Debug;
use std::ops::Deref;

use compact_str::CompactString;
use jiff::Timestamp;

use super::Excerpt;
use crate::document::{Document, Field};
use crate::finding::Related;
use crate::knative::condition::Status;
use crate::knative::{Kind, Object, Scope};

/// Points at an object in the same namespace.
pub type Link = (Kind, Box<str>);

/// Values of one kind that are read too often to be parsed from an excerpt each time.
pub trait Summary: Clone + Debug + PartialEq + Send + Sync + 'static {
    /// Whether [`Lister::within`](super::Lister::within) can give all of a namespace's. It costs memory for each object.
    const IS_LISTED_BY_NAMESPACE: bool = false;

    /// Never fails, so that one odd object cannot stall a watch.
    fn read(object: Field) -> Self;

    /// Whether a watcher keeps the object. Most Deployments of a cluster are none of our business.
    fn is_wanted(_cached: &Cached<Self>) -> bool {
        true
    }

    /// Whether the text that its kind's row asks for is kept of this object.
    fn has_excerpt(_meta: &Meta) -> bool {
        true
    }

    fn links(cached: &Cached<Self>) -> Vec<Link> {
        Vec::from_iter(Self::IS_LISTED_BY_NAMESPACE.then(|| (cached.meta.kind, "".into())))
    }

    fn status(&self) -> Option<&Status> {
        None
    }
}

/// For the kinds that have only their row.
impl Summary for () {
    fn read(_: Field) {}
}

/// A `CompactString` holds a short name in place, at half the memory of a box.
#[derive(Clone, Debug, PartialEq)]
pub struct Meta {
    pub kind: Kind,
    pub namespace: CompactString,
    pub name: CompactString,
    pub uid: Box<str>,
    pub resource_version: CompactString,
    pub generation: i64,
    pub created: Option<Timestamp>,
    pub terminating: bool,
    pub finalizers: Box<[Box<str>]>,
    pub controller: Option<Controller>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Controller {
    /// `None` for a kind that has no row.
    pub kind: Option<Kind>,
    pub name: CompactString,
    pub uid: Box<str>,
}

impl Meta {
    /// `namespace` stands in for one that the object does not name.
    pub(super) fn read(kind: Kind, object: Field, namespace: &str) -> Self {
        let metadata = object.metadata();
        let namespace = match (kind.scope(), object.namespace()) {
            (Scope::Cluster, _) => "",
            (Scope::Namespaced, "") => namespace,
            (Scope::Namespaced, own) => own,
        };
        Self {
            kind,
            namespace: namespace.into(),
            name: object.name().into(),
            uid: metadata.get("uid").text().into(),
            // We never write a neighbour, and a new status of one is no reason to judge anything again.
            resource_version: if kind.is_optional() { "" } else { metadata.get("resourceVersion").text() }.into(),
            generation: metadata.get("generation").as_i64().unwrap_or(0),
            created: metadata.get("creationTimestamp").text().parse().ok(),
            terminating: object.is_terminating(),
            finalizers: metadata.get("finalizers").items().map(|finalizer| finalizer.text().into()).collect(),
            controller: object.controller().map(|owner| Controller {
                kind: owner.kind(),
                name: owner.get("name").text().into(),
                uid: owner.get("uid").text().into(),
            }),
        }
    }

    /// The controller's name, if it is of that kind.
    pub fn controlled_by(&self, kind: Kind) -> Option<&str> {
        self.controller.as_ref().filter(|controller| controller.kind == Some(kind)).map(|controller| &*controller.name)
    }

    pub(super) fn link_to_controller(&self) -> Vec<Link> {
        self.controller.iter().filter_map(|controller| Some((controller.kind?, (*controller.name).into()))).collect()
    }

    pub fn is_controlled_by(&self, owner: &Self) -> bool {
        self.controller.as_ref().is_some_and(|controller| controller.uid == owner.uid)
    }
}

impl From<&Meta> for Related {
    fn from(meta: &Meta) -> Self {
        Self { kind: meta.kind.name(), namespace: meta.namespace.to_string(), name: meta.name.to_string() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cached<T> {
    pub meta: Meta,
    pub excerpt: Option<Excerpt>,
    pub summary: T,
}

impl<T: Summary> Cached<T> {
    pub(super) fn new(meta: Meta, object: Field, is_whole: bool) -> Self {
        let excerpt = match is_whole && meta.kind != Kind::Secret {
            true => Excerpt::whole(object),
            false => T::has_excerpt(&meta).then(|| Excerpt::of(object, meta.kind.keep())).flatten(),
        };
        Self { meta, excerpt, summary: T::read(object) }
    }

    pub fn entry(&self) -> Entry<'_> {
        Entry { meta: &self.meta, excerpt: self.excerpt.as_ref(), status: self.summary.status() }
    }

    pub fn document(&self) -> Document<'_> {
        self.entry().document()
    }
}

impl<T> Deref for Cached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.summary
    }
}

/// A cached object of any kind.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub meta: &'a Meta,
    pub excerpt: Option<&'a Excerpt>,
    pub status: Option<&'a Status>,
}

impl<'a> Entry<'a> {
    /// The fields that its kind's row keeps. All others read as absent.
    pub fn document(self) -> Document<'a> {
        self.excerpt.map(Excerpt::document).unwrap_or_default()
    }
}
