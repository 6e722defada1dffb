//! From an Ingress to its plugin, and through the gateway's Service to the gateway's Pods.

use super::cause::{Cause, Id, Standing, Step, gist};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::config::gateways::{Gateway, Name};
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, Object, keys};
use crate::world::labels::{Answer, LabelSelector, Labels};
use crate::world::model::path;
use crate::world::{CoreService, Deployment, EndpointSlice, Filter};

impl<'a> Scope<'a> {
    pub fn look_below_ingress(self, ingress: &Found, step: &mut Step) {
        let class = ingress.root().annotations().first_of(keys::INGRESS_CLASS).map_or("", Field::text);
        let Some(plugin) = Plugin::of_class(class).filter(|_| self.sees_platform()) else {
            return step.unseen = Some("its gateway");
        };
        // A gateway goes on serving what it has been told, whatever becomes of the plugin.
        if !ingress.is_ready() {
            step.below.extend(self.plugin(plugin).filter(Step::has_failed));
        }
        if ingress.is_stale() || step.has_failed() {
            return;
        }
        let gateways = self.gateways_of(ingress, plugin);
        let steps = Vec::from_iter(gateways.iter().map(|gateway| self.gateway(gateway)));
        step.unseen = (steps.is_empty() || steps.iter().any(Option::is_none)).then_some("its gateway");
        step.below.extend(steps.into_iter().flatten());
        if !ingress.is_ready() && !step.has_failed() {
            let closed = || self.closed(&path::hops_of_platform(&gateways, self.cluster)[1..], true);
            step.below
                .extend(self.refused_child(ingress, plugin).or_else(closed).or_else(|| self.unprobed_target(ingress)));
        }
    }

    /// Its status names the Service that it was given, which settles which of several gateways that is.
    fn gateways_of(self, ingress: &Found, plugin: Plugin) -> Vec<Gateway> {
        let configured = path::gateways(plugin, self.cluster.settings(), self.cluster);
        let sides = [(false, "ExternalIP", "publicLoadBalancer"), (true, "ClusterLocal", "privateLoadBalancer")];
        let has_rule = |side| ingress.root().spec().get("rules").items().any(|it| it.get("visibility").text() == side);
        let gateways =
            sides.into_iter().filter(|(_, side, _)| has_rule(*side)).filter_map(|(is_local, _, balancer)| {
                let mut addresses = ingress.root().status().get(balancer).get("ingress").items();
                let service = addresses.find_map(|it| Name::of_host(it.get("domainInternal").text()));
                let mut own = configured
                    .iter()
                    .filter(|it| it.is_local == is_local && (service.is_none() || it.service == service));
                let unlisted = Gateway {
                    plugin,
                    is_local,
                    service: service.clone(),
                    object: None,
                    class: String::new(),
                    key: String::new(),
                };
                own.next().cloned().or(service.is_some().then_some(unlisted))
            });
        gateways.collect()
    }

    /// `None` if it is not in sight.
    pub fn gateway(self, gateway: &Gateway) -> Option<Step> {
        let object = gateway.object.as_ref().and_then(|object| self.gateway_object(gateway, object));
        let Some(Name { namespace, name }) = &gateway.service else { return object };
        let (scope, side) = (self.within(namespace), if gateway.is_local { "cluster-local" } else { "public" });
        let id = Id::new(Kind::CoreService, namespace, name);
        let Some(service) = scope.find(Kind::CoreService, name) else {
            let message = format!("the gateway for {side} hosts is the {id}, which does not exist");
            let fix = format!("Install the gateway, or name yours in {}", gateway.plugin.config_map());
            return scope.lacks(Kind::CoreService, name).then(|| Step::failing(id, "GatewayMissing", message, fix));
        };
        let mut step = scope.backends(&service).unwrap_or_else(|| Step::new(id.clone(), "", Vec::new()));
        if !step.has_failed() {
            step = port_fault(&service, gateway).or_else(|| balancer_fault(&service, gateway)).unwrap_or(step);
        }
        let is_sound = !step.has_failed();
        step.below.extend(object.filter(|object| is_sound && object.has_failed()));
        Some(step)
    }

