//! The two halves of a KnativeServing that must agree: its plugins and its ingress class.

use crate::document::Field;
use crate::knative::Object;
use crate::knative::config::network::INGRESS_CLASS;
use crate::knative::config::section_of;
use crate::knative::ingress_class::Plugin;
use crate::rules::Origin;
use crate::rules::guards::Subject;
use crate::world::{KnativeConfigMap, Lookup};

#[derive(Clone)]
pub struct IngressSelection<'a> {
    pub ingress: Field<'a>,
    pub plugins: Vec<Plugin>,
    pub network: Field<'a>,
    pub class: Option<&'a str>,
}

impl<'a> IngressSelection<'a> {
    pub fn of(serving: Field<'a>) -> Self {
        let network = section_of(serving, "config-network");
        let class = network.first_of(INGRESS_CLASS).and_then(Field::as_str).map(str::trim);
        Self { ingress: serving.spec().get("ingress"), plugins: Plugin::enabled_by(serving), network, class }
    }

    /// Where the class is, or would be.
    pub fn class_field(&self) -> Field<'a> {
        self.network.first_of(INGRESS_CLASS).unwrap_or_else(|| self.network.get(INGRESS_CLASS[0]))
    }

    pub fn only_plugin(&self) -> Option<Plugin> {
        if let [only] = self.plugins[..] { Some(only) } else { None }
    }

    /// Those that have settings but no `enabled` key.
    pub fn undecided_plugins(&self) -> impl Iterator<Item = Plugin> {
        Plugin::ALL.into_iter().filter(|plugin| {
            let settings = self.ingress.get(plugin.name());
            settings.members().next().is_some() && !settings.get("enabled").exists()
        })
    }
}

/// The class in the `config-network` beside a KnativeServing, unless the operator put it there for that object.
/// The operator leaves such a key alone, so it stays in effect.
pub fn class_set_by_hand<'a>(serving: &Subject<'a>) -> Option<&'a str> {
    if IngressSelection::of(serving.old).class.is_some() {
        return None;
    }
    match serving.cluster.get::<KnativeConfigMap>(serving.namespace, "config-network") {
        Lookup::Found(network) => network.ingress_class.as_deref(),
        // Without a cluster, `serve --config` stands for one.
        Lookup::Unknown if serving.origin == Origin::Review => {
            Some(&*serving.settings.network.ingress_class).filter(|class| *class != Plugin::Istio.class())
        }
        _ => None,
    }
}

/// Settings for net-istio say that it is meant to run, whatever the class.
pub fn configures_istio(serving: &Subject) -> bool {
    let overrides = serving.spec.get("registry").get("override").members().map(|(key, _)| key);
    let mut names = overrides.chain(serving.workload_overrides().map(|workload| workload.get("name").text()));
    section_of(serving.object, "config-istio").exists() || names.any(|name| name.starts_with("net-istio"))
}
