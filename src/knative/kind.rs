//! The registry of kinds. A kind's row is all that the watches, `audit` and the world need to know of it.

use std::fmt;

use self::Keep::{AllButStatus, Fields, Names, NoText};
use self::Scope::{Cluster, Namespaced};
use super::keys;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Namespaced,
    Cluster,
}

/// Whether an install must grant the right to list a kind. A new kind is optional, as older installs lack that right.
#[derive(PartialEq)]
enum Right {
    Required,
    /// Without the right, guards that read the kind say nothing.
    Optional,
}

/// What a world keeps of an object's text, for guards to read. It always has the name, the owner and the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// What a person wrote.
    AllButStatus,
    /// These paths, such as `&[&["metadata", "labels"], &["spec"]]`. A path goes through lists.
    Fields(&'static [&'static [&'static str]]),
    NoText,
    /// As `NoText`, and the API server is asked for metadata alone.
    Names,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident: $name:literal $api_version:literal $plural:literal $scope:ident $right:ident $keep:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Kind { $($(#[$doc])* $variant),* }

        impl Kind {
            pub fn all() -> impl Iterator<Item = Self> + Clone { [$(Self::$variant),*].into_iter() }

            pub fn name(self) -> &'static str { match self { $(Self::$variant => $name),* } }
            /// Of the one version that is served today.
            pub fn api_version(self) -> &'static str { match self { $(Self::$variant => $api_version),* } }
            pub fn plural(self) -> &'static str { match self { $(Self::$variant => $plural),* } }
            pub fn scope(self) -> Scope { match self { $(Self::$variant => $scope),* } }
            /// Whether an install may lack the right to list it.
            pub fn is_optional(self) -> bool { match self { $(Self::$variant => Right::$right == Right::Optional),* } }
            pub fn keep(self) -> Keep { match self { $(Self::$variant => $keep),* } }
        }
    };
}

kinds! {
    /// One of Knative's, by its name.
    ConfigMap: "ConfigMap" "v1" "configmaps" Namespaced Required AllButStatus,
    KnativeServing: "KnativeServing" "operator.knative.dev/v1beta1" "knativeservings" Namespaced Required AllButStatus,
    Service: "Service" "serving.knative.dev/v1" "services" Namespaced Required AllButStatus,
    Route: "Route" "serving.knative.dev/v1" "routes" Namespaced Required AllButStatus,
    Configuration: "Configuration" "serving.knative.dev/v1" "configurations" Namespaced Required AllButStatus,
    Revision: "Revision" "serving.knative.dev/v1" "revisions" Namespaced Required Fields(ROUTING_MARKS),
    DomainMapping: "DomainMapping" "serving.knative.dev/v1beta1" "domainmappings" Namespaced Required AllButStatus,
    PodAutoscaler: "PodAutoscaler" "autoscaling.internal.knative.dev/v1alpha1" "podautoscalers" Namespaced Required NoText,
    Metric: "Metric" "autoscaling.internal.knative.dev/v1alpha1" "metrics" Namespaced Required NoText,
    Ingress: "Ingress" "networking.internal.knative.dev/v1alpha1" "ingresses" Namespaced Required AllButStatus,
    Certificate: "Certificate" "networking.internal.knative.dev/v1alpha1" "certificates" Namespaced Required AllButStatus,
    ServerlessService: "ServerlessService" "networking.internal.knative.dev/v1alpha1" "serverlessservices" Namespaced Required NoText,
    ClusterDomainClaim: "ClusterDomainClaim" "networking.internal.knative.dev/v1alpha1" "clusterdomainclaims" Cluster Required NoText,

    CoreService: "Service" "v1" "services" Namespaced Required NoText,
    Deployment: "Deployment" "apps/v1" "deployments" Namespaced Required Fields(COMPONENT),
    ReplicaSet: "ReplicaSet" "apps/v1" "replicasets" Namespaced Required NoText,
    Pod: "Pod" "v1" "pods" Namespaced Required NoText,
    Event: "Event" "v1" "events" Namespaced Required NoText,
    Secret: "Secret" "v1" "secrets" Namespaced Optional Names,
    /// One of any name, which a Pod can refer to.
    AnyConfigMap: "ConfigMap" "v1" "configmaps" Namespaced Optional Names,
    ServiceAccount: "ServiceAccount" "v1" "serviceaccounts" Namespaced Optional Names,
    PersistentVolumeClaim: "PersistentVolumeClaim" "v1" "persistentvolumeclaims" Namespaced Optional NoText,
    LimitRange: "LimitRange" "v1" "limitranges" Namespaced Optional NoText,
    ResourceQuota: "ResourceQuota" "v1" "resourcequotas" Namespaced Optional NoText,
    NetworkPolicy: "NetworkPolicy" "networking.k8s.io/v1" "networkpolicies" Namespaced Optional NoText,
    CoreIngress: "Ingress" "networking.k8s.io/v1" "ingresses" Namespaced Optional NoText,
    PodDisruptionBudget: "PodDisruptionBudget" "policy/v1" "poddisruptionbudgets" Namespaced Optional Fields(SPEC),
    HorizontalPodAutoscaler: "HorizontalPodAutoscaler" "autoscaling/v2" "horizontalpodautoscalers" Namespaced Optional Fields(REPLICAS),
    EndpointSlice: "EndpointSlice" "discovery.k8s.io/v1" "endpointslices" Namespaced Optional NoText,
    DaemonSet: "DaemonSet" "apps/v1" "daemonsets" Namespaced Optional NoText,
    MutatingWebhooks: "MutatingWebhookConfiguration" "admissionregistration.k8s.io/v1" "mutatingwebhookconfigurations" Cluster Optional NoText,
    ValidatingWebhooks: "ValidatingWebhookConfiguration" "admissionregistration.k8s.io/v1" "validatingwebhookconfigurations" Cluster Optional NoText,
    Namespace: "Namespace" "v1" "namespaces" Cluster Optional Fields(&[&["metadata", "labels"]]),
    CustomResourceDefinition: "CustomResourceDefinition" "apiextensions.k8s.io/v1" "customresourcedefinitions" Cluster Required Fields(VERSIONS),

    AuthorizationPolicy: "AuthorizationPolicy" "security.istio.io/v1beta1" "authorizationpolicies" Namespaced Optional NoText,
    PeerAuthentication: "PeerAuthentication" "security.istio.io/v1beta1" "peerauthentications" Namespaced Optional NoText,
    IstioGateway: "Gateway" "networking.istio.io/v1beta1" "gateways" Namespaced Optional NoText,
    VirtualService: "VirtualService" "networking.istio.io/v1beta1" "virtualservices" Namespaced Optional NoText,
    Gateway: "Gateway" "gateway.networking.k8s.io/v1" "gateways" Namespaced Optional NoText,
    HttpRoute: "HTTPRoute" "gateway.networking.k8s.io/v1" "httproutes" Namespaced Optional NoText,
    HttpProxy: "HTTPProxy" "projectcontour.io/v1" "httpproxies" Namespaced Optional NoText,
    ClusterIssuer: "ClusterIssuer" "cert-manager.io/v1" "clusterissuers" Cluster Optional NoText,
    Issuer: "Issuer" "cert-manager.io/v1" "issuers" Namespaced Optional NoText,
    ManagedCertificate: "Certificate" "cert-manager.io/v1" "certificates" Namespaced Optional NoText,
    CertificateRequest: "CertificateRequest" "cert-manager.io/v1" "certificaterequests" Namespaced Optional NoText,
    Order: "Order" "acme.cert-manager.io/v1" "orders" Namespaced Optional NoText,
    Challenge: "Challenge" "acme.cert-manager.io/v1" "challenges" Namespaced Optional NoText,
}

const SPEC: &[&[&str]] = &[&["spec"]];
const REPLICAS: &[&[&str]] = &[&["spec", "minReplicas"], &["spec", "maxReplicas"]];

/// There are many Revisions, and the rest of each was judged as its Service's template.
const ROUTING_MARKS: &[&[&str]] = &[
    &["metadata", "name"],
    &["metadata", "ownerReferences"],
    &["metadata", "annotations", keys::ROUTES],
    &["metadata", "annotations", keys::WAIVER],
    &["metadata", "labels", keys::ROUTING_STATE],
];

/// Kept only of Knative's own Deployments.
const COMPONENT: &[&[&str]] =
    &[&["metadata", "labels"], &["spec", "replicas"], &["spec", "template", "spec", "containers", "env"]];

const VERSIONS: &[&[&str]] = &[
    &["metadata", "name"],
    &["spec", "group"],
    &["spec", "names", "kind"],
    &["spec", "versions", "name"],
    &["spec", "versions", "storage"],
    &["status", "storedVersions"],
];

fn group_in(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl Kind {
    /// Those that hold Knative's settings.
    pub const SETTINGS: [Self; 2] = [Self::ConfigMap, Self::KnativeServing];

    /// Those that a manifest for Knative can hold.
    pub fn knatives() -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(|kind| kind.is_knatives())
    }

    pub fn is_knatives(self) -> bool {
        self == Self::ConfigMap || self.group().ends_with(".knative.dev")
    }

    pub fn of(group: &str, name: &str) -> Option<Self> {
        Self::all().find(|kind| kind.name() == name && kind.group() == group)
    }

    /// From an `apiVersion` and a `kind`, whatever the version.
    pub fn named(api_version: &str, name: &str) -> Option<Self> {
        Self::of(group_in(api_version), name)
    }

    pub fn group(self) -> &'static str {
        group_in(self.api_version())
    }

    pub fn version(self) -> &'static str {
        self.api_version().split_once('/').map_or(self.api_version(), |(_, version)| version)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
