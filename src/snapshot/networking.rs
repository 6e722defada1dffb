//! Summaries of what carries a domain's traffic.

use super::{Cached, Excerpt, Link, Summary};
use crate::api::condition::Status;
use crate::api::{Kind, Object, keys};
use crate::json::Field;

#[derive(Clone, Debug, PartialEq)]
pub struct Ingress {
    pub class: Box<str>,
    pub status: Status,
    /// Only of a DomainMapping's, which we may have to rewrite.
    pub excerpt: Option<Excerpt>,
}

impl Summary for Ingress {
    fn read(object: Field) -> Self {
        Self {
            class: object.annotations().get(keys::INGRESS_CLASS[0]).text().into(),
            status: Status::read(object),
            excerpt: object.controlled_by(Kind::DomainMapping).map(|_| Excerpt::of(object)),
        }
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
    /// Only of a DomainMapping's, which we may have to rewrite.
    pub excerpt: Option<Excerpt>,
}

impl Summary for Certificate {
    fn read(object: Field) -> Self {
        Self {
            status: Status::read(object),
            challenges: object.status().get("http01Challenges").items().map(Field::to_value).collect(),
            excerpt: object.controlled_by(Kind::DomainMapping).map(|_| Excerpt::of(object)),
        }
    }
}

/// A ClusterDomainClaim.
#[derive(Clone, Debug, PartialEq)]
pub struct DomainClaim {
    pub holder: Box<str>,
    pub made_by_us: bool,
}

impl Summary for DomainClaim {
    const NAMESPACED: bool = false;

    fn read(object: Field) -> Self {
        Self {
            holder: object.spec().get("namespace").text().into(),
            made_by_us: object.labels().get(keys::MANAGED_BY).text() == keys::US,
        }
    }
}

/// A `config-network`, in whichever namespace.
#[derive(Clone, Debug, PartialEq)]
pub struct NetworkConfig {
    /// `None` where Knative falls back on Istio's.
    pub ingress_class: Option<Box<str>>,
}

impl Summary for NetworkConfig {
    fn read(object: Field) -> Self {
        Self {
            ingress_class: object
                .get("data")
                .first_of(keys::INGRESS_CLASS_SETTING)
                .map(|class| class.text().trim().into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CoreService {
    pub ports: Box<[i64]>,
    pub is_external_name: bool,
}

impl Summary for CoreService {
    fn read(object: Field) -> Self {
        Self {
            ports: object.spec().get("ports").items().filter_map(|port| port.get("port").as_i64()).collect(),
            is_external_name: object.spec().get("type").text() == "ExternalName",
        }
    }
}

/// Only that it exists.
#[derive(Clone, Debug, PartialEq)]
pub struct Secret;

impl Summary for Secret {
    fn read(_: Field) -> Self {
        Self
    }
}
