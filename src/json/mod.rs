//! A Kubernetes object as the rules see it: decoded once, never copied, and always aware of where a value sits.
//!
//! ```text
//! bytes ──serde──▶ Document ──root()──▶ Field ──path()──▶ Path   for a finding
//!                                         └────set()────▶ Edits  for a patch
//! ```
//!
//! Any JSON decodes, so a newer Knative never trips a rule and no patch can drop an unknown field.

mod document;
mod edits;
mod field;
mod path;

pub use document::{Document, LAST_APPLIED, LeanDocument};
pub use edits::Edits;
pub use field::Field;
pub use path::{Path, Step};
