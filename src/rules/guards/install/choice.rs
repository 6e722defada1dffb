//! What the guards on a KnativeServing ask of it and of the objects beside it.

use crate::knative::config::section_of;
use crate::knative::ingress_class::is_on_openshift;
use crate::rules::guards::prelude::*;
use crate::rules::guards::routing::ingress_class_typo::fault_in;
use crate::world::{KnativeConfigMap, Lookup};

/// The class in the `config-network` beside a KnativeServing, unless the operator put it there for that object.
/// The operator leaves such a key alone, so it stays in effect.
pub fn class_set_by_hand<'a>(serving: &Subject<'a>) -> Option<&'a str> {
    if Installation::of(serving.old).class.is_some() {
        return None;
    }
    match serving.world.get::<KnativeConfigMap>(serving.namespace, "config-network") {
        Lookup::Found(network) => network.ingress_class.as_deref(),
        // Without a cluster, `serve --config` stands for one.
        Lookup::Unknown if serving.origin == Origin::Review => {
            Some(&*serving.settings().network.ingress_class).filter(|class| *class != Plugin::DEFAULT.class())
        }
        _ => None,
    }
}

/// A near miss of a built-in class is no third party's. `ingress-class-typo` reports that.
pub fn is_third_partys(class: &str) -> bool {
    !class.is_empty() && Plugin::of_class(class).is_none() && fault_in(class).is_none()
}

/// Settings for net-istio say that it is meant to run, whatever the class.
pub fn configures_istio(serving: &Subject) -> bool {
    let overrides = serving.spec.get("registry").get("override").members().map(|(key, _)| key);
    let mut names = overrides.chain(serving.installation().overrides().map(|workload| workload.get("name").text()));
    section_of(serving.object, "config-istio").exists() || names.any(|name| name.starts_with("net-istio"))
}

impl<'a> Subject<'a> {
    pub fn installation(&self) -> Installation<'a> {
        Installation::of(self.object)
    }

    pub fn has_own_manifests(&self) -> bool {
        self.kind == Kind::KnativeServing && self.installation().own_manifests().next().is_some()
    }

    /// Whether our table of workloads says what this KnativeServing installs.
    pub(super) fn installs_known_workloads(&self) -> bool {
        let asked = Release::parse(self.spec.get("version").text()).unwrap_or(self.release());
        asked.is_known() && !self.has_own_manifests() && !is_on_openshift(self.object)
    }
}
