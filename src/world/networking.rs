//! Summaries of what carries a domain's traffic.

use super::model::class_in;
use super::{Cached, Link, Meta, Summary};
use crate::document::Field;
use crate::knative::condition::Status;
use crate::knative::{Kind, Object, keys};

#[derive(Clone, Debug, PartialEq)]
pub struct Ingress {
    pub class: Box<str>,
    pub status: Status,
}

impl Summary for Ingress {
    fn read(object: Field) -> Self {
        Self { class: object.annotations().get(keys::INGRESS_CLASS[0]).text().into(), status: Status::read(object) }
    }

    /// We may have to rewrite a DomainMapping's.
    fn has_excerpt(meta: &Meta) -> bool {
        meta.controlled_by(Kind::DomainMapping).is_some()
    }

    fn links(ingress: &Cached<Self>) -> Vec<Link> {
        ingress.meta.link_to_controller()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Certificate {
    pub status: Status,
    /// `status.http01Challenges`.
    pub challenges: Vec<serde_json::Value>,
}

impl Summary for Certificate {
    fn read(object: Field) -> Self {
        Self {
            status: Status::read(object),
            challenges: object.status().get("http01Challenges").items().map(Field::to_value).collect(),
        }
    }

    /// We may have to rewrite a DomainMapping's.
    fn has_excerpt(meta: &Meta) -> bool {
        meta.controlled_by(Kind::DomainMapping).is_some()
    }
}

/// A ClusterDomainClaim.
#[derive(Clone, Debug, PartialEq)]
pub struct DomainClaim {
    pub holder: Box<str>,
    pub made_by_us: bool,
}

impl Summary for DomainClaim {
    fn read(object: Field) -> Self {
        Self {
            holder: object.spec().get("namespace").text().into(),
            made_by_us: object.labels().get(keys::MANAGED_BY).text() == keys::US,
        }
    }
}

/// A ConfigMap that has the name of one of Knative's, such as `config-network`, in any namespace.
#[derive(Clone, Debug, PartialEq)]
pub struct KnativeConfigMap {
    /// Of a `config-network`. `None` where Knative falls back on Istio's.
    pub ingress_class: Option<Box<str>>,
}

impl Summary for KnativeConfigMap {
    fn read(object: Field) -> Self {
        Self { ingress_class: class_in(object.get("data")).map(Box::from) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CoreService {
    pub ports: Box<[i64]>,
    pub is_external_name: bool,
    /// The Route for which Knative made it.
    pub route: Option<Box<str>>,
}

impl Summary for CoreService {
    fn read(object: Field) -> Self {
        Self {
            ports: object.spec().get("ports").items().filter_map(|port| port.get("port").as_i64()).collect(),
            is_external_name: object.spec().get("type").text() == "ExternalName",
            route: object.controlled_by(Kind::Route).or(object.labels().get(keys::ROUTE).as_str()).map(Box::from),
        }
    }
}
