//! The connections that a guard's subject needs.

use crate::knative::config::gateways::Gateway;
use crate::rules::guards::prelude::*;
use crate::world::labels::Answer;
use crate::world::model::path::{self, Hop, Peer, Role};
use crate::world::{KnativeServing, Meta};

impl<'a> Subject<'a> {
    /// A finding about Knative itself goes on the KnativeServing, or without the operator on config-network.
    pub fn stands_for_installation(&self) -> bool {
        let is_network = self.name.text() == "config-network" && self.namespace == self.world.knative_namespace();
        match self.kind {
            Kind::ConfigMap => is_network && self.world.all::<KnativeServing>().next().is_none(),
            kind => kind == Kind::KnativeServing && self.namespace == self.world.knative_namespace(),
        }
    }

    /// Those that its requests pass, as far as they are known.
    pub(super) fn gateways(&self) -> Vec<Gateway> {
        let of = |plugin: Option<Plugin>, settings| plugin.map(|it| path::gateways(it, settings, self.world));
        if matches!(self.kind, Kind::KnativeServing | Kind::ConfigMap) {
            let settings =
                self.settings_after(&[ConfigMap::Network, ConfigMap::Istio, ConfigMap::Contour, ConfigMap::Gateway]);
            return of(Plugin::of_class(&settings.network.ingress_class), &settings).unwrap_or_default();
        }
        let exposure = self.exposure();
        // With no class in sight, the one plugin that the operator installs is the only one that could serve it.
        let installed = || match self.world.all::<KnativeServing>().next()?.plugins[..] {
            [only] if exposure.class().known().is_none() => Some(only),
            _ => None,
        };
        let mut gateways = of(exposure.plugin().or_else(installed), exposure.settings).unwrap_or_default();
        // In Istio's mesh, a caller's own sidecar takes the place of the local gateway.
        let is_bypassed =
            |it: &Gateway| it.plugin == Plugin::Istio && self.pods().is_in_mesh(self.world) == Answer::Yes;
        gateways.retain(|gateway| if gateway.is_local { !is_bypassed(gateway) } else { exposure.is_public() });
        gateways
    }

    fn pods(&self) -> Peer<'a> {
        Peer { namespace: self.namespace, role: Role::Revision(self.name.text(), self.template()) }
    }

    pub(super) fn field_of_hops(&self) -> Field<'a> {
        self.spec.find("template").unwrap_or(self.name)
    }

    pub(super) fn hops<'g>(&'g self, gateways: &'g [Gateway]) -> Vec<Hop<'g>> {
        match self.kind {
            Kind::KnativeServing | Kind::ConfigMap => {
                [vec![path::hop_to_autoscaler(self.world)], path::hops_of_gateways(gateways, self.world)].concat()
            }
            _ => path::hops_to(self.pods(), gateways, self.world),
        }
    }

    /// Whether it has Pods of its own, or is Knative.
    pub(super) fn has_hops(&self) -> bool {
        match self.kind {
            Kind::KnativeServing | Kind::ConfigMap => self.stands_for_installation(),
            _ => !self.is_in_any_namespace(),
        }
    }

    /// The reader may have no right to see a policy in another namespace, so that one is not named.
    pub(super) fn name_of(&self, policy: &Meta) -> String {
        match policy.namespace == self.namespace || self.origin == Origin::File {
            true => format!("the {} {}", policy.kind, Quoted(&policy.name)),
            false => format!("another namespace's {}", policy.kind),
        }
    }
}
