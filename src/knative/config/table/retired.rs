//! The keys that no release that we know reads, and that old guides and manifests still have.

use super::prelude::*;
use super::{autoscaler, contour, features, gateway, gc, network};

macro_rules! retired {
    ($($map:ident $($spelling:literal)+ until ($major:literal, $minor:literal) $(, $word:ident($($argument:expr),*))*;)*) => {
        pub const RETIRED: &[Key] = &[$(
            Key::new(ConfigMap::$map, &[$($spelling),+], Text).until(Release::new($major, $minor))$(.$word($($argument),*))*
        ),*];
    };
}

const CONTROLLER_LEVEL: &str = "That reconciler is part of the controller, whose level is loglevel.controller";
const NO_STACKDRIVER: &str = "Knative no longer exports to Stackdriver. Use an OpenTelemetry collector";

retired! {
    Autoscaler "scale-to-zero-threshold" until (0, 2), replaced_by(autoscaler::SCALE_TO_ZERO_GRACE, Never);
    Autoscaler "enable-vertical-pod-autoscaling" until (0, 3);
    Autoscaler "panic-window" until (0, 10), replaced_by(autoscaler::PANIC_WINDOW, Never),
        advice("That is a percentage of stable-window");
    Autoscaler "tick-interval" until (0, 15);
    Autoscaler "enable-graceful-scaledown" until (0, 15);
    CertManager "issuerKind" until (0, 11), advice("Give the kind in issuerRef");
    CertManager "solverConfig" until (0, 11), advice("Set the solver on the issuer");
    Defaults "enable-multi-container" until (0, 15), replaced_by(features::MULTI_CONTAINER, Switch);
    Deployment "concurrency-state-endpoint" "concurrencyStateEndpoint" until (1, 9);
    Features "responsive-revision-gc" until (0, 19), advice("The feature is always on");
    Gc "stale-revision-create-delay" until (0, 19), replaced_by(gc::SINCE_CREATED, Same);
    Gc "stale-revision-timeout" until (0, 19), replaced_by(gc::SINCE_ACTIVE, Same);
    Gc "stale-revision-minimum-generations" until (0, 19), replaced_by(gc::MIN_REVISIONS, Same);
    Gc "stale-revision-lastpinned-debounce" until (0, 19);
    LeaderElection "resourceLock" until (0, 16);
    LeaderElection "enabledComponents" until (0, 16), advice("Every component elects a leader");
    Logging "loglevel.istiocontroller" until (0, 23), renamed("loglevel.net-istio-controller");
    Logging "loglevel.certcontroller" until (0, 23), advice(CONTROLLER_LEVEL);
    Logging "loglevel.nscontroller" until (0, 23), advice(CONTROLLER_LEVEL);
    Logging "loglevel.net-nscert-controller" until (0, 26), advice(CONTROLLER_LEVEL);
    Logging "loglevel.net-certmanager-controller" until (1, 14), advice(CONTROLLER_LEVEL);
    Network "istio.sidecar.includeOutboundIPRanges" until (0, 17),
        advice("Put the annotation traffic.sidecar.istio.io/includeOutboundIPRanges on a Service's template");
    Network "clusteringress.class" until (0, 22), replaced_by(network::INGRESS_CLASS, Same);
    Network "tagHeaderBasedRouting" until (0, 26), replaced_by(features::TAG_HEADER_ROUTING, Same);
    Network "activator-ca" until (1, 5), replaced_by(network::SYSTEM_INTERNAL_TLS, Never);
    Network "activator-san" until (1, 5), replaced_by(network::SYSTEM_INTERNAL_TLS, Never);
    Network "activator-cert-secret" until (1, 5), replaced_by(network::SYSTEM_INTERNAL_TLS, Never);
    Network "queue-proxy-ca" until (1, 5), replaced_by(network::SYSTEM_INTERNAL_TLS, Never);
    Network "queue-proxy-san" until (1, 5), replaced_by(network::SYSTEM_INTERNAL_TLS, Never);
    Network "queue-proxy-cert-secret" until (1, 5), replaced_by(network::SYSTEM_INTERNAL_TLS, Never);
    Network "dataplane-trust" until (1, 11), replaced_by(network::SYSTEM_INTERNAL_TLS, Same);
    Network "controlplane-trust" until (1, 11);
    Observability "logging.fluentd-sidecar-image" until (0, 6);
    Observability "logging.fluentd-sidecar-output-config" until (0, 6);
    Observability "metrics.stackdriver-*" until (0, 24), advice(NO_STACKDRIVER);
    Observability "metrics.allow-stackdriver-custom-metrics" until (0, 24), advice(NO_STACKDRIVER);
    Tracing "stackdriver-project-id" until (0, 24), advice(NO_STACKDRIVER);

    Contour "timeou-policy-response" until (0, 21), replaced_by(contour::RESPONSE_TIMEOUT, Same);
    Gateway "visibility" until (1, 13), replaced_by(gateway::EXTERNAL_GATEWAYS, Never),
        advice("The gateway for traffic inside the cluster goes in local-gateways");
    Istio "reconcileExternalGateway" until (0, 11);
    Istio "enable-virtualservice-status" until (1, 10);
    Kourier "traffic-isolation" until (1, 11);
}
