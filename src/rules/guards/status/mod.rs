//! What has become of a stored object.

pub mod not_ready;
pub mod update_refused;
