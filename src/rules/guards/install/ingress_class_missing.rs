use crate::knative::config::table::network::INGRESS_CLASS;
use crate::rules::guards::prelude::*;
use crate::world::KnativeServing;

guard! {
    /// A plugin is installed from YAML, and config-network does not name its class
    ///
    /// Applying the YAML of Kourier, Contour or Gateway API does not set the ingress class. Every Route then waits for
    /// Istio for ever. The guard knows a plugin by its ConfigMap, and speaks when there is exactly one. Under the
    /// operator, `ingress-class-default` sets the class.
    id: "ingress-class-missing",
    judges: &[ConfigMap],
    reads: &[ConfigMap, KnativeServing],
    fixable: true,
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-kourier, namespace: knative-serving}
 ---
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-network, namespace: knative-serving}
+data:
+  ingress-class: kourier.ingress.networking.knative.dev
",
}

fn check(subject: &Subject, report: &mut Report) {
    let Some(own) = subject.sections().pop() else { return };
    let lacks_class = match own.map {
        ConfigMap::Network => subject.written(INGRESS_CLASS).is_none(),
        // A plugin is applied after config-network, so whoever installs it sees only a warning on its own ConfigMap.
        map if map.plugin().is_some() && subject.origin == Origin::Review => {
            let network = subject.config_map(ConfigMap::Network).map(|network| network.document());
            network.is_some_and(|network| network.root().get("data").first_of(INGRESS_CLASS.spellings).is_none())
        }
        _ => false,
    };
    let may_have_operator =
        || subject.world.all::<KnativeServing>().next().is_some() || subject.world.awaits(Kind::KnativeServing);
    if !lacks_class || subject.object.controller().is_some() || may_have_operator() {
        return;
    }
    let is_installed = |it: &Plugin| it.config_map() == own.map || subject.config_map(it.config_map()).is_some();
    let plugins = Vec::from_iter(Plugin::ALL.into_iter().filter(is_installed));
    let [plugin @ (Plugin::Kourier | Plugin::Contour | Plugin::GatewayApi)] = plugins[..] else { return };
    let (is_network, class) = (own.map == ConfigMap::Network, plugin.class());
    let field = if is_network { own.data.get(INGRESS_CLASS.name()) } else { subject.name };
    let message = say!(
        "{plugin} is installed, but the class is Istio's by default, so no Route would become ready",
        "Set ingress-class to {class} in config-network"
    );
    report.flag(field, message).certainty(Transient).fix(|edits| {
        if is_network {
            edits.set(field, class);
        }
    });
}
