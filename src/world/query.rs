//! A request for objects, from a reader that fetches only what it turns out to need.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::knative::Kind;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    pub kind: Kind,
    /// Empty for all of them.
    pub namespace: String,
    pub filter: Filter,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    All,
    Name(String),
    /// A label selector.
    Labels(String),
    /// A field selector.
    Fields(&'static str),
}

/// What a [`Lister`](super::Lister) would have liked its world to hold.
pub type Queries = RefCell<BTreeSet<Query>>;
