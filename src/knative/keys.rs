//! Labels and annotations. A key with several spellings is a list, with the one that wins first.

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

pub const INGRESS_CLASS: Spellings = &["networking.knative.dev/ingress.class", "networking.knative.dev/ingress-class"];
/// The key in `config-network`, where the other spelling wins.
pub const INGRESS_CLASS_SETTING: Spellings = &["ingress-class", "ingress.class"];
pub const CERTIFICATE_CLASS: Spellings =
    &["networking.knative.dev/certificate.class", "networking.knative.dev/certificate-class"];
pub const HTTP_PROTOCOL: Spellings = &["networking.knative.dev/httpOption", "networking.knative.dev/http-protocol"];
pub const DISABLE_TLS: Spellings = &[
    "networking.knative.dev/disableAutoTLS",
    "networking.knative.dev/disable-auto-tls",
    "networking.knative.dev/disable-external-domain-tls",
];
pub const ROLLOUT_DURATION: Spellings =
    &["serving.knative.dev/rollout-duration", "serving.knative.dev/rolloutDuration"];

/// Read from an object's own annotations, never from its template.
pub const ROUTING: &[Spellings] = &[INGRESS_CLASS, CERTIFICATE_CLASS, HTTP_PROTOCOL, DISABLE_TLS, ROLLOUT_DURATION];

/// Like [`ROUTING`], and read by one ingress plugin.
pub const PLUGINS: &[Spellings] = &[
    DISABLE_HTTP2,
    &["contour.networking.knative.dev/extension-service"],
    &["contour.networking.knative.dev/extension-service-namespace"],
];
pub const DISABLE_HTTP2: Spellings = &["kourier.knative.dev/disable-http2"];

pub const PROGRESS_DEADLINE: Spellings = &["serving.knative.dev/progress-deadline"];
pub const NO_GC: Spellings = &["serving.knative.dev/no-gc"];
pub const POD_INFO: Spellings = &["features.knative.dev/queueproxy-podinfo"];
pub const FULL_DUPLEX: Spellings = &["features.knative.dev/http-full-duplex"];
pub const SIDECAR_PREFIX: &str = "queue.sidecar.serving.knative.dev/";
pub const SIDECAR_PERCENTAGE: Spellings =
    &["queue.sidecar.serving.knative.dev/resource-percentage", "queue.sidecar.serving.knative.dev/resourcePercentage"];

/// Read from a template's annotations and nowhere else, as are [`autoscaling::ALL`].
pub const TEMPLATE: &[Spellings] = &[
    PROGRESS_DEADLINE,
    NO_GC,
    POD_INFO,
    FULL_DUPLEX,
    SIDECAR_PERCENTAGE,
    &["queue.sidecar.serving.knative.dev/cpu-resource-request"],
    &["queue.sidecar.serving.knative.dev/cpu-resource-limit"],
    &["queue.sidecar.serving.knative.dev/memory-resource-request"],
    &["queue.sidecar.serving.knative.dev/memory-resource-limit"],
    &["queue.sidecar.serving.knative.dev/ephemeral-storage-resource-request"],
    &["queue.sidecar.serving.knative.dev/ephemeral-storage-resource-limit"],
];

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

/// Every annotation that a user writes for Knative.
pub fn annotations() -> impl Iterator<Item = Spellings> + Clone {
    [autoscaling::ALL, ROUTING, TEMPLATE, PLUGINS].into_iter().flatten().copied()
}

/// Whether Knative reads or writes a label or an annotation with that key.
pub fn is_known(key: &str) -> bool {
    key.strip_prefix("serving.knative.dev/").is_some_and(|name| WRITTEN_BY_SERVING.contains(&name))
        || key == VISIBILITY
        || annotations().any(|spellings| spellings.contains(&key))
}

pub mod autoscaling {
    use super::Spellings;

    macro_rules! keys {
        ($($name:ident $($key:literal)+,)*) => {
            $(pub const $name: Spellings = &[$(concat!("autoscaling.knative.dev/", $key)),+];)*
            pub const ALL: &[Spellings] = &[$($name),*];
        };
    }

    keys! {
        ACTIVATION_SCALE "activation-scale",
        AGGREGATION_ALGORITHM "metric-aggregation-algorithm" "metricAggregationAlgorithm",
        CLASS "class",
        INITIAL_SCALE "initial-scale" "initialScale",
        MAX_SCALE "max-scale" "maxScale",
        METRIC "metric",
        MIN_SCALE "min-scale" "minScale",
        PANIC_THRESHOLD "panic-threshold-percentage" "panicThresholdPercentage",
        PANIC_WINDOW "panic-window-percentage" "panicWindowPercentage",
        POD_RETENTION "scale-to-zero-pod-retention-period" "scaleToZeroPodRetentionPeriod",
        SCALE_DOWN_DELAY "scale-down-delay" "scaleDownDelay",
        TARGET "target",
        TARGET_BURST_CAPACITY "target-burst-capacity" "targetBurstCapacity",
        TARGET_UTILIZATION "target-utilization-percentage" "targetUtilizationPercentage",
        WINDOW "window",
    }
}
