//! From an Ingress to its plugin, what that made of it, and its gateways.

use super::cause::{Cause, Standing, Step, gist};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::config::gateways::{Gateway, Name};
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, Object, keys};
use crate::world::model::path::{self, Hop};
use crate::world::{CoreService, Filter};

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
        let rules = || ingress.root().spec().get("rules").items();
        let hosts = Vec::from_iter(rules().flat_map(|rule| rule.get("hosts").items()).map(Field::text));
        let mut gateways = Vec::new();
        for (is_local, visibility, balancer) in
            [(false, "ExternalIP", "publicLoadBalancer"), (true, "ClusterLocal", "privateLoadBalancer")]
        {
            let addresses = ingress.root().status().get(balancer).get("ingress");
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
        if ingress.is_ready() && !step.has_failed() {
            let mut hops = path::hops_of_gateways(&gateways, self.cluster);
            hops.retain(Hop::ends_at_activator);
            step.below.extend(self.closed(&hops, false));
        } else if !step.has_failed() {
            let closed = || self.closed(&path::hops_of_gateways(&gateways, self.cluster), true);
            step.below
                .extend(self.refused_child(ingress, plugin).or_else(closed).or_else(|| self.unprobed_target(ingress)));
        }
    }

    /// An Ingress's status names the Service that it was given, which settles which of several gateways that is.
    fn gateway_at(self, addresses: Field, plugin: Plugin, is_local: bool) -> Option<Gateway> {
        let service = addresses.items().find_map(|it| Name::of_host(it.get("domainInternal").text()));
        let mut configured = path::gateways(plugin, self.cluster.settings(), self.cluster).into_iter();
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
