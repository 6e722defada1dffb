//! What Knative's controllers report. Only `audit` runs these.

pub mod not_ready;
