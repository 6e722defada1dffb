//! Visibility, hosts, annotations, traffic, domains and TLS.

mod annotation_misplaced;
mod annotation_unknown;
mod annotation_value;
mod becomes_public;
pub mod configuration_in_use;
mod creator_restore;
mod domain_ambiguous;
pub mod domain_claim;
mod host_taken;
mod host_too_long;
pub mod ingress_class_typo;
mod issuer_missing;
mod key_unread;
mod name_taken;
mod private_published;
mod redirect_without_tls;
mod reference_missing;
mod revision_in_use;
mod risky_change;
mod routing_marks;
mod stale_hold;
mod target_in_use;
mod target_missing;
mod tls_self_signed;
pub mod visibility_public;
mod wildcard_uncovered;
