//! The small languages inside Kubernetes strings. Nothing here knows what a Knative object is.

pub mod boolean;
mod listed;
pub mod names;
mod quoted;
pub mod resemblance;
pub mod template;

pub use listed::Listed;
pub use quoted::{OneLine, Quoted};
