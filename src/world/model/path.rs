//! The connections that Knative needs between Pods.
//!
//! ```text
//! plugin's controller ──▶ gateway ──▶ activator ──▶ autoscaler
//!                            └──────────┴──▶ Pod ◀──────┘
//! ```

use std::fmt;

use super::{Autoscaler, Template};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::config::Settings;
use crate::knative::config::gateways::{Gateway, Name};
use crate::knative::config::table::network::SYSTEM_INTERNAL_TLS;
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, keys};
use crate::world::labels::Label;
use crate::world::{Deployment, KnativeServing, Lister, Namespace};

pub const ACTIVATOR: &str = "activator";
pub const AUTOSCALER: &str = "autoscaler";
const KOURIER_GATEWAY: &str = "3scale-kourier-gateway";

/// The Pods at one end of a connection.
#[derive(Clone, Copy)]
pub struct Peer<'a> {
    pub namespace: &'a str,
    pub role: Role<'a>,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// Of the Service or the Configuration with that name.
    Revision(&'a str, Template<'a>),
    /// The Deployment with that name.
    Component(&'static str),
    Gateway(Plugin),
}

#[derive(Clone, Copy)]
pub struct Hop<'a> {
    pub from: Peer<'a>,
    pub to: Peer<'a>,
    /// Its number and its name. `None` where that is up to whoever installed the Pod.
    pub port: Option<(i64, &'static str)>,
    /// What happens without it, to follow "so".
    pub loss: &'static str,
}

impl Hop<'_> {
    pub fn ends_at_activator(&self) -> bool {
        matches!(self.to.role, Role::Component(ACTIVATOR))
    }
}

impl Plugin {
    /// The name of its controller's Deployment.
    pub fn controller(self) -> &'static str {
        match self {
            Self::Istio => "net-istio-controller",
            Self::Kourier => "net-kourier-controller",
            Self::Contour => "net-contour-controller",
            Self::GatewayApi => "net-gateway-api-controller",
        }
    }
}

impl<'a> Peer<'a> {
    pub fn component(name: &'static str, world: Lister<'a>) -> Self {
        Self { namespace: world.knative_namespace(), role: Role::Component(name) }
    }

    pub fn label(self, key: &str, world: Lister<'a>) -> Label<'a> {
        let component = match self.role {
            Role::Revision(name, template) => return label_of_revision(key, name, template.labels),
            Role::Gateway(Plugin::Kourier) => KOURIER_GATEWAY,
            Role::Gateway(_) => return Label::Unknown,
            Role::Component(name) => name,
        };
        match (world.get::<Deployment>(self.namespace, component).found().and_then(|it| it.pod.as_ref()), key) {
            (Some(pod), _) => pod.labels.get(key),
            (None, "app") => Label::Is(component),
            (None, "role" | "app.kubernetes.io/component") if component == ACTIVATOR => Label::Is(component),
            (None, "app.kubernetes.io/component") if component == AUTOSCALER => Label::Is(component),
            (None, "app.kubernetes.io/name") if [ACTIVATOR, AUTOSCALER].contains(&component) => {
                Label::Is("knative-serving")
            }
            // An override or a kustomization can add any.
            (None, _) => Label::Unknown,
        }
    }

    pub fn namespace_label(self, key: &str, world: Lister<'a>) -> Label<'a> {
        if key == "kubernetes.io/metadata.name" {
            return Label::Is(self.namespace);
        }
        world.get::<Namespace>("", self.namespace).found().map_or(Label::Unknown, |it| it.labels.get(key))
    }
}

fn label_of_revision<'a>(key: &str, name: &'a str, labels: Field<'a>) -> Label<'a> {
    match (labels.find(key), key) {
        (_, keys::SERVICE | keys::CONFIGURATION) => Label::Is(name),
        (Some(label), _) => Label::Is(label.text()),
        // The Revision's name.
        (None, "app" | "serving.knative.dev/revision") => Label::StartsWith(name),
        _ if key.contains("knative.dev/") || key.contains("istio.io/") && key != keys::INJECT_SIDECAR => Label::Unknown,
        _ => Label::Absent,
    }
}

impl fmt::Display for Peer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.role {
            Role::Revision(..) => f.write_str("its Pods"),
            Role::Component(name) => write!(f, "the {name}"),
            Role::Gateway(_) => write!(f, "the gateway in {}", Quoted(self.namespace)),
        }
    }
}

