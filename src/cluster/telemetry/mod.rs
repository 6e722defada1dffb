//! Logs and metrics. Neither ever holds an object's body, and no metric label holds users' text.

pub mod logs;
mod metrics;

pub use metrics::{EndpointMetrics, Metrics};
