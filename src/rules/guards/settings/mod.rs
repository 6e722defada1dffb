//! ConfigMap keys and values, whether they are written in a ConfigMap or in a KnativeServing.

pub mod config_invalid;
mod config_shadowed;
mod config_unknown;
mod spelling_conflict;
