//! What a KnativeServing asks of the operator: class, plugins, version and overrides.

mod proxy_too_wide;
mod manifest_unreadable;
mod version_unavailable;
mod drain_blocked;
mod ingress_class_default;
mod ingress_class_missing;
mod ingress_class_unserved;
mod ingress_namespace;
mod ingress_option_invalid;
mod ingress_plugin_off;
mod ingress_unwanted;
mod install_duplicate;
mod override_ineffective;
mod override_invalid;
mod override_too_wide;
mod override_unmatched;
mod stored_version;
mod version_invalid;
mod version_skip;

// What several of them share.
mod choice;
mod defaulted;

/// How a message ends when the operator cannot apply what it makes.
const FAILS: &str = "so the install would fail";
