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
use crate::knative::ingress_class::{Plugin, is_on_openshift};
use crate::knative::{Kind, Object, keys};
use crate::world::labels::Label;
use crate::world::{Coverage, Deployment, KnativeServing, Lister, Namespace};

pub const ACTIVATOR: &str = "activator";
pub const AUTOSCALER: &str = "autoscaler";
/// Where its gateway asks its controller for the routes.
pub const KOURIER_CONFIGURATION: (i64, &str) = (18000, "http2-xds");
const KOURIER_GATEWAY: &str = "3scale-kourier-gateway";
const REQUESTS_FAIL: &str = "requests would fail";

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
    Component(&'a str),
    /// Behind the core Service with that name.
    Gateway(Plugin, &'a str),
    /// Whoever calls from outside the cluster.
    Outside,
}

#[derive(Clone, Copy)]
pub struct Hop<'a> {
    pub from: Peer<'a>,
    pub to: Peer<'a>,
    /// Its number and its name. `None` where that is up to whoever installed the Pod.
    pub port: Option<(i64, &'static str)>,
    /// What goes wrong if this connection is blocked. A message puts this text after the word "so".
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
            Role::Gateway(Plugin::Kourier, _) => KOURIER_GATEWAY,
            Role::Gateway(_, service) => service,
            Role::Outside => return Label::Absent,
            Role::Component(name) => name,
        };
        match (world.get::<Deployment>(self.namespace, component).found().and_then(|it| it.pod.as_ref()), key) {
            (Some(pod), _) => pod.labels.get(key),
            _ if matches!(self.role, Role::Gateway(plugin, _) if plugin != Plugin::Kourier) => Label::Unknown,
            (None, "app") => Label::Is(component),
            (None, "role" | "app.kubernetes.io/component") if component == ACTIVATOR => Label::Is(component),
            (None, "app.kubernetes.io/component") if component == AUTOSCALER => Label::Is(component),
            (None, "app.kubernetes.io/name") if [ACTIVATOR, AUTOSCALER].contains(&component) => {
                Label::Is("knative-serving")
            }
            // The Deployment was not seen, and an override or a kustomization can add any label to its Pods.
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
            Role::Outside => f.write_str("callers from outside"),
            Role::Gateway(..) => write!(f, "the gateway in {}", Quoted(self.namespace)),
        }
    }
}

/// The known gateways of a plugin.
pub fn gateways(plugin: Plugin, settings: &Settings, world: Lister) -> Vec<Gateway> {
    if plugin != Plugin::Kourier {
        let is_known = settings.has_seen(plugin.config_map()) || world.all::<KnativeServing>().next().is_some();
        return settings.gateways.iter().filter(|it| is_known && it.plugin == plugin).cloned().collect();
    }
    let Some(namespace) = kouriers_namespace(world) else { return Vec::new() };
    let gateway = |(is_local, name)| Gateway::of_service(plugin, is_local, Name::new(&namespace, name));
    [(false, "kourier"), (true, "kourier-internal")].map(gateway).into()
}

/// That of its Services, or else the one that its controller is told, or else Knative's if there is a KnativeServing.
fn kouriers_namespace(world: Lister) -> Option<String> {
    let by_service =
        ["kourier-internal", "kourier"].into_iter().find_map(|it| world.named(Kind::CoreService, it).next());
    let by_controller = || {
        let controller = world.find(Kind::Deployment, world.knative_namespace(), Plugin::Kourier.controller());
        let controller = controller.found()?.document();
        let containers = controller.root().spec().get("template").spec().get("containers").items();
        let mut variables = containers.flat_map(|it| it.get("env").items());
        let variable = variables.find(|it| it.get("name").text() == "KOURIER_GATEWAY_NAMESPACE")?;
        variable.get("value").as_str().map(String::from)
    };
    // OpenShift's operator has a namespace of its own for it.
    let may_be_elsewhere = || {
        world.coverage(Kind::Namespace) == Coverage::Some && world.all::<Namespace>().any(|it| it.is_openshifts)
            || world.all::<KnativeServing>().any(|it| is_on_openshift(it.document().root()))
    };
    let by_operator = || world.all::<KnativeServing>().next().filter(|_| !may_be_elsewhere());
    let namespace = by_service.map(|it| it.meta.namespace.to_string()).or_else(by_controller);
    namespace.or_else(|| by_operator().map(|_| world.knative_namespace().into()))
}

/// One for each namespace that has a gateway.
fn gateway_peers(gateways: &[Gateway]) -> Vec<Peer<'_>> {
    let mut peers = Vec::from_iter(gateways.iter().filter_map(|gateway| {
        let Name { namespace, name } = gateway.service.as_ref()?;
        Some(Peer { namespace, role: Role::Gateway(gateway.plugin, name) })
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
    let has_tls = template.settings.get(SYSTEM_INTERNAL_TLS).is_on();
    let requests = Some(if has_tls { (8112, "https-port") } else { (template.sidecars_port(), "queue-port") });
    let hop = |from, port, loss| Hop { from, to: pods, port, loss };
    let uses_activator = template.uses_activator();
    let mut hops =
        Vec::from_iter(uses_activator.then(|| hop(Peer::component(ACTIVATOR, world), requests, REQUESTS_FAIL)));
    if !uses_activator || template.burst_capacity() != Some(-1.0) {
        let loss = match uses_activator {
            true => "requests would fail once there are enough Pods for the activator to leave their path",
            false => REQUESTS_FAIL,
        };
        hops.extend(gateway_peers(gateways).into_iter().map(|gateway| hop(gateway, requests, loss)));
        if template.autoscaler() == Autoscaler::Kpa {
            let metrics = Some((9090, "http-autometric"));
            hops.push(hop(Peer::component(AUTOSCALER, world), metrics, "it would not scale with its load"));
        }
    }
    hops
}

pub fn hop_to_autoscaler(world: Lister<'_>) -> Hop<'_> {
    let [from, to] = [ACTIVATOR, AUTOSCALER].map(|name| Peer::component(name, world));
    let loss = "the activator would fail its health check, and no Service would scale from zero";
    Hop { from, to, port: Some((8080, "websocket")), loss }
}

/// Between the gateways and Knative's own components.
pub fn hops_of_gateways<'a>(gateways: &'a [Gateway], world: Lister<'a>) -> Vec<Hop<'a>> {
    let requests = if world.settings().get(SYSTEM_INTERNAL_TLS).is_on() { (8112, "") } else { (8012, "http1") };
    let mut hops = Vec::new();
    for gateway in gateway_peers(gateways) {
        let Role::Gateway(plugin, _) = gateway.role else { continue };
        let (mut controller, loss) = (Peer::component(plugin.controller(), world), "no Route would become ready");
        if world.find(Kind::Deployment, gateway.namespace, plugin.controller()).found().is_some() {
            controller.namespace = gateway.namespace;
        }
        if plugin == Plugin::Kourier {
            hops.push(Hop { from: gateway, to: controller, port: Some(KOURIER_CONFIGURATION), loss });
        }
        hops.push(Hop { from: controller, to: gateway, port: None, loss });
        hops.push(Hop {
            from: gateway,
            to: Peer::component(ACTIVATOR, world),
            port: Some(requests),
            loss: REQUESTS_FAIL,
        });
    }
    hops
}

pub fn hop_from_outside(gateway: &Gateway) -> Option<Hop<'_>> {
    let (from, to) = (Peer { namespace: "", role: Role::Outside }, gateway_peers(std::slice::from_ref(gateway)).pop()?);
    Some(Hop { from, to, port: None, loss: REQUESTS_FAIL })
}
