//! What the operator installs, by the names that a KnativeServing's overrides must use.

use crate::document::Field;
use crate::knative::ingress_class::Plugin::{self, Contour, GatewayApi, Istio, Kourier};
use crate::knative::ingress_class::is_on_openshift;
use crate::knative::release::Release;
use crate::rules::guards::Subject;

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

impl<'a> Subject<'a> {
    pub fn has_own_manifests(&self) -> bool {
        ["manifests", "additionalManifests"].iter().any(|list| self.spec.find(list).is_some_and(|it| !it.is_empty()))
    }

    /// Whether the table says what this KnativeServing installs.
    pub(super) fn installs_known_workloads(&self) -> bool {
        let asked = Release::parse(self.spec.get("version").text()).unwrap_or(self.release());
        asked.is_known() && !self.has_own_manifests() && !is_on_openshift(self.object)
    }

    pub(super) fn installed_workloads(&self) -> impl Iterator<Item = &'static Workload> + Clone + use<> {
        let plugins = Plugin::enabled_by(self.object);
        WORKLOADS.iter().filter(move |workload| workload.plugin.is_none_or(|plugin| plugins.contains(&plugin)))
    }

    /// In the order in which the operator applies them.
    pub fn workload_overrides(&self) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
        self.spec.get("deployments").items().chain(self.spec.get("workloads").items())
    }

    pub(super) fn overrides_of(&self, workload: &'static Workload) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.workload_overrides().filter(move |entry| entry.get("name").text() == workload.name)
    }
}

/// The members of a workload's override whose items each name a container.
pub const PER_CONTAINER: [&str; 4] = ["resources", "env", "readinessProbes", "livenessProbes"];
