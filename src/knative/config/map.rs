//! The ConfigMaps of Serving and of its ingress plugins.

use std::fmt;

use super::{Key, table};
use crate::knative::ingress_class::Plugin;
use crate::knative::release::{Release, V1_19};

macro_rules! config_maps {
    ($($map:ident $name:literal $module:ident,)* ; $($plugin_map:ident $plugin_name:literal $plugin_module:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum ConfigMap { $($map,)* $($plugin_map,)* }

        /// The names of Serving's own ConfigMaps.
        pub const NAMES: &[&str] = &[$($name),*];

        impl ConfigMap {
            pub const ALL: &[Self] = &[$(Self::$map,)* $(Self::$plugin_map,)*];
            pub const SERVING: &[Self] = &[$(Self::$map),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$map => $name,)* $(Self::$plugin_map => $plugin_name,)* }
            }

            fn rows(self) -> &'static [&'static Key] {
                match self { $(Self::$map => table::$module::ALL,)* $(Self::$plugin_map => table::$plugin_module::ALL,)* }
            }
        }
    };
}

config_maps! {
    Autoscaler "config-autoscaler" autoscaler,
    CertManager "config-certmanager" certmanager,
    Defaults "config-defaults" defaults,
    Deployment "config-deployment" deployment,
    Domain "config-domain" domain,
    Features "config-features" features,
    Gc "config-gc" gc,
    LeaderElection "config-leader-election" leader_election,
    Logging "config-logging" logging,
    Network "config-network" network,
    Observability "config-observability" observability,
    Tracing "config-tracing" traces,
    ; // The ingress plugins'.
    Contour "config-contour" contour,
    Gateway "config-gateway" gateway,
    Istio "config-istio" istio,
    Kourier "config-kourier" kourier,
}

impl ConfigMap {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|map| map.name() == name)
    }

    /// The ingress plugin that reads it. `None` for Serving's own.
    pub fn plugin(self) -> Option<Plugin> {
        Plugin::ALL.into_iter().find(|plugin| plugin.config_map() == self)
    }

    /// Its usual name in a KnativeServing's `spec.config`.
    pub fn short_name(self) -> &'static str {
        self.name().trim_start_matches("config-")
    }

    /// Whether Serving's webhook refuses it when it is invalid.
    pub fn is_validated(self, release: Release) -> bool {
        self.plugin().is_none() && (self != Self::Tracing || release <= V1_19)
    }

    /// Whether our own defaults, verdicts or writes depend on it. The others only inform guards.
    pub fn is_essential(self) -> bool {
        use ConfigMap::*;
        matches!(self, Autoscaler | Defaults | Domain | Features | LeaderElection | Network)
    }

    /// Whether a key that [`key`](Self::key) does not find is read by nothing.
    pub fn is_closed(self) -> bool {
        self != Self::Domain
    }

    /// Of every release, the retired ones included.
    pub fn keys(self) -> impl Iterator<Item = &'static Key> + Clone {
        self.rows().iter().copied().chain(table::RETIRED.iter().filter(move |key| key.map == self))
    }

    pub fn keys_in(self, release: Release) -> impl Iterator<Item = &'static Key> + Clone {
        self.keys().filter(move |key| key.releases.contains(release))
    }

    /// The key that is spelt so in any release. One of that very name comes before a prefix.
    pub fn key(self, spelling: &str) -> Option<&'static Key> {
        let exact = self.keys().find(|key| key.spellings.contains(&spelling));
        exact.or_else(|| self.keys().find(|key| key.suffix_of(spelling).is_some()))
    }
}

impl Plugin {
    pub fn config_map(self) -> ConfigMap {
        match self {
            Self::Istio => ConfigMap::Istio,
            Self::Kourier => ConfigMap::Kourier,
            Self::Contour => ConfigMap::Contour,
            Self::GatewayApi => ConfigMap::Gateway,
        }
    }
}

impl fmt::Display for ConfigMap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