    /// A core Service, and below it the reason why it has no endpoint. `None` if its endpoints are not in sight.
    pub fn backends(self, service: &Found) -> Option<Step> {
        let (id, name, selector) = (service.id(), &*service.meta.name, service.root().spec().get("selector"));
        let filter = Filter::Labels(format!("{}={name}", EndpointSlice::SERVICE));
        let slices =
            Vec::from_iter(self.cluster.selected::<EndpointSlice>(filter, Kind::CoreService, self.namespace, name));
        let ready: usize = slices.iter().map(|slice| slice.ready).sum();
        let mut ports =
            service.root().spec().get("ports").items().filter(|it| matches!(it.get("port").as_i64(), Some(80 | 443)));
        let is_served =
            |port: &Field| slices.iter().any(|it| it.ports.iter().any(|own| **own == *port.get("name").text()));
        if ready > 0 {
            return Some(match ports.next().filter(|port| !is_served(port)).map(|port| port.get("targetPort")) {
                Some(target) => {
                    let message = format!("the {id} sends requests to the port {target}, which its Pods do not have");
                    Step::failing(id, "PortMissing", message, "Correct its targetPort")
                }
                None => Step::new(id, format_args!("{ready} ready"), Vec::new()),
            });
        }
        if selector.is_empty() {
            return None;
        }
        let (sees_endpoints, workloads) =
            (self.cluster.sees_in(Kind::EndpointSlice, self.namespace), self.selected_by(selector));
        let deployments =
            workloads.iter().filter_map(|it| self.cluster.get::<Deployment>(self.namespace, &it.meta.name).found());
        let below = Vec::from_iter(deployments.map(|deployment| self.deployment(deployment)));
        let labels = Vec::from_iter(selector.members().map(|(key, value)| format!("{key}={}", value.text()))).join(",");
        let look = format!("kubectl get pods -n {} --show-labels", self.namespace);
        if !below.is_empty() && below.iter().all(Step::has_failed) {
            Some(Step::new(id, "no endpoints", below))
        } else if !sees_endpoints || (slices.is_empty() && !workloads.is_empty()) {
            None
        } else if workloads.is_empty() {
            let message = format!("the {id} selects {}, and no ready Pod there has those labels", Quoted(&labels));
            Some(Step::failing(id, "NoEndpoints", message, format_args!("Match the selector to the Pods: {look}")))
        } else {
            Some(Step::failing(
                id.clone(),
                "NoEndpoints",
                format_args!("no Pod of the {id} is ready"),
                format_args!("See {look}"),
            ))
        }
    }

