//! From an Ingress to its plugin, what that made of it, and its gateways.

use super::cause::{Cause, Id, Step, gist};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::config::gateways::{Gateway, Name};
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, Object, keys};
use crate::world::CoreService;
use crate::world::model::path::{self, Hop};

impl Scope<'_> {
    pub fn look_below_ingress(self, ingress: &Found, step: &mut Step) {
        let class = ingress.root().annotations().first_of(keys::INGRESS_CLASS).map_or("", Field::text);
        let Some(plugin) = Plugin::of_class(class).filter(|_| self.sees_platform()) else {
            return step.unseen = Some("its gateway");
        };
        // A gateway goes on serving what it has been told, whatever becomes of the plugin.
        if !ingress.is_ready() {
            step.below.extend(self.plugin(plugin).into_iter().chain(self.control_plane(plugin)).find(Step::has_failed));
        }
        if ingress.is_stale() || step.has_failed() {
            return;
        }
        let rules = || ingress.spec().get("rules").items();
        let hosts = Vec::from_iter(rules().flat_map(|rule| rule.get("hosts").items()).map(Field::text));
        let mut gateways = Vec::new();
        for (is_local, visibility, balancer) in
            [(false, "ExternalIP", "publicLoadBalancer"), (true, "ClusterLocal", "privateLoadBalancer")]
        {
            let addresses = ingress.status().get(balancer).get("ingress");
            if rules().all(|rule| rule.get("visibility").text() != visibility)
                || addresses.items().any(|it| it.get("meshOnly").is_true())
            {
                continue;
            }
            let gateway = self.gateway_at(addresses, plugin, is_local);
            match gateway.as_ref().and_then(|gateway| self.gateway(gateway, &hosts)) {
                Some(below) => step.below.push(below),
                None => step.unseen = Some("its gateway"),
            }
            gateways.extend(gateway);
        }
        if step.has_failed() {
            return;
        }
        let hops = || path::hops_of_gateways(&gateways, self.cluster);
        step.below.extend(if ingress.is_ready() {
            self.closed(&Vec::from_iter(hops().into_iter().filter(Hop::ends_at_activator)), false)
        } else {
            let closed = || self.closed(&hops(), true);
            self.refused_child(ingress, plugin).or_else(closed).or_else(|| self.unprobed_target(ingress))
        });
    }

    /// An Ingress's status names the Service that it was given, which settles which of several gateways that is.
    fn gateway_at(self, addresses: Field, plugin: Plugin, is_local: bool) -> Option<Gateway> {
        let service = addresses.items().find_map(|it| Name::of_host(it.get("domainInternal").text()));
        let mut configured = path::gateways(plugin, self.settings(), self.cluster).into_iter();
        let own = configured.find(|it| it.is_local == is_local && (service.is_none() || it.service == service));
        own.or_else(|| Some(Gateway::of_service(plugin, is_local, service?)))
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
        self.all(kind).filter(is_its).find_map(|child| refusal_of(&child, plugin)).or_else(|| {
            let probe = self.child(ingress, Kind::Ingress, &probe).filter(|probe| !probe.is_ready())?;
            let event = self.complaint(&probe)?;
            let cause = Cause::unknown(probe.id(), &event.reason, &event.message);
            Some(Step { causes: vec![cause], ..Step::new(probe.id(), probe.state()) })
        })
    }

    /// The plugin probes through the gateway, and only Knative's own Pods are sure to answer.
    fn unprobed_target(self, ingress: &Found) -> Option<Step> {
        let mapping = self.find(Kind::DomainMapping, ingress.meta.controlled_by(Kind::DomainMapping)?)?;
        let reference = mapping.spec().get("ref");
        let target = self.cluster.get::<CoreService>(self.namespace, reference.get("name").text()).found()?;
        let message = format!(
            "its target {} is a core Service, whose Pods have no sidecar of Knative's to answer the gateway's probe",
            Quoted(&target.meta.name)
        );
        let fix = "Have it answer /healthz with 200, or map the domain to a Knative Service";
        let step = Step::failing(Id::of(&target.meta), "ProbeUnanswered", message, fix);
        let is_plain = reference.kind() == Some(Kind::CoreService) && target.route.is_none();
        is_plain.then(|| step.known_if(false).with_causes(|cause| cause.platform = false))
    }
}

/// Reads the status of an HTTPProxy or an HTTPRoute.
fn refusal_of(child: &Found, plugin: Plugin) -> Option<Step> {
    let (id, status) = (child.id(), child.status());
    let (state, parents) = (status.get("currentStatus").text(), status.get("parents"));
    let errors = status.get("conditions").items().flat_map(|it| it.get("errors").items());
    let conditions = parents.items().flat_map(|parent| parent.get("conditions").items());
    let said = match errors.chain(conditions.filter(|it| it.get("status").text() == "False")).next() {
        Some(fault) => fault.get("message").text(),
        None if state == "valid" => "",
        None => status.get("description").text(),
    };
    let (message, fix) = if !said.is_empty() && state != "NotReconciled" {
        (format!("the gateway refuses the {id}: {}", gist(said)), "Fix what it names".into())
    } else if state != "valid" && parents.is_empty() {
        let fix = format!("If that lasts, see that one runs for the class in {}", plugin.config_map());
        (format!("no gateway's controller has picked up the {id}"), fix)
    } else {
        return None;
    };
    Some(Step::failing(id, "RouteRefused", message, fix).with_causes(|cause| cause.platform = false))
}
