//! A Kubernetes object as the rules see it: decoded once, never made into a tree, and always aware of where a value sits.
//!
//! ```text
//! bytes ──serde──▶ Document ──root()──▶ Field ──path()──▶ Path   for a finding
//!                                         └────set()────▶ Edits  for a patch
//! ```
//!
//! Any JSON decodes, so a newer Knative never trips a rule and no patch can drop an unknown field.
//!
//! In a `serde_json::Value`, even a map of one member takes most of a kilobyte. So what judges a review never calls
//! [`Field::to_value`]: it sets, compares and copies fields as they are.

mod decode;
mod nodes;
mod edited;
mod edits;
mod field;
mod path;
pub mod syntax;
pub mod yaml;

pub use decode::{LAST_APPLIED, Reviewed};
pub use edited::Edited;
pub use edits::Edits;
pub use field::Field;
pub use nodes::{Document, Slot};
pub use path::{Path, Step};