    /// The Deployments and DaemonSets whose Pods have those labels.
    fn selected_by(self, selector: Field) -> Vec<Found<'a>> {
        let selector = LabelSelector::of_map(selector);
        let all = [Kind::Deployment, Kind::DaemonSet]
            .into_iter()
            .flat_map(|it| self.cluster.scan(it, self.namespace, Filter::All));
        let is_selected = |workload: &Found| {
            let labels = Labels::read(workload.root().spec().get("template").labels());
            selector.matches(|key| labels.get(key)) == Answer::Yes
        };
        all.map(Found::new).filter(is_selected).collect()
    }

    /// Istio's or Gateway API's Gateway.
    fn gateway_object(self, gateway: &Gateway, Name { namespace, name }: &Name) -> Option<Step> {
        let kind = if gateway.plugin == Plugin::Istio { Kind::IstioGateway } else { Kind::Gateway };
        let scope = if namespace.is_empty() { self.knative() } else { self.within(namespace) };
        let (id, config_map) = (Id::new(kind, scope.namespace, name), gateway.plugin.config_map());
        let Some(object) = scope.find(kind, name) else {
            let message = format!("the plugin uses the {id}, which does not exist");
            return scope.lacks(kind, name).then(|| {
                Step::failing(id, "GatewayMissing", message, format_args!("Create it, or name yours in {config_map}"))
            });
        };
        let mut refusals = ["Accepted", "Programmed"].into_iter().filter_map(|it| object.condition(it));
        if let Some(refusal) = refusals.find(|it| kind == Kind::Gateway && !it.is_true()) {
            let message = format!("the {id} is not {}: {}", refusal.kind.to_lowercase(), gist(&refusal.message));
            return Some(Step::failing(
                id,
                &refusal.reason,
                message,
                "See that the controller of its GatewayClass runs, and fix what it names",
            ));
        }
        let selector = object.root().spec().get("selector");
        let pods = gateway.service.as_ref().map(|service| self.within(&service.namespace));
        if let Some(pods) =
            pods.filter(|it| !selector.is_empty() && self.cluster.sees_in(Kind::Deployment, it.namespace))
            && pods.selected_by(selector).is_empty()
            && !self.cluster.scan(Kind::Deployment, pods.namespace, Filter::All).is_empty()
        {
            let message =
                format!("the {id} selects no Pod in {}, so no gateway has its routes", Quoted(pods.namespace));
            return Some(Step::failing(
                id,
                "SelectsNothing",
                message,
                "Match its selector to the labels of the gateway's Pods",
            ));
        }
        Some(Step::new(id, "", Vec::new()))
    }

    /// What the plugin made of the Ingress, if the gateway's own controller has refused that.
    fn refused_child(self, ingress: &Found, plugin: Plugin) -> Option<Step> {
        let kind = match plugin {
            Plugin::Contour => Kind::HttpProxy,
            Plugin::GatewayApi => Kind::HttpRoute,
            _ => return None,
        };
        // Contour's plugin first tries the endpoints, with an Ingress of its own.
        let probe = format!("{}--ep", ingress.meta.name);
        let is_its = |it: &Found| {
            it.meta.controlled_by(Kind::Ingress).is_some_and(|owner| owner == ingress.meta.name || owner == probe)
        };
        let mut children =
            self.cluster.scan(kind, self.namespace, Filter::All).into_iter().map(Found::new).filter(is_its);
        let refused = children.find_map(|child| {
            let (id, status) = (child.id(), child.root().status());
            let mut conditions = status.get("parents").items().flat_map(|parent| parent.get("conditions").items());
            let errors = status.get("conditions").items().flat_map(|it| it.get("errors").items()).next();
            let said =
                errors.or_else(|| conditions.find(|it| it.get("status").text() == "False")).map(|it| it.get("message"));
            let said = said
                .or_else(|| Some(status.get("description")).filter(|_| status.get("currentStatus").text() != "valid"));
            let (message, fix) = match said.map(Field::text).filter(|said| !said.is_empty()) {
                Some(said) if status.get("currentStatus").text() != "NotReconciled" => {
                    (format!("the gateway refuses the {id}: {}", gist(said)), "Fix what it names".into())
                }
                _ if status.get("currentStatus").text() == "valid" || !status.get("parents").is_empty() => return None,
                _ => (
                    format!("no gateway's controller has picked up the {id}"),
                    format!("If that lasts, see that one runs for the class in {}", plugin.config_map()),
                ),
            };
            Some(Step::failing(id, "RouteRefused", message, fix).with_causes(|cause| cause.platform = false))
        });
        refused.or_else(|| {
            let probe = self.child(ingress, Kind::Ingress, &probe).filter(|probe| !probe.is_ready())?;
            let event = self.complaint(&probe)?;
            let cause = Cause::unknown(probe.id(), &event.reason, &event.message);
            Some(Step { causes: vec![cause], ..Step::new(probe.id(), probe.state(), Vec::new()) })
        })
    }

    /// The plugin probes through the gateway, and only Knative's own Pods are sure to answer.
    fn unprobed_target(self, ingress: &Found) -> Option<Step> {
        let mapping = self.find(Kind::DomainMapping, ingress.meta.controlled_by(Kind::DomainMapping)?)?;
        let reference = mapping.root().spec().get("ref");
        let target = self.cluster.get::<CoreService>(self.namespace, reference.get("name").text()).found()?;
        let message = format!(
            "its target {} is a core Service, whose Pods have no sidecar of Knative's to answer the gateway's probe",
            Quoted(&target.meta.name)
        );
        let fix = "Have it answer /healthz with 200, or map the domain to a Knative Service";
        let step = Step::failing(Found::new(target.entry()).id(), "ProbeUnanswered", message, fix);
        let is_plain = reference.kind() == Some(Kind::CoreService) && target.route.is_none();
        is_plain.then(|| step.with_causes(|cause| (cause.platform, cause.standing) = (false, Standing::Unknown)))
    }
}

fn port_fault(service: &Found, gateway: &Gateway) -> Option<Step> {
    let (id, mut ports) = (service.id(), service.root().spec().get("ports").items());
    let has_tls = ports.clone().any(|it| it.get("port").as_i64() == Some(443));
    let Some(http) = ports.find(|it| it.get("port").as_i64() == Some(80)) else {
        let message = format!("the {id} has no port 80, which callers in the cluster use");
        return (gateway.is_local && !has_tls).then(|| Step::failing(id, "PortMissing", message, "Add that port"));
    };
    let (target, listener) = (http.get("targetPort").as_i64()?, if gateway.is_local { 8081 } else { 8080 });
    (gateway.plugin == Plugin::Kourier && ![8080, 8081].contains(&target)).then(|| {
        let message = format!("the {id} sends port 80 to {target}, and Kourier listens on {listener}");
        Step::failing(id, "PortMissing", message, format_args!("Set its targetPort to {listener}"))
    })
}

fn balancer_fault(service: &Found, gateway: &Gateway) -> Option<Step> {
    let (id, spec) = (service.id(), service.root().spec());
    let has_address =
        !service.root().status().get("loadBalancer").get("ingress").is_empty() || !spec.get("externalIPs").is_empty();
    (!gateway.is_local && spec.get("type").text() == "LoadBalancer" && !has_address).then(|| {
        let message = format!("the {id} has no external address, as its LoadBalancer is still pending");
        let fix = "Install a load balancer, such as MetalLB. If you reach the gateway by a node port, give its Service that type";
        Step::failing(id, "LoadBalancerPending", message, fix).with_causes(|cause| cause.is_passing = true)
    })
}
