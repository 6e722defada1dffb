//! The labels and annotations that users write for Knative.
//!
//! A row is a name, the spellings with the winner first, who reads it, its form, and the setting that is its default.

use super::{autoscaler, deployment, network};
use crate::knative::config::annotation::Annotation;
use crate::knative::config::annotation::Form::*;
use crate::knative::config::annotation::Reader::*;
use crate::knative::ingress_class::Plugin::{Contour, Kourier};

macro_rules! annotations {
    ($($domain:literal { $($name:ident $($key:literal)+: $reader:expr, $form:expr $(, $setting:expr)?;)* })*) => {
        $($(pub const $name: &Annotation = &Annotation {
            spellings: &[$(concat!($domain, "/", $key)),+],
            reader: $reader,
            form: $form,
            setting: annotations!(@optional $($setting)?),
        };)*)*

        pub(in crate::knative::config) static TABLE: &[&Annotation] = &[$($($name),*),*];
    };
    (@optional) => { None };
    (@optional $setting:expr) => { Some($setting) };
}

annotations! {
    "autoscaling.knative.dev" {
        AUTOSCALER_CLASS "class": Autoscaler, Other, autoscaler::CLASS;
        INITIAL_SCALE "initial-scale" "initialScale": Autoscaler, Other, autoscaler::INITIAL_SCALE;
        MAX_SCALE "max-scale" "maxScale": Autoscaler, Other, autoscaler::MAX_SCALE;
        METRIC "metric": Autoscaler, Other;
        MIN_SCALE "min-scale" "minScale": Autoscaler, Other, autoscaler::MIN_SCALE;
        TARGET "target": Autoscaler, Other;
        WINDOW "window": Autoscaler, Other, autoscaler::STABLE_WINDOW;
        ACTIVATION_SCALE "activation-scale": Kpa, Other;
        AGGREGATION_ALGORITHM "metric-aggregation-algorithm" "metricAggregationAlgorithm": Kpa, Word(ALGORITHMS);
        PANIC_THRESHOLD "panic-threshold-percentage" "panicThresholdPercentage": Kpa, Other, autoscaler::PANIC_THRESHOLD;
        PANIC_WINDOW "panic-window-percentage" "panicWindowPercentage": Kpa, Other, autoscaler::PANIC_WINDOW;
        POD_RETENTION "scale-to-zero-pod-retention-period" "scaleToZeroPodRetentionPeriod":
            Kpa, Other, autoscaler::POD_RETENTION;
        SCALE_DOWN_DELAY "scale-down-delay" "scaleDownDelay": Kpa, Other, autoscaler::SCALE_DOWN_DELAY;
        TARGET_BURST_CAPACITY "target-burst-capacity" "targetBurstCapacity": Kpa, Other, autoscaler::TARGET_BURST_CAPACITY;
        TARGET_UTILIZATION "target-utilization-percentage" "targetUtilizationPercentage":
            Kpa, Other, autoscaler::TARGET_PERCENTAGE;
    }
    "networking.knative.dev" {
        VISIBILITY_LABEL "visibility": Visibility, Other;
        INGRESS_CLASS "ingress.class" "ingress-class": Routing, Other, network::INGRESS_CLASS;
        CERTIFICATE_CLASS "certificate.class" "certificate-class": Routing, Other, network::CERTIFICATE_CLASS;
        HTTP_PROTOCOL "httpOption" "http-protocol": Routing, Protocol, network::HTTP_PROTOCOL;
        DISABLE_TLS "disableAutoTLS" "disable-auto-tls" "disable-external-domain-tls": Routing, Bool;
    }
    "serving.knative.dev" {
        ROLLOUT_DURATION "rollout-duration" "rolloutDuration": Routing, Other, network::ROLLOUT_DURATION;
        PROGRESS_DEADLINE "progress-deadline": Revision, Other, deployment::PROGRESS_DEADLINE;
        NO_GC "no-gc": Revision, Switch("true");
    }
    "features.knative.dev" {
        POD_INFO "queueproxy-podinfo": Revision, Switch("enabled");
        FULL_DUPLEX "http-full-duplex": Revision, Switch("enabled");
    }
    "queue.sidecar.serving.knative.dev" {
        SIDECAR_PERCENTAGE "resource-percentage" "resourcePercentage": Revision, Other;
        SIDECAR_CPU_REQUEST "cpu-resource-request": Revision, Other, deployment::SIDECAR_CPU_REQUEST;
        SIDECAR_CPU_LIMIT "cpu-resource-limit": Revision, Other, deployment::SIDECAR_CPU_LIMIT;
        SIDECAR_MEMORY_REQUEST "memory-resource-request": Revision, Other, deployment::SIDECAR_MEMORY_REQUEST;
        SIDECAR_MEMORY_LIMIT "memory-resource-limit": Revision, Other, deployment::SIDECAR_MEMORY_LIMIT;
        SIDECAR_STORAGE_REQUEST "ephemeral-storage-resource-request": Revision, Other, deployment::SIDECAR_STORAGE_REQUEST;
        SIDECAR_STORAGE_LIMIT "ephemeral-storage-resource-limit": Revision, Other, deployment::SIDECAR_STORAGE_LIMIT;
    }
    "kourier.knative.dev" {
        DISABLE_HTTP2 "disable-http2": Plugin(Kourier), Switch("true");
    }
    "contour.networking.knative.dev" {
        EXTENSION_SERVICE "extension-service": Plugin(Contour), Other;
        EXTENSION_NAMESPACE "extension-service-namespace": Plugin(Contour), Other;
    }
}

pub const ALGORITHMS: &[&str] = &["linear", "weighted-exponential", "weightedExponential"];

/// Each resource of the sidecar, with the annotations for its request and its limit.
pub const SIDECAR_RESOURCES: [(&str, [&Annotation; 2]); 3] = [
    ("cpu", [SIDECAR_CPU_REQUEST, SIDECAR_CPU_LIMIT]),
    ("memory", [SIDECAR_MEMORY_REQUEST, SIDECAR_MEMORY_LIMIT]),
    ("ephemeral-storage", [SIDECAR_STORAGE_REQUEST, SIDECAR_STORAGE_LIMIT]),
];
