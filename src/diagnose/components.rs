//! Knative's own Deployments, and the policies between them and a Revision's Pods.

use super::cause::{Id, Standing, Step};
use super::scope::{Found, Scope};
use super::workload;
use crate::document::syntax::Quoted;
use crate::knative::config::gateways::Gateway;
use crate::knative::config::table::network::INGRESS_CLASS;
use crate::knative::ingress_class::Plugin;
use crate::knative::{Kind, Object, keys};
use crate::world::model::mesh::{self, Refusal};
use crate::world::model::path::{self, ACTIVATOR, AUTOSCALER, Hop, Peer, Role};
use crate::world::model::{Autoscaler, Template, network};
use crate::world::{Cached, Deployment, Entry, Lookup};

pub const CONTROLLER: &str = "controller";
pub const WEBHOOK: &str = "webhook";
pub const COMPONENTS: [&str; 4] = [CONTROLLER, WEBHOOK, ACTIVATOR, AUTOSCALER];

impl<'a> Scope<'a> {
    /// Whether any of Knative's components is in sight. If none is, nothing is said of what is missing.
    pub fn sees_platform(self) -> bool {
        // Each is asked for, so that a cluster gives them all in one round.
        COMPONENTS.map(|name| self.knative().find(Kind::Deployment, name).is_some()).contains(&true)
    }

    /// One of Knative's Deployments. It has failed if none of its Pods is available.
    pub fn component(self, name: &str) -> Option<Step> {
        let scope = self.knative();
        match self.cluster.get::<Deployment>(scope.namespace, name) {
            Lookup::Found(deployment) => Some(scope.deployment(deployment)),
            Lookup::Absent if self.sees_platform() => Some(Step::failing(
                scope.id(Kind::Deployment, name),
                "NotInstalled",
                format_args!("there is no Deployment {} in {}", Quoted(name), Quoted(scope.namespace)),
                "Install it. With the operator, see the KnativeServing's spec.ingress and its status",
            )),
            _ => None,
        }
    }

    pub fn deployment(self, deployment: &'a Cached<Deployment>) -> Step {
        if deployment.wanted_pods == 0 {
            let message = format!("the Deployment {} is scaled to zero", Quoted(&deployment.meta.name));
            Step::failing(Id::of(&deployment.meta), "ScaledToZero", message, "Scale it up")
        } else if deployment.available_pods > 0 {
            workload::step_of(deployment)
        } else {
            self.within(&deployment.meta.namespace).trace_component(deployment).with_causes(|it| it.platform = true)
        }
    }

    /// It fails its health check while it cannot reach the autoscaler, so that is looked at first.
    pub fn activator(self) -> Option<Step> {
        let mut step = self.component(ACTIVATOR)?;
        if step.has_a_cause(|cause| cause.reason == "Unhealthy") {
            let autoscaler = self.component(AUTOSCALER).filter(Step::has_failed);
            if let Some(deeper) = autoscaler.or_else(|| self.closed(&[path::hop_to_autoscaler(self.cluster)], true)) {
                (step.causes, step.below) = (Vec::new(), vec![deeper]);
            }
        }
        Some(step)
    }

    /// It exits if TLS is on and cert-manager is not installed.
    pub fn controller(self) -> Option<Step> {
        let step = self.component(CONTROLLER)?;
        Some(match step.has_failed().then(|| self.missing_cert_manager()).flatten() {
            Some(missing) => Step::new(step.object, step.state).above([missing]),
            None => step,
        })
    }

    /// Those of that name, in whichever namespace.
    pub fn deployments_named(self, name: &str) -> Vec<Step> {
        let summary = |it: Entry| self.cluster.get::<Deployment>(&it.meta.namespace, name).found();
        self.cluster.named(Kind::Deployment, name).filter_map(summary).map(|it| self.deployment(it)).collect()
    }

    /// The controller of a plugin. OpenShift keeps it in another namespace than Knative's.
    pub fn plugin(self, plugin: Plugin) -> Option<Step> {
        let step = self.component(plugin.controller())?;
        if self.knative().find(Kind::Deployment, plugin.controller()).is_some() {
            return Some(step);
        }
        let installed = |it: &Plugin| self.deployments_named(it.controller()).pop();
        if installed(&plugin).is_some() || !self.cluster.sees_in(Kind::Deployment, "") {
            return installed(&plugin);
        }
        let other = Plugin::ALL.into_iter().find(|it| installed(it).is_some());
        let message = format!("the ingress class is {}, and there is no {} to serve it", plugin.class(), step.object);
        let fix = other.map_or("Install that plugin".into(), |it| {
            format!("Install that plugin, or use the class of the one that is installed, {}", it.class())
        });
        Some(Step::failing(step.object, "NotInstalled", message, fix))
    }

