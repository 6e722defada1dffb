//! The small languages inside Kubernetes strings. Nothing here knows what a Knative object is.

pub mod boolean;
pub mod duration;
pub mod effort;
pub mod image;
pub mod label_selector;
mod listed;
pub mod names;
pub mod number;
mod parsed;
pub mod quantity;
mod quoted;
pub mod resemblance;
pub mod template;
pub mod time;
pub mod url;

pub use listed::Listed;
pub use parsed::Parsed;
pub use quoted::{OneLine, Quoted};
