//! The gateways that the settings of Istio's, Contour's and Gateway API's plugins name. Kourier brings its own.

use serde_json::Value;

use super::table::{contour, gateway, istio};
use super::{ConfigMap, Key, Values};
use crate::knative::ingress_class::Plugin;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// Empty for Knative's own.
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Gateway {
    pub plugin: Plugin,
    /// Whether it serves the cluster-local hosts, or else the public ones.
    pub is_local: bool,
    /// The core Service in front of its Pods.
    pub service: Option<Name>,
    /// Istio's or Gateway API's Gateway.
    pub object: Option<Name>,
    /// Contour's class, or a GatewayClass.
    pub class: String,
    /// The key that names it. Empty for the plugin's default.
    pub key: String,
}

impl Name {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    /// From `NAME.NAMESPACE.svc.DOMAIN`.
    pub fn of_host(host: &str) -> Option<Self> {
        let mut labels = host.trim().split('.');
        labels.next().zip(labels.next()).map(|(name, namespace)| Self::new(namespace, name))
    }

    fn of_path(path: &str) -> Option<Self> {
        path.split_once('/').map(|(namespace, name)| Self::new(namespace, name))
    }
}

impl Gateway {
    /// One that no setting names.
    pub fn of_service(plugin: Plugin, is_local: bool, service: Name) -> Self {
        Self { plugin, is_local, service: Some(service), object: None, class: String::new(), key: String::new() }
    }
}

/// The Service of Istio's that the plugins expect, and the two Gateways and the Service that they ship.
pub const USUAL_SERVICE: &str = "istio-ingressgateway";
pub const EXTERNAL: &str = "knative-ingress-gateway";
pub const LOCAL: &str = "knative-local-gateway";
pub const ISTIO_NAMESPACE: &str = "istio-system";

pub(super) fn read<'v>(values: impl Fn(ConfigMap) -> Values<'v>) -> Vec<Gateway> {
    let of = |is_local| {
        let plugins = [Plugin::Istio, Plugin::Contour, Plugin::GatewayApi].into_iter();
        let values = &values;
        plugins.flat_map(move |plugin| {
            written(plugin, is_local, values(plugin.config_map())).unwrap_or_else(|| vec![default(plugin, is_local)])
        })
    };
    of(false).chain(of(true)).collect()
}

fn written(plugin: Plugin, is_local: bool, values: Values) -> Option<Vec<Gateway>> {
    /// Real clusters have a few.
    const MAX_GATEWAYS: usize = 64;
    let pick = |keys: [&'static Key; 2]| keys[usize::from(is_local)];
    let key = match plugin {
        Plugin::Istio => pick([istio::EXTERNAL_GATEWAYS, istio::LOCAL_GATEWAYS]),
        Plugin::Contour => contour::VISIBILITY,
        _ => pick([gateway::EXTERNAL_GATEWAYS, gateway::LOCAL_GATEWAYS]),
    };
    let parsed = values.get(key).yaml().unwrap_or_default();
    let only = parsed.get(if is_local { "ClusterLocal" } else { "ExternalIP" });
    let listed = parsed.as_array().into_iter().flatten().chain(only).map(|entry: &Value| {
        let text = |member: &str| entry[member].as_str().unwrap_or_default();
        let (service, object) = match plugin {
            Plugin::Istio => (Name::of_host(text("service")), Some(Name::new(text("namespace"), text("name")))),
            _ => (Name::of_path(text("service")), Name::of_path(text("gateway"))),
        };
        Gateway { plugin, is_local, service, object, class: text("class").into(), key: key.name().into() }
    });
    let prefixed = pick([istio::NAMED_GATEWAYS, istio::NAMED_LOCAL_GATEWAYS]);
    let named = values.all(prefixed).filter(|_| plugin == Plugin::Istio).map(|(name, host)| {
        let object = name.split_once('.').map_or(Name::new("", name), |(namespace, name)| Name::new(namespace, name));
        let key = [prefixed.prefix().unwrap_or_default(), name].concat();
        Gateway { plugin, is_local, service: Name::of_host(host), object: Some(object), class: String::new(), key }
    });
    // An empty list leaves Istio's plugin with the mesh alone.
    let has_none = plugin == Plugin::Istio && parsed.is_array() && values.get(key).text.contains('[');
    Some(Vec::from_iter(listed.chain(named).take(MAX_GATEWAYS))).filter(|all| has_none || !all.is_empty())
}

fn default(plugin: Plugin, is_local: bool) -> Gateway {
    let pick = |external: &'static str, local| if is_local { local } else { external };
    let istios = Name::new(ISTIO_NAMESPACE, pick(USUAL_SERVICE, LOCAL));
    let contours = pick("contour-external", "contour-internal");
    let (service, object, class) = match plugin {
        Plugin::Istio => (istios, Some(Name::new("", pick(EXTERNAL, LOCAL))), ""),
        Plugin::Contour => (Name::new(contours, "envoy"), None, contours),
        _ => (istios, Some(Name::new(ISTIO_NAMESPACE, pick("knative-gateway", LOCAL))), "istio"),
    };
    Gateway { plugin, is_local, service: Some(service), object, class: class.into(), key: String::new() }
}
