//! What a KnativeServing asks the operator for.

use super::workloads::{WORKLOADS, Workload};
use crate::document::Field;
use crate::knative::Object;
use crate::knative::config::network::INGRESS_CLASS;
use crate::knative::config::section_of;
use crate::knative::ingress_class::Plugin;

/// The ingress class that the data of a config-network names. Knative trims it.
pub fn class_in(data: Field<'_>) -> Option<&str> {
    data.first_of(INGRESS_CLASS).and_then(Field::as_str).map(str::trim)
}

#[derive(Clone)]
pub struct Installation<'a> {
    spec: Field<'a>,
    pub ingress: Field<'a>,
    pub plugins: Vec<Plugin>,
    /// Its section for config-network.
    pub network: Field<'a>,
    pub class: Option<&'a str>,
}

impl<'a> Installation<'a> {
    pub fn of(serving: Field<'a>) -> Self {
        let (spec, network) = (serving.spec(), section_of(serving, "config-network"));
        let plugins = Plugin::enabled_by(serving);
        Self { spec, ingress: spec.get("ingress"), plugins, network, class: class_in(network) }
    }

    /// Where the class is, or would be.
    pub fn class_field(&self) -> Field<'a> {
        self.network.first_of(INGRESS_CLASS).unwrap_or_else(|| self.network.get(INGRESS_CLASS[0]))
    }

    pub fn only_plugin(&self) -> Option<Plugin> {
        if let [only] = self.plugins[..] { Some(only) } else { None }
    }

    /// Those that have settings but no `enabled` key.
    pub fn undecided_plugins(&self) -> impl Iterator<Item = Plugin> {
        Plugin::ALL.into_iter().filter(|plugin| {
            let settings = self.ingress.get(plugin.name());
            settings.members().next().is_some() && !settings.get("enabled").exists()
        })
    }

    /// The entries of `spec.manifests` and `spec.additionalManifests`.
    pub fn own_manifests(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.spec.get("manifests").items().chain(self.spec.get("additionalManifests").items())
    }

    /// The `credentialName` of each server of Istio's external Gateway.
    pub fn gateway_secrets(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let servers = self.ingress.get("istio").get("knative-ingress-gateway").get("servers").items();
        servers.filter_map(|server| server.get("tls").get("credentialName").present())
    }

    pub fn workloads(&self) -> impl Iterator<Item = &'static Workload> + Clone + use<> {
        let plugins = self.plugins.clone();
        WORKLOADS.iter().filter(move |workload| workload.plugin.is_none_or(|plugin| plugins.contains(&plugin)))
    }

    /// In the order in which the operator applies them.
    pub fn overrides(&self) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
        self.spec.get("deployments").items().chain(self.spec.get("workloads").items())
    }

    pub fn overrides_of(&self, workload: &'static Workload) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.overrides().filter(move |entry| entry.get("name").text() == workload.name)
    }
}
