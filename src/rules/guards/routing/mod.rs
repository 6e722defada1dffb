//! Visibility, hosts, annotations, traffic and domains.

mod annotation_misplaced;
mod annotation_unknown;
mod annotation_value;
pub mod configuration_in_use;
mod creator_restore;
pub mod domain_claim;
mod host_too_long;
pub mod ingress_class_typo;
mod reference_missing;
mod revision_in_use;
mod routing_marks;
mod stale_hold;
pub mod visibility_public;

// What several of them share.
pub mod hosts;
