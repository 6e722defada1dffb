//! What lies below a Deployment or a core Service. No watch holds these kinds: they are fetched when something has gone wrong.

use jiff::Timestamp;

use super::{Cached, Link, Summary};
use crate::document::Field;
use crate::knative::{Kind, Object};

#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaSet;

impl Summary for ReplicaSet {
    fn read(_: Field) -> Self {
        Self
    }

    fn links(replica_set: &Cached<Self>) -> Vec<Link> {
        replica_set.meta.link_to_controller()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pod;

impl Summary for Pod {
    fn read(_: Field) -> Self {
        Self
    }

    /// To its Deployment, after which its ReplicaSet is named.
    fn links(pod: &Cached<Self>) -> Vec<Link> {
        let owner = pod.meta.controlled_by(Kind::ReplicaSet).and_then(|name| name.rsplit_once('-'));
        owner.map(|(deployment, _hash)| (Kind::Deployment, deployment.into())).into_iter().collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// `None` for a kind that has no row.
    pub about: Option<Link>,
    /// Empty unless it is about one container of a Pod.
    pub container: Box<str>,
    pub is_warning: bool,
    pub reason: Box<str>,
    pub message: Box<str>,
    pub last_seen: Option<Timestamp>,
}

impl Summary for Event {
    fn read(event: Field) -> Self {
        let about = event.get("involvedObject");
        // Such as `spec.containers{app}`.
        let container = about.get("fieldPath").text().split(['{', '}']).nth(1);
        let times = [event.get("series").get("lastObservedTime"), event.get("lastTimestamp"), event.get("eventTime")];
        Self {
            about: about.kind().map(|kind| (kind, about.get("name").text().into())),
            container: container.unwrap_or_default().into(),
            is_warning: event.get("type").text() == "Warning",
            reason: event.get("reason").text().into(),
            message: event.get("message").text().into(),
            last_seen: times.into_iter().find_map(|time| time.text().parse().ok()),
        }
    }

    /// A namespace's Warnings are filed under one link, since the name of a Pod that is gone cannot be known.
    fn links(event: &Cached<Self>) -> Vec<Link> {
        event.is_warning.then(|| (Kind::Event, "".into())).into_iter().collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct EndpointSlice {
    service: Box<str>,
    pub ready: usize,
    /// The names of the Service's ports that its Pods have.
    pub ports: Box<[Box<str>]>,
}

impl EndpointSlice {
    pub const SERVICE: &str = "kubernetes.io/service-name";
}

impl Summary for EndpointSlice {
    fn read(slice: Field) -> Self {
        let is_ready = |it: &Field| it.get("conditions").get("ready").as_bool() != Some(false);
        Self {
            service: slice.labels().get(Self::SERVICE).text().into(),
            ready: slice.get("endpoints").items().filter(is_ready).count(),
            ports: slice.get("ports").items().map(|port| port.get("name").text().into()).collect(),
        }
    }

    fn links(slice: &Cached<Self>) -> Vec<Link> {
        vec![(Kind::CoreService, slice.service.clone())]
    }
}
