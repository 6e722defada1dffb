//! What is true of Knative whatever a cluster holds: its kinds, schemas, releases, keys and old API versions.

mod authorship;
mod child_name;
pub mod condition;
pub mod config;
pub mod convert;
pub mod ingress_class;
pub mod keys;
mod kind;
mod object;
pub mod release;
pub mod schema;

pub use authorship::Authorship;
pub use child_name::child_name;
pub use kind::{Keep, Kind, Scope};
pub use object::Object;

/// What Kubernetes allows for all of an object's annotations.
pub const MAX_ANNOTATIONS_KIBIBYTES: usize = 256;
