//! What the operator installs, by the names that a KnativeServing's overrides must use.

use crate::knative::ingress_class::Plugin::{self, Contour, GatewayApi, Istio, Kourier};

/// The name of the operator's own Deployment.
pub const OPERATOR: &str = "knative-operator";

/// A Deployment or a Job. Each has one container.
pub struct Workload {
    /// `None` for Serving's own.
    pub plugin: Option<Plugin>,
    pub name: &'static str,
    pub container: &'static str,
    /// The request and the limit that it ships with.
    pub cpu: [&'static str; 2],
    pub memory: [&'static str; 2],
    pub services: &'static [&'static str],
    /// Those with a budget also have a HorizontalPodAutoscaler.
    pub budget: Option<&'static str>,
}

macro_rules! workloads {
    ($($plugin:expr, $name:literal $container:literal $cpu:tt $memory:tt $services:tt $budget:expr;)*) => {
        pub const WORKLOADS: &[Workload] = &[$(Workload {
            plugin: $plugin, name: $name, container: $container, cpu: $cpu, memory: $memory, services: &$services, budget: $budget,
        }),*];
    };
}

workloads! {
    None, "activator" "activator" ["300m", "1"] ["60Mi", "600Mi"] ["activator-service"] Some("activator-pdb");
    None, "autoscaler" "autoscaler" ["100m", "1"] ["100Mi", "1000Mi"] ["autoscaler"] None;
    None, "autoscaler-hpa" "autoscaler-hpa" ["30m", "300m"] ["40Mi", "400Mi"] ["autoscaler-hpa"] None;
    None, "controller" "controller" ["100m", "1"] ["100Mi", "1000Mi"] ["controller"] None;
    None, "webhook" "webhook" ["100m", "500m"] ["100Mi", "500Mi"] ["webhook"] Some("webhook-pdb");
    None, "storage-version-migration-serving-" "migrate" ["100m", "1"] ["100Mi", "1000Mi"] [] None;
    None, "cleanup-serving-" "cleanup" ["100m", "1"] ["100Mi", "1000Mi"] [] None;
    None, "guard-service" "guard-service" ["", ""] ["", ""] ["guard-service"] None;
    Some(Istio), "net-istio-controller" "controller" ["30m", "300m"] ["40Mi", "400Mi"] ["knative-local-gateway"] None;
    Some(Istio), "net-istio-webhook" "webhook" ["20m", "200m"] ["20Mi", "200Mi"] ["net-istio-webhook"] None;
    Some(Kourier), "net-kourier-controller" "controller" ["200m", "1"] ["200Mi", "500Mi"] ["net-kourier-controller"] None;
    Some(Kourier), "3scale-kourier-gateway" "kourier-gateway" ["200m", "1"] ["200Mi", "800Mi"] ["kourier", "kourier-internal"] Some("3scale-kourier-gateway-pdb");
    Some(Contour), "net-contour-controller" "controller" ["40m", "400m"] ["40Mi", "400Mi"] [] None;
    Some(GatewayApi), "net-gateway-api-controller" "controller" ["100m", "1"] ["100Mi", "1000Mi"] [] None;
    Some(GatewayApi), "net-gateway-api-webhook" "webhook" ["20m", "200m"] ["20Mi", "200Mi"] ["net-gateway-api-webhook"] None;
}

impl Workload {
    pub fn named(name: &str) -> Option<&'static Self> {
        WORKLOADS.iter().find(|workload| workload.name == name)
    }

    /// An override names a Job by its `generateName`.
    pub fn is_job(&self) -> bool {
        self.name.ends_with('-')
    }

    /// Its own key in `registry.override`.
    pub fn image_key(&self) -> String {
        format!("{}/{}", self.name, self.container)
    }
}

/// The members of a workload's override whose items each name a container.
pub const PER_CONTAINER: [&str; 4] = ["resources", "env", "readinessProbes", "livenessProbes"];
