//! What the policy of a namespace asks of its objects.

pub mod namespace_default;
pub mod namespace_limit;
