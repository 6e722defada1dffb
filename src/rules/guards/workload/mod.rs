//! Scaling, timeouts, probes, resources and references: what becomes of a template.

mod key_missing;
mod target_unit;
mod mount_read_only;
mod claim_exclusive;
mod port_conflict;
mod image_pulled;
mod template_metadata;
mod pod_security;
mod pod_refused;
mod annotation_misread;
mod autoscaler_class;
mod autoscaler_ignores;
mod autoscaler_incomplete;
mod image_unresolvable;
mod object_missing;
mod probe_conflict;
mod quantity_unit;
mod resources_conflict;
mod scale_conflict;
mod template_key_misplaced;
mod timeout_conflict;
