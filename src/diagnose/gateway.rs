//! A gateway: its load balancer, its Service and ports, its Gateway object, and what configures its Pods.

use jiff::SignedDuration;

use super::cause::{Standing, Step, gist};
use super::scope::{Found, Scope};
use crate::document::syntax::Quoted;
use crate::knative::Kind;
use crate::knative::config::ConfigMap;
use crate::knative::config::gateways::{Gateway, Name};
use crate::knative::ingress_class::Plugin;
use crate::world::Coverage;
use crate::world::model::path;

/// A cloud makes a load balancer in less.
const USUAL_PROVISIONING: SignedDuration = SignedDuration::from_mins(10);

impl Scope<'_> {
    /// For requests to those hosts or domains. `None` if it is not in sight.
    pub fn gateway(self, gateway: &Gateway, hosts: &[&str]) -> Option<Step> {
        let Some(Name { namespace, name }) = &gateway.service else { return self.gateway_object(gateway, None) };
        let (scope, side) = (self.within(namespace), if gateway.is_local { "cluster-local" } else { "public" });
        let id = scope.id(Kind::CoreService, name);
        let Some(service) = scope.find(Kind::CoreService, name) else {
            let message = format!("the gateway for {side} hosts is the {id}, which does not exist");
            let fix = match gateway.plugin {
                Plugin::Kourier => "Apply Kourier's manifest again".into(),
                plugin => format!("Install the gateway, or name yours in {}", plugin.config_map()),
            };
            return scope.lacks(Kind::CoreService, name).then(|| Step::failing(id, "GatewayMissing", message, fix));
        };
        let unseen = || Step { unseen: Some("its gateway's endpoints"), ..Step::new(id.clone(), "") };
        let mut step = scope.backends(&service).unwrap_or_else(unseen);
        if step.has_failed() {
            // Envoy is not ready until it has its configuration.
            let is_unconfigured = step.has_a_cause(|it| it.reason == "Unhealthy" || it.standing != Standing::Known);
            let source = is_unconfigured.then(|| self.source_of_configuration(gateway)).flatten();
            return Some(source.map_or(step, |source| Step::new(id, "no endpoints").above([source])));
        }
        match self.gateway_object(gateway, Some(&service)) {
            Some(object) => step.below.extend(Some(object).filter(Step::has_failed)),
            None if gateway.object.is_some() => step.unseen = Some("its Gateway"),
            None => {}
        }
        if !step.has_failed() {
            let outside =
                || scope.way_in(gateway, &service, hosts).map(|it| it.with_causes(|cause| cause.is_outside = true));
            match port_fault(&service, gateway).or_else(outside) {
                Some(fault) if fault.object == id => step = fault,
                fault => step.below.extend(fault),
            }
        }
        Some(step)
    }

    /// The Deployment that configures the gateways of Istio or Contour. Of several, one that has failed.
    pub fn control_plane(self, plugin: Plugin) -> Option<Step> {
        let name = match plugin {
            Plugin::Istio => "istiod",
            Plugin::Contour => "contour",
            _ => return None,
        };
        self.deployments_named(name).into_iter().min_by_key(|step| !step.has_failed())
    }

    fn source_of_configuration(self, gateway: &Gateway) -> Option<Step> {
        let plugin = gateway.plugin;
        let source = if plugin == Plugin::Kourier { self.plugin(plugin) } else { self.control_plane(plugin) };
        let mut hops = path::hops_of_gateways(std::slice::from_ref(gateway), self.cluster);
        hops.retain(|hop| hop.port == Some(path::KOURIER_CONFIGURATION));
        source.filter(Step::has_failed).or_else(|| self.closed(&hops, true))
    }

    /// Istio's or Gateway API's Gateway.
    fn gateway_object(self, gateway: &Gateway, service: Option<&Found>) -> Option<Step> {
        let Name { namespace, name } = gateway.object.as_ref()?;
        let kind = if gateway.plugin == Plugin::Istio { Kind::IstioGateway } else { Kind::Gateway };
        let scope = if namespace.is_empty() { self.knative() } else { self.within(namespace) };
        let (id, config_map) = (scope.id(kind, name), gateway.plugin.config_map());
        let Some(object) = scope.find(kind, name) else {
            // A dump with the routes of that API would have its Gateways too.
            let routes = if kind == Kind::Gateway { Kind::HttpRoute } else { Kind::VirtualService };
            let has_none = !self.cluster.sees(kind) && self.cluster.coverage(routes) == Coverage::Some;
            let message = format!("the plugin uses the {id}, which does not exist");
            let fix = format!("Create it, or name yours in {config_map}");
            return (has_none || scope.lacks(kind, name)).then(|| Step::failing(id, "GatewayMissing", message, fix));
        };
        let mut refusals = ["Accepted", "Programmed"].into_iter().filter_map(|it| object.condition(it));
        if let Some(refusal) = refusals.find(|it| kind == Kind::Gateway && !it.is_true()) {
            let message = format!("the {id} is not {}: {}", refusal.kind.to_lowercase(), gist(&refusal.message));
            let fix = "See that the controller of its GatewayClass runs, and fix what it names";
            return Some(Step::failing(id, &refusal.reason, message, fix));
        }
        let service = service.filter(|_| kind == Kind::IstioGateway);
        service.and_then(|it| self.within(&it.meta.namespace).mismatch(&object, it)).or(Some(Step::new(id, "")))
    }

    /// Between one of Istio's Gateways and the Service in front of its Pods.
    fn mismatch(self, gateway: &Found, service: &Found) -> Option<Step> {
        let (id, spec, selector) = (gateway.id(), gateway.spec(), gateway.spec().get("selector"));
        if !selector.is_empty() && self.has_any(Kind::Deployment) && self.selected_by(selector).is_empty() {
            let message =
                format!("the {id} selects no Pod in {}, so no gateway has its routes", Quoted(self.namespace));
            let fix = "Match its selector to the labels of the gateway's Pods";
            return Some(Step::failing(id, "SelectsNothing", message, fix));
        }
        // A server's port is a port of the Service, or else one of the Pod.
        let servers =
            Vec::from_iter(spec.get("servers").items().filter_map(|it| it.get("port").get("number").as_i64()));
        let mut ports = service.spec().get("ports").items().flat_map(|it| [it.get("port"), it.get("targetPort")]);
        let is_reached = ports.any(|port| port.as_i64().map_or(port.exists(), |number| servers.contains(&number)));
        let server = servers.first().filter(|_| !is_reached)?;
        let message = format!("the {id} listens on {server}, and no port of the {} leads there", service.id());
        Some(Step::failing(id, "PortMissing", message, "Match the Service's targetPort to the Gateway's port"))
    }

    /// What a request from outside the cluster meets before the gateway.
    fn way_in(self, gateway: &Gateway, service: &Found, hosts: &[&str]) -> Option<Step> {
        // Such a host leads to a port that is forwarded from the caller's own machine.
        let is_forwarded = |host: &&str| {
            ["127.0.0.1.", "127-0-0-1."].iter().any(|address| host.contains(address))
                || ["localhost", "localtest.me"].iter().any(|domain| host.ends_with(domain))
        };
        if gateway.is_local || hosts.iter().any(is_forwarded) {
            return None;
        }
        let is_exposed = matches!(service.spec().get("type").text(), "LoadBalancer" | "NodePort");
        let closed = || self.closed(&Vec::from_iter(path::hop_from_outside(gateway).filter(|_| is_exposed)), false);
        self.pending_balancer(service).or_else(closed).or_else(|| self.stale_domain(service, hosts))
    }

    fn pending_balancer(self, service: &Found) -> Option<Step> {
        let (id, spec, addresses) = (service.id(), service.spec(), service.status().get("loadBalancer").get("ingress"));
        if spec.get("type").text() != "LoadBalancer" || !addresses.is_empty() || !spec.get("externalIPs").is_empty() {
            return None;
        }
        let why = self.complaint(service).map(|event| format!(": {}", gist(&event.message))).unwrap_or_default();
        let fix = match &*why {
            "" => "Install a load balancer, such as MetalLB. If you use a node port, give the Service that type",
            _ => "Fix what it names",
        };
        let message = format!("the {id} has no external address, as its LoadBalancer is still pending{why}");
        let is_new = service.meta.created.is_none_or(|made| self.now.duration_since(made) < USUAL_PROVISIONING);
        Some(Step::failing(id, "LoadBalancerPending", message, fix).with_causes(|cause| cause.is_passing = is_new))
    }

    /// A name under sslip.io or nip.io holds the address that it resolves to.
    pub fn stale_domain(self, service: &Found, hosts: &[&str]) -> Option<Step> {
        let balancers = service.status().get("loadBalancer").get("ingress").items();
        let addresses = Vec::from_iter(balancers.filter_map(|it| it.get("ip").as_str()).chain(["127.0.0.1"]));
        let is_stale = |host: &&&str| {
            let own =
                host.strip_suffix(".sslip.io").or(host.strip_suffix(".nip.io")).unwrap_or_default().replace('-', ".");
            own.ends_with(|last: char| last.is_ascii_digit()) && !addresses.iter().any(|it| own.ends_with(it))
        };
        let (host, address) = (Quoted(hosts.iter().find(is_stale).filter(|_| addresses.len() > 1)?), addresses[0]);
        let message = format!("{host} does not lead to the gateway's address, {address}, unless that is forwarded");
        let id = self.knative().id(Kind::ConfigMap, ConfigMap::Domain.name());
        let fix = "Put that address into the domain in config-domain";
        Some(Step::failing(id, "DomainElsewhere", message, fix).known_if(false))
    }
}

fn port_fault(service: &Found, gateway: &Gateway) -> Option<Step> {
    let (id, ports) = (service.id(), service.spec().get("ports").items());
    let Some(http) = ports.clone().find(|it| it.get("port").as_i64() == Some(80)) else {
        let message = format!("the {id} has no port 80, which callers in the cluster use");
        return gateway.is_local.then(|| Step::failing(id, "PortMissing", message, "Add that port"));
    };
    // Kourier's listener for cluster-local hosts serves the public ones too.
    let (target, listener) = (http.get("targetPort").as_i64()?, if gateway.is_local { 8081 } else { 8080 });
    (gateway.plugin == Plugin::Kourier && ![listener, 8081].contains(&target)).then(|| {
        let message = format!("the {id} sends port 80 to {target}, and Kourier listens for its hosts on {listener}");
        Step::failing(id, "PortMissing", message, format_args!("Set its targetPort to {listener}"))
    })
}
