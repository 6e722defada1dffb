//! Labels and annotations. A key with several spellings is a list, with the one that wins first.

pub type Spellings = &'static [&'static str];

pub const SERVICE: &str = "serving.knative.dev/service";
pub const CONFIGURATION: &str = "serving.knative.dev/configuration";
pub const VISIBILITY: &str = "networking.knative.dev/visibility";
pub const CLUSTER_LOCAL: &str = "cluster-local";

pub const CREATOR: &str = "serving.knative.dev/creator";
pub const LAST_MODIFIER: &str = "serving.knative.dev/lastModifier";
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub const CONFIGURATION_GENERATION: &str = "serving.knative.dev/configurationGeneration";
pub const ROUTE: &str = "serving.knative.dev/route";
pub const ROUTES: &str = "serving.knative.dev/routes";
pub const ROUTING_STATE: &str = "serving.knative.dev/routingState";
pub const ROUTING_STATE_MODIFIED: &str = "serving.knative.dev/routingStateModified";

/// Until Knative 1.19, it asks for a trial of the Pod.
pub const DRY_RUN_OPT_IN: &str = "features.knative.dev/podspec-dryrun";
pub const NO_GC: &str = "serving.knative.dev/no-gc";

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// Our name, in [`MANAGED_BY`] and wherever else a writer names itself.
pub const US: &str = "kn-usher";

/// Lists the guards that an object opts out of.
pub const WAIVER: &str = "kn-usher.io/allow";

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
pub const PROGRESS_DEADLINE: Spellings = &["serving.knative.dev/progress-deadline"];
pub const ROLLOUT_DURATION: Spellings =
    &["serving.knative.dev/rollout-duration", "serving.knative.dev/rolloutDuration"];

/// Read from an object's own annotations, never from its template.
pub const ROUTING: &[Spellings] = &[INGRESS_CLASS, CERTIFICATE_CLASS, HTTP_PROTOCOL, DISABLE_TLS, ROLLOUT_DURATION];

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
