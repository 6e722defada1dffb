//! The names of labels and annotations. Those that users write are rows of the table of keys.

pub use super::config::table::annotations::*;

/// The one that wins comes first.
pub type Spellings = &'static [&'static str];

pub const SERVICE: &str = "serving.knative.dev/service";
pub const CONFIGURATION: &str = "serving.knative.dev/configuration";
pub const VISIBILITY: &str = "networking.knative.dev/visibility";
pub const CLUSTER_LOCAL: &str = "cluster-local";

pub const CREATOR: &str = "serving.knative.dev/creator";
pub const LAST_MODIFIER: &str = "serving.knative.dev/lastModifier";
pub use crate::document::LAST_APPLIED;

pub const CONFIGURATION_GENERATION: &str = "serving.knative.dev/configurationGeneration";
pub const ROUTE: &str = "serving.knative.dev/route";
pub const ROUTES: &str = "serving.knative.dev/routes";
pub const ROUTING_STATE: &str = "serving.knative.dev/routingState";
pub const ROUTING_STATE_MODIFIED: &str = "serving.knative.dev/routingStateModified";

/// Until Knative 1.19, it asks for a trial of the Pod.
pub const DRY_RUN_OPT_IN: &str = "features.knative.dev/podspec-dryrun";

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// Our name, in [`MANAGED_BY`] and wherever else a writer names itself.
pub const US: &str = "kn-usher";

/// Lists the guards that an object opts out of.
pub const WAIVER: &str = "kn-usher.io/allow";
/// The part of an object that we defaulted, as JSON.
pub const DEFAULTED: &str = "kn-usher.io/defaulted";

pub const SIDECAR_PREFIX: &str = "queue.sidecar.serving.knative.dev/";

/// Under `serving.knative.dev/`. Knative writes them, so exports and backups have them at any level.
const WRITTEN_BY_SERVING: &[&str] = &[
    "creator",
    "lastModifier",
    "service",
    "serviceUID",
    "configuration",
    "configurationUID",
    "configurationGeneration",
    "revision",
    "revisionUID",
    "route",
    "routes",
    "routeNamespace",
    "routingState",
    "routingStateModified",
    "domainMappingUID",
    "domainMappingNamespace",
    "deployment-hash",
    "controller",
    "release",
    "lastPinned",
    "forceUpgrade",
];

/// Whether Knative itself writes a label or an annotation with that key.
pub fn is_written_by_knative(key: &str) -> bool {
    key.strip_prefix("serving.knative.dev/").is_some_and(|name| WRITTEN_BY_SERVING.contains(&name))
}

/// Istio's, as a label or an annotation of a Pod.
pub const INJECT_SIDECAR: &str = "sidecar.istio.io/inject";
