//! From a core Service to the Pods behind it.

use super::cause::{Standing, Step};
use super::scope::{Found, Scope};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::{Kind, Object};
use crate::world::labels::{Answer, LabelSelector, Labels};
use crate::world::{Deployment, EndpointSlice, Filter};

impl<'a> Scope<'a> {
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
        } else if (!workloads.is_empty() && slices.is_empty()) || !(sees_endpoints || self.has_deployments()) {
            None
        } else if workloads.is_empty() {
            let message = format!("the {id} selects {}, and no ready Pod there has those labels", Quoted(&labels));
            let step =
                Step::failing(id, "NoEndpoints", message, format_args!("Match the selector to the Pods: {look}"));
            Some(
                step.with_causes(|cause| {
                    cause.standing = if sees_endpoints { Standing::Known } else { Standing::Unknown }
                }),
            )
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
    pub fn selected_by(self, selector: Field) -> Vec<Found<'a>> {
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

    pub fn has_deployments(self) -> bool {
        !self.cluster.scan(Kind::Deployment, self.namespace, Filter::All).is_empty()
    }
}
