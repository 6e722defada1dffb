//! ConfigMap keys and values, whether they are written in a ConfigMap or in a KnativeServing.

mod metrics_port;
mod config_conflict;
mod config_example_edited;
mod config_incomplete;
pub mod config_invalid;
mod config_key_misplaced;
mod config_key_retired;
mod config_key_shadowed;
mod config_key_unknown;
mod config_namespace;
mod config_overwritten;
mod config_shadowed;
mod config_template;
mod config_unknown;
pub mod config_value_misread;
mod spelling_conflict;
mod waiver_unknown;

// What several of them share.
pub mod sections;
