//! The kinds of Knative Serving 1.23.

use super::pod::REVISION_SPEC;
use super::table::{Shape, shapes};
use crate::knative::Kind;

pub fn of(kind: Kind) -> Option<Shape> {
    Some(match kind {
        Kind::Service => SERVICE,
        Kind::Configuration => CONFIGURATION,
        Kind::Route => ROUTE,
        Kind::Revision => REVISION,
        Kind::DomainMapping => DOMAIN_MAPPING,
        Kind::PodAutoscaler => POD_AUTOSCALER,
        Kind::Metric => METRIC,
        Kind::Ingress => INGRESS,
        Kind::Certificate => CERTIFICATE,
        Kind::ServerlessService => SERVERLESS_SERVICE,
        Kind::ClusterDomainClaim => DOMAIN_CLAIM,
        Kind::ConfigMap => CONFIG_MAP,
        Kind::KnativeServing => super::operator::KNATIVE_SERVING,
        _ => return None,
    })
}

/// Declares objects by their spec, and by what their status has besides the usual.
macro_rules! objects {
    ($($name:ident = spec $spec:tt status { $($status:tt)* })*) => {
        shapes! {$(
            $name = {
                apiVersion: Text, kind: Text, metadata: METADATA Always, spec: $spec Always,
                status: { observedGeneration: Int64, conditions: [CONDITION], annotations: (Text), $($status)* } Always Status,
            }
        )*}
    };
}

objects! {
    SERVICE = spec { template: TEMPLATE Always, traffic: [TARGET] } status {
        latestReadyRevisionName: Text, latestCreatedRevisionName: Text, url: Url Optional, address: ADDRESS,
        traffic: [TARGET],
    }
    CONFIGURATION = spec { template: TEMPLATE Always } status {
        latestReadyRevisionName: Text, latestCreatedRevisionName: Text,
    }
    ROUTE = spec { traffic: [TARGET] } status { url: Url Optional, address: ADDRESS, traffic: [TARGET] }
    REVISION = spec REVISION_SPEC status {
        logUrl: Text, containerStatuses: [DIGEST], initContainerStatuses: [DIGEST], actualReplicas: Int32 Optional,
        desiredReplicas: Int32 Optional,
    }
    DOMAIN_MAPPING = spec {
        ref: {
            kind: Text Required, name: Text Required, namespace: Text, apiVersion: Text, group: Text,
            address: Text Optional,
        } Required,
        tls: { secretName: Text Required },
    } status { url: Url Optional, address: ADDRESS }

    POD_AUTOSCALER = spec {
        containerConcurrency: Int64, reachability: Text, protocolType: Text Required,
        scaleTargetRef: LOCAL_REFERENCE Required,
    } status {
        serviceName: Text Required, metricsServiceName: Text Required, desiredScale: Int32 Optional,
        actualScale: Int32 Optional,
    }
    METRIC = spec { stableWindow: Int64 Required, panicWindow: Int64 Required, scrapeTarget: Text Required } status {}

    INGRESS = spec {
        rules: [{ hosts: [Text], visibility: Text, http: { paths: [INGRESS_PATH] Required } }], httpOption: Text,
        tls: [{ hosts: [Text], secretName: Text, secretNamespace: Text }],
    } status { publicLoadBalancer: LOAD_BALANCER, privateLoadBalancer: LOAD_BALANCER }
    CERTIFICATE = spec { dnsNames: [Text] Required, domain: Text, secretName: Text Required } status {
        notAfter: Time Optional,
        http01Challenges: [{ url: Url Optional, serviceName: Text, serviceNamespace: Text, servicePort: IntOrText Always }],
    }
    SERVERLESS_SERVICE = spec {
        mode: Text, objectRef: OBJECT_REFERENCE Required, protocolType: Text Required, numActivators: Int32,
    } status { serviceName: Text, privateServiceName: Text }
}

shapes! {
    DOMAIN_CLAIM = { apiVersion: Text, kind: Text, metadata: METADATA Always, spec: { namespace: Text Required } Always }
    CONFIG_MAP = {
        apiVersion: Text, kind: Text, metadata: METADATA Always, data: (Text), binaryData: (Text), immutable: Bool Optional,
    }

    pub METADATA = {
        name: Text, namespace: Text, annotations: (Text), labels: (Text), uid: Text, resourceVersion: Text,
        generation: Int64, creationTimestamp: Time, generateName: Text, finalizers: [Text], selfLink: Text,
        deletionTimestamp: Time Optional, deletionGracePeriodSeconds: Int64 Optional,
        managedFields: [{
            manager: Text, operation: Text, apiVersion: Text, time: Time Optional, fieldsType: Text, fieldsV1: {},
            subresource: Text,
        }],
        ownerReferences: [{
            apiVersion: Text Always, kind: Text Always, name: Text Always, uid: Text Always, controller: Bool Optional,
            blockOwnerDeletion: Bool Optional,
        }],
    }
    pub TEMPLATE = { metadata: METADATA Always Open, spec: REVISION_SPEC Always }
    TARGET = {
        percent: Int64 Optional, latestRevision: Bool Optional, revisionName: Text, configurationName: Text, tag: Text,
        url: Url Optional,
    }
    pub CONDITION = {
        type: Text Required, status: Text Required, lastTransitionTime: Time, severity: Text, reason: Text, message: Text,
    }
    ADDRESS = { url: Url Optional, name: Text Optional, CACerts: Text Optional, audience: Text Optional }
    DIGEST = { name: Text, imageDigest: Text }
    pub LOCAL_REFERENCE = {
        apiVersion: Text, kind: Text, name: Text, namespace: Text Unlisted, uid: Text Unlisted,
        resourceVersion: Text Unlisted, fieldPath: Text Unlisted,
    }
    OBJECT_REFERENCE = {
        apiVersion: Text, kind: Text, name: Text, namespace: Text, uid: Text, resourceVersion: Text, fieldPath: Text,
    }
    INGRESS_PATH = {
        path: Text, rewriteHost: Text, headers: ({ exact: Text Required }), appendHeaders: (Text),
        splits: [{
            serviceNamespace: Text Required, serviceName: Text Required, servicePort: IntOrText Required, percent: Int64,
            appendHeaders: (Text),
        }] Required,
    }
    LOAD_BALANCER = { ingress: [{ ip: Text, domain: Text, domainInternal: Text, meshOnly: Bool }] }
}
