//! KnativeServing, as the CRD of operator 1.23 has it. No Go code rewrites one on its way in, so only the CRD counts.

use super::kinds::{CONDITION, METADATA};
use super::pod::{AFFINITY, FIELD_REF, KEY_SOURCE, LABEL_SELECTOR, NAMED, RESOURCE_REF, SPREAD, TOLERATION};
use super::table::{Shape, shapes};
use crate::document::Field;
use crate::document::syntax::Listed;
use crate::finding::Report;

shapes! {
    pub KNATIVE_SERVING = {
        apiVersion: Text, kind: Text, metadata: METADATA, spec: SPEC,
        status: { annotations: (Text), conditions: [CONDITION], manifests: [Text], observedGeneration: Int64, version: Text },
    }
    SPEC = {
        version: Text, config: ((Text)), ingress: INGRESS, "high-availability": { replicas: Int32 Required },
        workloads: [WORKLOAD], deployments: [WORKLOAD], resources: [RESOURCES],
        services: [{ name: Text Required, annotations: (Text), labels: (Text), selector: (Text) }],
        podDisruptionBudgets: [{
            name: Text Required, maxUnavailable: IntOrText, minAvailable: IntOrText, selector: LABEL_SELECTOR,
            unhealthyPodEvictionPolicy: Text,
        }],
        registry: { default: Text, imagePullSecrets: [NAMED], override: (Text) },
        manifests: [MANIFEST], additionalManifests: [MANIFEST], namespace: { annotations: (Text), labels: (Text) },
        "controller-custom-certs": { name: Text Required, type: Text Required },
        security: { securityGuard: { enabled: Bool Required } Required },
        clusterProfileRef: { name: Text Required, namespace: Text Required },
    }
    MANIFEST = { URL: Text Required }
}

shapes! {
    INGRESS = {
        istio: { enabled: Bool, "knative-ingress-gateway": GATEWAY, "knative-local-gateway": GATEWAY },
        kourier: {
            enabled: Bool, "service-type": Text, "service-load-balancer-ip": Text, "http-port": Int32,
            "https-port": Int32, "bootstrap-configmap": Text,
        },
        contour: { enabled: Bool }, "gateway-api": { enabled: Bool },
    }
    GATEWAY = {
        selector: (Text),
        servers: [{
            name: Text, bind: Text, defaultEndpoint: Text, hosts: [Text], tls: TLS,
            port: { name: Text, number: Int32, protocol: Text, target_port: Int32 },
        }],
    }
    TLS = {
        mode: Text, credentialName: Text, httpsRedirect: Bool, serverCertificate: Text, privateKey: Text,
        caCertificates: Text, cipherSuites: [Text], minProtocolVersion: Int32, maxProtocolVersion: Int32,
        subjectAltNames: [Text], verifyCertificateHash: [Text], verifyCertificateSpki: [Text],
    }
}

shapes! {
    WORKLOAD = {
        name: Text Required, replicas: Int32, labels: (Text), annotations: (Text), resources: [RESOURCES],
        env: [{ container: Text Required, envVars: [{ name: Text Required, value: Text, valueFrom: ENV_SOURCE }] }],
        nodeSelector: (Text), affinity: AFFINITY, tolerations: [TOLERATION], topologySpreadConstraints: [SPREAD],
        readinessProbes: [PROBE], livenessProbes: [PROBE], hostNetwork: Bool, version: Text,
        volumeMounts: [{
            name: Text Required, mountPath: Text Required, mountPropagation: Text, readOnly: Bool,
            recursiveReadOnly: Text, subPath: Text, subPathExpr: Text,
        }],
    }
    RESOURCES = {
        container: Text Required, limits: (Quantity), requests: (Quantity),
        claims: [{ name: Text Required, request: Text }] Keyed,
    }
    ENV_SOURCE = {
        configMapKeyRef: KEY_SOURCE, secretKeyRef: KEY_SOURCE, fieldRef: FIELD_REF, resourceFieldRef: RESOURCE_REF,
        fileKeyRef: { key: Text Required, path: Text Required, volumeName: Text Required, optional: Bool },
    }
    PROBE = {
        container: Text Required, failureThreshold: Int32, successThreshold: Int32, initialDelaySeconds: Int32,
        periodSeconds: Int32, timeoutSeconds: Int32, terminationGracePeriodSeconds: Int64,
    }
}

const TLS_MODES: &[&str] = &["PASSTHROUGH", "SIMPLE", "MUTUAL", "AUTO_PASSTHROUGH", "ISTIO_MUTUAL"];

/// What the CRD demands that the tables have no word for.
pub fn constraints(spec: Field, report: &mut Report) {
    let gateways = spec.get("ingress").get("istio").members();
    for server in gateways.flat_map(|(_, gateway)| gateway.get("servers").items()) {
        let mode = server.get("tls").get("mode");
        if mode.as_str().is_some_and(|mode| !TLS_MODES.contains(&mode)) {
            report.error(mode, say!("{mode} is not a TLS mode", ("Use one of {}", Listed(TLS_MODES))));
        }
    }
    for (_, part) in spec.get("clusterProfileRef").members().filter(|(_, part)| part.as_str() == Some("")) {
        report.error(part, say!(("{} cannot be empty", part.leaf()), "Set it, or remove clusterProfileRef"));
    }
}
