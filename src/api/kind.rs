//! The kinds that some rule judges.

use std::fmt;

pub const SERVING: &str = "serving.knative.dev";
pub const AUTOSCALING: &str = "autoscaling.internal.knative.dev";
pub const NETWORKING: &str = "networking.internal.knative.dev";
pub const OPERATOR: &str = "operator.knative.dev";

macro_rules! kinds {
    ($($name:ident $group:tt $version:literal $plural:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Kind { $($name),* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Self::$name),*];

            pub fn name(self) -> &'static str { match self { $(Self::$name => stringify!($name)),* } }
            pub fn group(self) -> &'static str { match self { $(Self::$name => $group),* } }
            /// The one version that Knative 1.23 serves.
            pub fn version(self) -> &'static str { match self { $(Self::$name => $version),* } }
            pub fn plural(self) -> &'static str { match self { $(Self::$name => $plural),* } }
        }
    };
}

kinds! {
    Service SERVING "v1" "services",
    Configuration SERVING "v1" "configurations",
    Route SERVING "v1" "routes",
    Revision SERVING "v1" "revisions",
    DomainMapping SERVING "v1beta1" "domainmappings",
    PodAutoscaler AUTOSCALING "v1alpha1" "podautoscalers",
    Metric AUTOSCALING "v1alpha1" "metrics",
    Ingress NETWORKING "v1alpha1" "ingresses",
    Certificate NETWORKING "v1alpha1" "certificates",
    ServerlessService NETWORKING "v1alpha1" "serverlessservices",
    ClusterDomainClaim NETWORKING "v1alpha1" "clusterdomainclaims",
    KnativeServing OPERATOR "v1beta1" "knativeservings",
    ConfigMap "" "v1" "configmaps",
}

impl Kind {
    pub fn of(group: &str, name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name && kind.group() == group)
    }

    /// From an `apiVersion` and a `kind`, whatever the version.
    pub fn named(api_version: &str, name: &str) -> Option<Self> {
        Self::of(api_version.split_once('/').map_or("", |(group, _)| group), name)
    }

    pub fn api_version(self) -> String {
        match self.group() {
            "" => self.version().to_owned(),
            group => format!("{group}/{}", self.version()),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