/// Those of a plugin, as far as they are known. Kourier's are where its Service is, or where the operator puts it.
pub fn gateways(plugin: Plugin, settings: &Settings, world: Lister) -> Vec<Gateway> {
    let has_operator = || world.all::<KnativeServing>().next().is_some();
    if plugin != Plugin::Kourier {
        let own = settings.gateways.iter().filter(|gateway| gateway.plugin == plugin);
        return if settings.has_seen(plugin.config_map()) || has_operator() {
            own.cloned().collect()
        } else {
            Vec::new()
        };
    }
    let seen = world.named(Kind::CoreService, "kourier-internal").next().map(|it| &*it.meta.namespace);
    let Some(namespace) = seen.or_else(|| has_operator().then(|| world.knative_namespace())) else { return Vec::new() };
    let gateway = |(is_local, name)| {
        let (service, (object, class, key)) = (Some(Name::new(namespace, name)), Default::default());
        Gateway { plugin, is_local, service, object, class, key }
    };
    [(false, "kourier"), (true, "kourier-internal")].map(gateway).into()
}

/// One for each namespace that has a gateway.
fn gateway_peers(gateways: &[Gateway]) -> Vec<Peer<'_>> {
    let mut peers = Vec::from_iter(gateways.iter().filter_map(|gateway| {
        Some(Peer { namespace: &gateway.service.as_ref()?.namespace, role: Role::Gateway(gateway.plugin) })
    }));
    peers.dedup_by_key(|peer| peer.namespace);
    peers
}

impl Template<'_> {
    /// Whether a request can go through the activator.
    pub fn uses_activator(self) -> bool {
        let stays_out = || self.burst_capacity() == Some(0.0) && self.get(keys::MIN_SCALE).count() > Some(0);
        self.autoscaler() == Autoscaler::Kpa && !stays_out()
    }

    fn burst_capacity(self) -> Option<f64> {
        self.get(keys::TARGET_BURST_CAPACITY).text().parse().ok()
    }
}

/// To the Pods of a Service or a Configuration.
pub fn hops_to<'a>(pods: Peer<'a>, gateways: &'a [Gateway], world: Lister<'a>) -> Vec<Hop<'a>> {
    let Role::Revision(_, template) = pods.role else { return Vec::new() };
    let requests = Some(match template.is_h2c() {
        _ if template.settings.get(SYSTEM_INTERNAL_TLS).is_on() => (8112, "https-port"),
        true => (8013, "queue-port"),
        false => (8012, "queue-port"),
    });
    let hop = |from, port, loss| Hop { from, to: pods, port, loss };
    let mut hops = Vec::new();
    if template.uses_activator() {
        hops.push(hop(Peer::component(ACTIVATOR, world), requests, "requests would fail"));
    }
    if !template.uses_activator() || template.burst_capacity() != Some(-1.0) {
        let loss = match template.uses_activator() {
            true => "requests would fail once there are enough Pods for the activator to leave their path",
            false => "requests would fail",
        };
        hops.extend(gateway_peers(gateways).into_iter().map(|gateway| hop(gateway, requests, loss)));
        if template.autoscaler() == Autoscaler::Kpa {
            let metrics = Some((9090, "http-autometric"));
            hops.push(hop(Peer::component(AUTOSCALER, world), metrics, "it would not scale with its load"));
        }
    }
    hops
}

/// Between Knative's own components and its gateways.
pub fn hops_of_platform<'a>(gateways: &'a [Gateway], world: Lister<'a>) -> Vec<Hop<'a>> {
    let [activator, autoscaler] = [ACTIVATOR, AUTOSCALER].map(|name| Peer::component(name, world));
    let loss = "the activator would fail its health check, and no Service would scale from zero";
    let mut hops = vec![Hop { from: activator, to: autoscaler, port: Some((8080, "websocket")), loss }];
    let requests = if world.settings().get(SYSTEM_INTERNAL_TLS).is_on() { (8112, "") } else { (8012, "http1") };
    for gateway in gateway_peers(gateways) {
        let Role::Gateway(plugin) = gateway.role else { continue };
        let (controller, loss) = (Peer::component(plugin.controller(), world), "no Route would become ready");
        hops.push(Hop { from: gateway, to: activator, port: Some(requests), loss: "requests would fail" });
        hops.push(Hop { from: controller, to: gateway, port: None, loss });
        if plugin == Plugin::Kourier {
            hops.push(Hop { from: gateway, to: controller, port: Some((18000, "http2-xds")), loss });
        }
    }
    hops
}