    /// The component that keeps an object from being reconciled, if it is down.
    pub fn absent_controller(self, found: &Found) -> Option<Step> {
        let waits_for_webhook = || {
            let mut said =
                found.failing().into_iter().map(|it| &it.message).chain(self.complaint(found).map(|it| &it.message));
            said.any(|message| message.contains("webhook.serving.knative.dev\": "))
        };
        let name = match found.meta.kind {
            Kind::KnativeServing | Kind::Ingress => return None,
            _ if found.is_ready() || !self.sees_platform() => return None,
            _ if waits_for_webhook() => WEBHOOK,
            _ if !found.is_stale() => return None,
            Kind::PodAutoscaler => match Template::of(found.root(), self.settings()).autoscaler() {
                Autoscaler::Kpa => AUTOSCALER,
                Autoscaler::Hpa => "autoscaler-hpa",
                Autoscaler::Other => return None,
            },
            _ => CONTROLLER,
        };
        if name == CONTROLLER { self.controller() } else { self.component(name) }.filter(Step::has_failed)
    }

    /// What stands between the gateway and a Revision's Pods.
    pub fn look_before_revision(self, revision: &Found, step: &mut Step) {
        if step.has_a_cause(|cause| cause.standing == Standing::Known) {
            return;
        }
        if !self.sees_platform() {
            return step.unseen = Some("Knative's components");
        }
        let template = Template::of(revision.root(), self.settings());
        let deployment = self.cluster.get::<Deployment>(self.namespace, &workload::deployment_name(revision));
        let has_pods = deployment.found().is_some_and(|it| it.available_pods > 0);
        // While the activator is down, Knative sends requests straight to the Pods that there are.
        let needs_waking = revision.is_ready() && !has_pods && template.uses_activator();
        let needs_autoscaler =
            template.autoscaler() == Autoscaler::Kpa && (needs_waking || (!revision.is_ready() && has_pods));
        let parts = [needs_waking.then(|| self.activator()), needs_autoscaler.then(|| self.component(AUTOSCALER))];
        step.below.extend(parts.into_iter().flatten().flatten().filter(Step::has_failed));
        if step.has_failed() || !(has_pods || revision.is_ready()) {
            return;
        }
        let owner = revision.root().labels().get(keys::CONFIGURATION).text();
        let pods = Peer { namespace: self.namespace, role: Role::Revision(owner, template) };
        let gateways = self.gateways_by_default();
        // Only the first hop to the Pods is checked. It starts at the activator if that is used, else at a gateway.
        let mut hops = path::hops_to(pods, &gateways, self.cluster);
        hops.truncate(1);
        step.below.extend(self.closed(&hops, false));
    }

    /// `None` for a third party's, and where config-network was not seen.
    pub fn default_plugin(self) -> Option<Plugin> {
        Plugin::of_class(self.settings().get(INGRESS_CLASS).known()?.text)
    }

    pub fn gateways_by_default(self) -> Vec<Gateway> {
        self.default_plugin().map(|it| path::gateways(it, self.settings(), self.cluster)).unwrap_or_default()
    }

    /// The first policy that closes one of those connections. Only a failure that goes with it shows that it is enforced.
    pub fn closed(self, hops: &[Hop], has_failed: bool) -> Option<Step> {
        hops.iter().find_map(|hop| {
            let (from, to, home) = (hop.from, hop.to, Quoted(hop.from.namespace));
            let port = hop.port.map(|(port, _)| format!(" on port {port}")).unwrap_or_default();
            let whence =
                if from.namespace.is_empty() { String::new() } else { format!(". It is in the namespace {home}") };
            let opening = format!("Add a policy that lets {from} through{whence}");
            let refusal = || mesh::refusal(*hop, self.cluster);
            let (policy, fix) = match network::blocker(*hop, self.cluster).ok_or_else(refusal) {
                Ok(policy) => (&policy.meta, opening),
                Err(Some(Refusal::Unauthorized(policy))) => (policy, opening),
                Err(Some(Refusal::Plain(policy))) => {
                    (policy, format!("Put the namespace {home} into the mesh, or use the mode PERMISSIVE"))
                }
                Err(None) => return None,
            };
            let is_shown = has_failed || policy.kind != Kind::NetworkPolicy;
            let (id, doubt) = (Id::of(policy), if is_shown { "" } else { ", if it is enforced" });
            let message = format!("the {} {} keeps {from} from {to}{port}{doubt}", id.kind, Quoted(&id.name));
            let is_shared = !matches!(to.role, Role::Revision(..)) || policy.namespace != to.namespace;
            let step = Step::failing(id, "ConnectionClosed", message, fix).known_if(is_shown);
            Some(step.with_causes(|cause| cause.platform = is_shared))
        })
    }
}
