//! Scaling, timeouts, probes, resources and references: what becomes of a template.

mod annotation_misread;
mod autoscaler_class;
mod autoscaler_ignores;
mod autoscaler_incomplete;
mod claim_exclusive;
mod image_pulled;
mod image_unresolvable;
mod key_missing;
mod mount_read_only;
mod object_missing;
mod pod_refused;
mod pod_security;
mod port_conflict;
mod probe_conflict;
mod quantity_unit;
mod resources_conflict;
mod scale_conflict;
mod target_unit;
mod template_key_misplaced;
mod template_metadata;
mod timeout_conflict;
