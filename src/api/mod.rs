//! The words of the API: kinds, keys, conditions and ingress classes.

mod authorship;
mod child_name;
pub mod condition;
pub mod ingress_class;
pub mod keys;
mod kind;
mod object;
pub mod release;

pub use authorship::Authorship;
pub use child_name::child_name;
pub use kind::{Keep, Kind, Scope};
pub use object::Object;

/// What Kubernetes allows for all of an object's annotations.
pub const MAX_ANNOTATIONS_KIBIBYTES: usize = 256;
