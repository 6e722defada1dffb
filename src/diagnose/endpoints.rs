//! From a core Service to the Pods behind it.

use super::cause::Step;
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::{Kind, Object};
use crate::world::labels::{Answer, LabelSelector, Labels};
use crate::world::{Deployment, EndpointSlice, Filter};

impl<'a> Scope<'a> {
    /// A core Service, and below it the reason why it has no endpoint. `None` if its endpoints are not in sight.
    pub fn backends(self, service: &Found) -> Option<Step> {
        let (id, name, selector) = (service.id(), &*service.meta.name, service.spec().get("selector"));
        let filter = Filter::Labels(format!("{}={name}", EndpointSlice::SERVICE));
        let slices =
            Vec::from_iter(self.cluster.selected::<EndpointSlice>(filter, Kind::CoreService, self.namespace, name));
        let ready: usize = slices.iter().map(|slice| slice.ready).sum();
        let mut ports =
            service.spec().get("ports").items().filter(|it| matches!(it.get("port").as_i64(), Some(80 | 443)));
        let is_served =
            |port: &Field| slices.iter().any(|it| it.ports.iter().any(|own| **own == *port.get("name").text()));
        if ready > 0 {
            return Some(match ports.next().filter(|port| !is_served(port)).map(|port| port.get("targetPort")) {
                Some(target) => {
                    let message = format!("the {id} sends requests to the port {target}, which its Pods do not have");
                    Step::failing(id, "PortMissing", message, "Correct its targetPort")
                }
                None => Step::new(id, format_args!("{ready} ready")),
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
        let look = format!("kubectl get pods -n {} --show-labels", self.namespace);
        if !below.is_empty() && below.iter().all(Step::has_failed) {
            Some(Step::new(id, "no endpoints").above(below))
        } else if (!workloads.is_empty() && slices.is_empty()) || !(sees_endpoints || self.has_any(Kind::Deployment)) {
            None
        } else if workloads.is_empty() {
            let labels = selector_text(selector);
            let message = format!("the {id} selects {}, and no ready Pod there has those labels", Quoted(&labels));
            let fix = format!("Match the selector to the Pods: {look}");
            Some(Step::failing(id, "NoEndpoints", message, fix).known_if(sees_endpoints))
        } else {
            let message = format!("no Pod of the {id} is ready");
            Some(Step::failing(id, "NoEndpoints", message, format_args!("See {look}")))
        }
    }

    /// The Deployments and DaemonSets whose Pods have those labels.
    pub fn selected_by(self, selector: Field) -> Vec<Found<'a>> {
        let selector = LabelSelector::of_map(selector);
        let is_selected = |workload: &Found| {
            let labels = Labels::read(workload.spec().get("template").labels());
            selector.matches(|key| labels.get(key)) == Answer::Yes
        };
        self.all(Kind::Deployment).chain(self.all(Kind::DaemonSet)).filter(is_selected).collect()
    }
}

/// A map of labels, as `kubectl --selector` takes it.
pub fn selector_text(labels: Field) -> String {
    Vec::from_iter(labels.members().map(|(key, value)| format!("{key}={}", value.text()))).join(",")
}
