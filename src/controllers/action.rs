//! What a planner can ask of the API server.

use serde_json::{Value, json};

use crate::knative::Kind;
use crate::world::{Cached, Meta};

/// An object, as a planner saw it.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub kind: Kind,
    pub namespace: Box<str>,
    pub name: Box<str>,
    pub uid: Box<str>,
    /// Empty for an object that was absent.
    pub resource_version: Box<str>,
}

impl Reference {
    pub fn to<T>(cached: &Cached<T>) -> Self {
        Self::of(&cached.meta)
    }

    pub fn of(meta: &Meta) -> Self {
        let Meta { kind, namespace, name, uid, resource_version, .. } = meta;
        Self {
            uid: uid.clone(),
            resource_version: resource_version.as_str().into(),
            ..Self::absent(*kind, namespace, name)
        }
    }

    pub fn absent(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into(), uid: "".into(), resource_version: "".into() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Reads the object live, and ends the pass unless it is as the cache has it.
    Confirm(Reference),
    Create(Reference, Value),
    /// A merge patch. An object that is gone counts as done.
    Patch(Reference, Value),
    /// A merge patch of `status`.
    PatchStatus(Reference, Value),
    Delete(Reference),
    /// A Warning Event. Losing one fails nothing.
    Warn {
        about: Reference,
        reason: Box<str>,
        note: Box<str>,
    },
}

impl Action {
    /// Puts a finalizer on an object or takes it off, if that changes anything.
    pub(super) fn set_finalizer<T>(stored: &Cached<T>, finalizer: &str, wanted: bool) -> Option<Self> {
        let all = stored.meta.finalizers.iter().map(|name| &**name);
        let finalizers: Vec<_> =
            all.clone().filter(|name| *name != finalizer).chain(wanted.then_some(finalizer)).collect();
        let differs = all.clone().any(|name| name == finalizer) != wanted;
        differs.then(|| Self::Patch(Reference::to(stored), json!({"metadata": {"finalizers": finalizers}})))
    }
}
