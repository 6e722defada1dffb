//! The built-in ingress plugins, and how a KnativeServing turns them on.

use std::fmt;

use super::Object;
use crate::document::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plugin {
    Istio,
    Kourier,
    Contour,
    GatewayApi,
}

impl Plugin {
    pub const ALL: [Self; 4] = [Self::Istio, Self::Kourier, Self::Contour, Self::GatewayApi];
    /// The plugin whose class Knative uses where none is set.
    pub const DEFAULT: Self = Self::Istio;

    /// Its key under a KnativeServing's `spec.ingress`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Istio => "istio",
            Self::Kourier => "kourier",
            Self::Contour => "contour",
            Self::GatewayApi => "gateway-api",
        }
    }

    pub const fn class(self) -> &'static str {
        match self {
            Self::Istio => "istio.ingress.networking.knative.dev",
            Self::Kourier => "kourier.ingress.networking.knative.dev",
            Self::Contour => "contour.ingress.networking.knative.dev",
            Self::GatewayApi => "gateway-api.ingress.networking.knative.dev",
        }
    }

    pub fn of_class(class: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|plugin| plugin.class() == class)
    }

    /// The plugins that the operator installs: Istio without `spec.ingress`, and none with an empty one.
    /// OpenShift's installs Kourier in both cases.
    pub fn enabled_by(serving: Field) -> Vec<Self> {
        let ingress = serving.spec().get("ingress");
        let enabled =
            Vec::from_iter(Self::ALL.into_iter().filter(|it| ingress.get(it.name()).get("enabled").is_true()));
        match enabled[..] {
            [] if is_on_openshift(serving) => vec![Self::Kourier],
            [] if !ingress.exists() => vec![Self::Istio],
            _ => enabled,
        }
    }
}

/// OpenShift Serverless has an operator of its own, which leaves its marks on a KnativeServing.
pub fn is_on_openshift(serving: Field) -> bool {
    serving.metadata().get("finalizers").items().any(|finalizer| finalizer.text() == "knative-serving-openshift")
        || serving.annotations().members().any(|(key, _)| key.starts_with("serverless.openshift.io/"))
}

impl fmt::Display for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
