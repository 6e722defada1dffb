//! What a KnativeServing asks of the operator: class, plugins, version and overrides.

mod ingress_class_default;
mod ingress_class_unserved;
mod ingress_plugin_off;
mod stored_version;

// What several of them share.
mod choice;
