//! The keys that Serving reads in a release that we know.

use super::prelude::*;
use super::table;
use crate::knative::config::autoscaler::KPA;
use crate::knative::config::network::CERT_MANAGER;
use crate::knative::ingress_class::Plugin;

const SWITCH: &[&str] = &["enabled", "disabled"];

table! {
    autoscaler: Autoscaler {
        CLASS "pod-autoscaler-class": Text, default(KPA);
        SCALE_TO_ZERO "enable-scale-to-zero": Bool, default("true");
        SCALE_TO_ZERO_GRACE "scale-to-zero-grace-period": Duration(POSITIVE), default("30s");
        POD_RETENTION "scale-to-zero-pod-retention-period": Duration(NOT_NEGATIVE), default("0s");
        SCALE_DOWN_DELAY "scale-down-delay": Duration(WHOLE_SECONDS), default("0s");
        STABLE_WINDOW "stable-window": Duration(WINDOW), default("60s");
        PANIC_WINDOW "panic-window-percentage": Float(PERCENTAGE), default("10");
        PANIC_THRESHOLD "panic-threshold-percentage": Float(any()), default("200");
        SCALE_UP_RATE "max-scale-up-rate": Float(RATE), default("1000");
        SCALE_DOWN_RATE "max-scale-down-rate": Float(RATE), default("2");
        TARGET_PERCENTAGE "container-concurrency-target-percentage": Float(SHARE), default("70");
        CONCURRENCY_TARGET "container-concurrency-target-default": Float(any()), default("100");
        RPS_TARGET "requests-per-second-target-default": Float(TARGET), default("200");
        TARGET_BURST_CAPACITY "target-burst-capacity": Float(BURST_CAPACITY), default("211");
        ACTIVATOR_CAPACITY "activator-capacity": Float(CAPACITY), default("100");
        INITIAL_SCALE "initial-scale": Int32(any()), default("1");
        ALLOW_ZERO_INITIAL_SCALE "allow-zero-initial-scale": Bool, default("false");
        MIN_SCALE "min-scale": Int32(COUNT), default("0");
        MAX_SCALE "max-scale": Int32(COUNT), default("0");
        MAX_SCALE_LIMIT "max-scale-limit": Int32(COUNT), default("0");
    }

    certmanager: CertManager {
        EXTERNAL_ISSUER "issuerRef": Yaml(ISSUER), default(SELF_SIGNED);
        CLUSTER_LOCAL_ISSUER "clusterLocalIssuerRef": Yaml(ISSUER), default(SELF_SIGNED);
        SYSTEM_INTERNAL_ISSUER "systemInternalIssuerRef": Yaml(ISSUER), default(SELF_SIGNED);
    }

    defaults: Defaults {
        MAX_TIMEOUT "max-revision-timeout-seconds": Int64(any()), default("600");
        TIMEOUT "revision-timeout-seconds": Int64(any()), default("300");
        RESPONSE_START_TIMEOUT "revision-response-start-timeout-seconds": Int64(any()), default_from(TIMEOUT);
        IDLE_TIMEOUT "revision-idle-timeout-seconds": Int64(any()), default("0");
        MAX_CONCURRENCY "container-concurrency-max-limit": Int64(ONE_OR_MORE), default("1000");
        CONCURRENCY "container-concurrency": Int64(any()), default("0");
        ALLOW_CONCURRENCY_ZERO "allow-container-concurrency-zero": Bool, default("true");
        CONTAINER_NAME "container-name-template": GoTemplate, default("user-container");
        INIT_CONTAINER_NAME "init-container-name-template": GoTemplate, default("init-container");
        SERVICE_LINKS "enable-service-links":
            Keyword(&["true", "false", "default"]), default("false"), invalid(ReadAs("default"));
        CPU_REQUEST "revision-cpu-request": Quantity;
        MEMORY_REQUEST "revision-memory-request": Quantity;
        STORAGE_REQUEST "revision-ephemeral-storage-request": Quantity;
        CPU_LIMIT "revision-cpu-limit": Quantity;
        MEMORY_LIMIT "revision-memory-limit": Quantity;
        STORAGE_LIMIT "revision-ephemeral-storage-limit": Quantity;
    }

    deployment: Deployment {
        SIDECAR_IMAGE "queue-sidecar-image" "queueSidecarImage": Text;
        PROGRESS_DEADLINE "progress-deadline" "progressDeadline": Duration(DEADLINE), default("600s");
        DIGEST_TIMEOUT "digest-resolution-timeout" "digestResolutionTimeout": Duration(POSITIVE), default("10s");
        SKIPPED_REGISTRIES "registries-skipping-tag-resolving" "registriesSkippingTagResolving":
            List, default("kind.local,ko.local,dev.local");
        SIDECAR_CPU_REQUEST "queue-sidecar-cpu-request" "queueSidecarCPURequest": Quantity, default("25m");
        SIDECAR_CPU_LIMIT "queue-sidecar-cpu-limit" "queueSidecarCPULimit": Quantity;
        SIDECAR_MEMORY_REQUEST "queue-sidecar-memory-request" "queueSidecarMemoryRequest": Quantity;
        SIDECAR_MEMORY_LIMIT "queue-sidecar-memory-limit" "queueSidecarMemoryLimit": Quantity;
        SIDECAR_STORAGE_REQUEST "queue-sidecar-ephemeral-storage-request" "queueSidecarEphemeralStorageRequest": Quantity;
        SIDECAR_STORAGE_LIMIT "queue-sidecar-ephemeral-storage-limit" "queueSidecarEphemeralStorageLimit": Quantity;
        SIDECAR_TOKEN_AUDIENCES "queue-sidecar-token-audiences": List;
        SIDECAR_ROOT_CA "queue-sidecar-rootca": Text;
        SIDECAR_TLS_MIN "queue-sidecar-tls-min-version":
            Word(&["1.2", "1.3"]), trimmed, or_empty, default("1.3"), invalid(FailsLater), since(V1_21);
        SIDECAR_TLS_MAX "queue-sidecar-tls-max-version":
            Word(&["1.2", "1.3"]), trimmed, or_empty, invalid(FailsLater), since(V1_21);
        SIDECAR_TLS_CIPHERS "queue-sidecar-tls-cipher-suites": List, since(V1_21);
        SIDECAR_TLS_CURVES "queue-sidecar-tls-curve-preferences": List, since(V1_21);
        ALWAYS_SCHEDULABLE "pod-is-always-schedulable": Bool, default("false"), since(V1_21);
        AFFINITY_TYPE "default-affinity-type":
            Word(&["none", "prefer-spread-revision-over-nodes"]), default("prefer-spread-revision-over-nodes");
        RUNTIME_CLASSES "runtime-class-name": Yaml(crate::knative::schema::embedded::RUNTIME_CLASSES), trimmed;
    }

    domain: Domain {
        DOMAINS "*": Yaml(DOMAIN);
    }

    features: Features {
        AUTODETECT_HTTP2 "autodetect-http2": Flag(Off), default("disabled");
        MULTI_CONTAINER "multi-container": Flag(Off), default("enabled");
        SIDECAR_PROBES "multi-container-probing": Flag(Off), default("disabled");
        MOUNT_POD_INFO "queueproxy.mount-podinfo": Flag(OptIn), default("disabled");
        SIDECAR_RESOURCE_DEFAULTS "queueproxy.resource-defaults": Flag(Off), default("disabled");
        SECURE_DEFAULTS "secure-pod-defaults": Keyword(&["enabled", "AllowRootBounded", "disabled"]),
            form_until(V1_19, Flag(Off)), default("disabled"), invalid(IfInvalid::Default);
        TAG_HEADER_ROUTING "tag-header-based-routing": Flag(Off), default("disabled");
        ADD_CAPABILITIES "kubernetes.containerspec-addcapabilities": Flag(Off), default("disabled");
        AFFINITY "kubernetes.podspec-affinity": Flag(On), default("disabled");
        DNS_CONFIG "kubernetes.podspec-dnsconfig": Flag(On), default("disabled");
        DNS_POLICY "kubernetes.podspec-dnspolicy": Flag(On), default("disabled");
        DRY_RUN "kubernetes.podspec-dryrun": Flag(OptIn), default("allowed"), until(V1_19),
            advice("Knative tries the Pod on kubectl apply --dry-run=server, and on no other request");
        FIELD_REF "kubernetes.podspec-fieldref": Flag(On), default("disabled");
        HOST_ALIASES "kubernetes.podspec-hostaliases": Flag(On), default("disabled");
        HOST_IPC "kubernetes.podspec-hostipc": Flag(On), default("disabled");
        HOST_NETWORK "kubernetes.podspec-hostnetwork": Flag(On), default("disabled");
        HOST_PID "kubernetes.podspec-hostpid": Flag(On), default("disabled");
        INIT_CONTAINERS "kubernetes.podspec-init-containers": Flag(Off), default("disabled");
        NODE_SELECTOR "kubernetes.podspec-nodeselector": Flag(On), default("disabled");
        VOLUME_CLAIM "kubernetes.podspec-persistent-volume-claim": Flag(Off), default("disabled");
        VOLUME_CLAIM_WRITE "kubernetes.podspec-persistent-volume-write": Flag(Off), default("disabled");
        PRIORITY_CLASS "kubernetes.podspec-priorityclassname": Flag(On), default("disabled");
        RUNTIME_CLASS "kubernetes.podspec-runtimeclassname": Flag(On), default("disabled");
        SCHEDULER "kubernetes.podspec-schedulername": Flag(On), default("disabled");
        SECURITY_CONTEXT "kubernetes.podspec-securitycontext": Flag(On), default("disabled");
        SHARE_PROCESSES "kubernetes.podspec-shareprocessnamespace": Flag(On), default("disabled");
        TOLERATIONS "kubernetes.podspec-tolerations": Flag(On), default("disabled");
        TOPOLOGY_SPREAD "kubernetes.podspec-topologyspreadconstraints": Flag(On), default("disabled");
        CSI "kubernetes.podspec-volumes-csi": Flag(Off), default("disabled");
        EMPTY_DIR "kubernetes.podspec-volumes-emptydir": Flag(Off), default("enabled");
        EPHEMERAL "kubernetes.podspec-volumes-ephemeral": Flag(Off), default("disabled"), since(V1_23);
        HOST_PATH "kubernetes.podspec-volumes-hostpath": Flag(Off), default("disabled");
        IMAGE_VOLUME "kubernetes.podspec-volumes-image": Flag(Off), default("disabled"), since(V1_19);
        MOUNT_PROPAGATION "kubernetes.podspec-volumes-mount-propagation": Flag(Off), default("disabled");
    }

    gc: Gc {
        SINCE_CREATED "retain-since-create-time":
            Duration(NOT_NEGATIVE), or_keyword("disabled"), trimmed, or_empty, default("48h");
        SINCE_ACTIVE "retain-since-last-active-time":
            Duration(NOT_NEGATIVE), or_keyword("disabled"), trimmed, or_empty, default("15h");
        MAX_REVISIONS "max-non-active-revisions":
            Unsigned(any()), or_keyword("disabled"), trimmed, or_empty, default("1000");
        MIN_REVISIONS "min-non-active-revisions": Int64(any()), default("20");
    }

    leader_election: LeaderElection {
        BUCKETS "buckets": Unsigned(ONE_TO_TEN), default("1");
        LEASE_DURATION "lease-duration" "leaseDuration": Duration(any()), default("60s");
        RENEW_DEADLINE "renew-deadline" "renewDeadline": Duration(any()), default("40s");
        RETRY_PERIOD "retry-period" "retryPeriod": Duration(any()), default("10s");
        LEASE_PREFIXES "map-lease-prefix.*": Text, verbatim;
    }

    logging: Logging {
        LOGGER "zap-logger-config": Text, verbatim;
        LEVELS "loglevel.*": Keyword(&["debug", "info", "warn", "warning", "error", "dpanic", "panic", "fatal"]),
            form_until(V1_20, Keyword(&["debug", "info", "warn", "error", "dpanic", "panic", "fatal"])), or_empty;
    }

    network: Network {
        INGRESS_CLASS "ingress-class" "ingress.class": Text, default(Plugin::DEFAULT.class());
        CERTIFICATE_CLASS "certificate-class" "certificate.class": Text, default(CERT_MANAGER);
        DOMAIN_TEMPLATE "domain-template" "domainTemplate":
            GoTemplate, trimmed, default("{{.Name}}.{{.Namespace}}.{{.Domain}}");
        TAG_TEMPLATE "tag-template" "tagTemplate": GoTemplate, trimmed, default("{{.Tag}}-{{.Name}}");
        ROLLOUT_DURATION "rollout-duration" "rolloutDuration": Int64(SECONDS), default("0");
        AUTOCREATE_CLAIMS "autocreate-cluster-domain-claims" "autocreateClusterDomainClaims": Bool, default("false");
        EXTERNAL_SCHEME "default-external-scheme" "defaultExternalScheme": Text, default("http");
        HTTP_PROTOCOL "http-protocol" "httpProtocol":
            Keyword(&["enabled", "disabled", "redirected"]), or_empty, default("enabled");
        EXTERNAL_DOMAIN_TLS "external-domain-tls" "auto-tls" "autoTLS":
            Keyword(SWITCH), or_empty, default("disabled"), invalid(IfInvalid::Default);
        CLUSTER_LOCAL_TLS "cluster-local-domain-tls": Keyword(SWITCH), or_empty, default("disabled");
        SYSTEM_INTERNAL_TLS "system-internal-tls": Keyword(SWITCH), or_empty, default("disabled");
        INTERNAL_ENCRYPTION "internal-encryption": Bool, default("false");
        WILDCARD_SELECTOR "namespace-wildcard-cert-selector": Yaml(LABEL_SELECTOR), or_empty;
        MESH_POD_ADDRESSABILITY "enable-mesh-pod-addressability": Bool, default("false");
        MESH_COMPATIBILITY "mesh-compatibility-mode":
            Keyword(&["auto", "enabled", "disabled"]), default("auto"), invalid(IfInvalid::Default);
    }

    observability: Observability {
        TRACING_PROTOCOL "tracing-protocol":
            Word(&["none", "grpc", "http/protobuf", "stdout"]), trimmed, default("none"), since(V1_19);
        TRACING_ENDPOINT "tracing-endpoint": Text, since(V1_19);
        SAMPLING_RATE "tracing-sampling-rate": Float(FRACTION), default("0"), since(V1_19);
        METRICS_PROTOCOL "metrics-protocol": Word(METRICS_PROTOCOLS), trimmed, default("none"), since(V1_19);
        METRICS_ENDPOINT "metrics-endpoint": Text, since(V1_19);
        METRICS_INTERVAL "metrics-export-interval": Duration(NOT_NEGATIVE), since(V1_19);
        REQUEST_METRICS_PROTOCOL "request-metrics-protocol": Word(METRICS_PROTOCOLS), trimmed, default("none"), since(V1_19);
        REQUEST_METRICS_ENDPOINT "request-metrics-endpoint": Text, since(V1_19);
        REQUEST_METRICS_INTERVAL "request-metrics-export-interval": Duration(NOT_NEGATIVE), since(V1_19);
        PROFILING "runtime-profiling": Word(SWITCH), trimmed, default("disabled"), since(V1_19);
        RUNTIME_INTERVAL "runtime-export-interval": Duration(NOT_NEGATIVE), default("15s"), since(V1_19);
        VAR_LOG_COLLECTION "logging.enable-var-log-collection": Bool, default("false");
        REVISION_URL "logging.revision-url-template": Text;
        REQUEST_LOG "logging.enable-request-log": Bool, default("false");
        PROBE_REQUEST_LOG "logging.enable-probe-request-log": Bool, default("false");
        REQUEST_LOG_TEMPLATE "logging.request-log-template": GoTemplate, trimmed,
            default(request_log!("{{.TraceID}}")),
            default_until(V1_20, request_log!(r#"{{index .Request.Header "X-B3-Traceid"}}"#));

        METRICS_BACKEND "metrics.backend-destination": Keyword(METRICS_BACKENDS), default("prometheus"),
            invalid(FailsLater), until(V1_18), replaced_by(METRICS_PROTOCOL, Same);
        REQUEST_METRICS_BACKEND "metrics.request-metrics-backend-destination": Keyword(METRICS_BACKENDS),
            default("prometheus"), invalid(FailsLater), until(V1_18), replaced_by(REQUEST_METRICS_PROTOCOL, Same);
        METRICS_PERIOD "metrics.reporting-period-seconds":
            Int64(any()), or_empty, until(V1_18), replaced_by(METRICS_INTERVAL, Seconds);
        REQUEST_METRICS_PERIOD "metrics.request-metrics-reporting-period-seconds":
            Int64(any()), until(V1_18), replaced_by(REQUEST_METRICS_INTERVAL, Seconds);
        OPENCENSUS_ADDRESS "metrics.opencensus-address":
            Text, until(V1_18), replaced_by(METRICS_ENDPOINT, Never), advice(NEEDS_OTLP);
        OPENCENSUS_TLS "metrics.opencensus-require-tls": Bool, or_empty, invalid(FailsLater), until(V1_18),
            advice("The scheme of metrics-endpoint decides on TLS");
        PROFILING_ENABLE "profiling.enable": Bool, default("false"), until(V1_18), replaced_by(PROFILING, Switch);
    }

    traces: Tracing {
        BACKEND "backend": Word(&["none", "zipkin"]), default("none"), until(V1_18), validated_until(V1_19),
            replaced_by(observability::TRACING_PROTOCOL, Same), advice(NEEDS_OTLP);
        // It is parsed only where `backend` is absent.
        ENABLE "enable": Bool, invalid(IfInvalid::Default), until(V1_18),
            replaced_by(observability::TRACING_PROTOCOL, Never), advice(NEEDS_OTLP);
        ZIPKIN_ENDPOINT "zipkin-endpoint":
            Text, until(V1_18), replaced_by(observability::TRACING_ENDPOINT, Never), advice(NEEDS_OTLP);
        SAMPLE_RATE "sample-rate": Float(FRACTION), default("0.1"), until(V1_18), validated_until(V1_19),
            replaced_by(observability::SAMPLING_RATE, Same);
        DEBUG "debug": Bool, default("false"), until(V1_18), validated_until(V1_19),
            advice("To trace every request, set tracing-sampling-rate to 1 in config-observability");
    }
}

const SELF_SIGNED: &str = "{kind: ClusterIssuer, name: knative-selfsigned-issuer}";
const METRICS_PROTOCOLS: &[&str] = &["none", "grpc", "http/protobuf", "prometheus"];
const METRICS_BACKENDS: &[&str] = &["prometheus", "opencensus", "none"];
pub(super) const NEEDS_OTLP: &str = "The collector must take OpenTelemetry's protocol, over grpc or http/protobuf";

macro_rules! request_log {
    ($trace:literal) => {
        concat!(
            r#"{"httpRequest": {"requestMethod": "{{.Request.Method}}", "requestUrl": "{{js .Request.RequestURI}}", "#,
            r#""requestSize": "{{.Request.ContentLength}}", "status": {{.Response.Code}}, "#,
            r#""responseSize": "{{.Response.Size}}", "userAgent": "{{js .Request.UserAgent}}", "#,
            r#""remoteIp": "{{js .Request.RemoteAddr}}", "serverIp": "{{.Revision.PodIP}}", "#,
            r#""referer": "{{js .Request.Referer}}", "latency": "{{.Response.Latency}}s", "#,
            r#""protocol": "{{.Request.Proto}}"}, "traceId": ""#,
            $trace,
            r#""}"#
        )
    };
}

use request_log;
