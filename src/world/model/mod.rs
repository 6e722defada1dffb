//! What Knative makes of the objects in a World. Each fact is worked out here and nowhere else, when it is asked for.

pub mod admission;
mod effective;
mod exposure;
mod installation;
pub mod listeners;
pub mod mesh;
pub mod network;
pub mod path;
mod pod;
pub mod pod_security;
mod template;
#[cfg(test)]
mod tests;
pub mod workloads;

pub use effective::Effective;
pub use exposure::{Exposure, MAX_TAGS, Tls, Visibility, domain_for, is_the_clusters, public_domains, tagged_name};
pub use installation::{Installation, class_in};
pub use pod::{Amount, Bound, Container, DEFAULT_PORT, SIDECAR};
pub use template::{Autoscaler, Template, is_kedas, revision_name};
