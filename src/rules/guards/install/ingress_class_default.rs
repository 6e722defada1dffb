use serde_json::json;

use super::choice::{IngressSelection, class_set_by_hand, configures_istio};
use crate::api::ingress_class::{Plugin, is_on_openshift};
use crate::api::release::V1_22;
use crate::config::network::INGRESS_CLASS;
use crate::json::Field;
use crate::rules::Operation;
use crate::rules::guards::routing::ingress_class_typo::fault_in;
use crate::rules::guards::{Findings, Subject};
use crate::syntax::Quoted;

guard! {
    /// Sets the ingress class to match the enabled plugin
    ///
    /// The operator installs the plugin that `spec.ingress` enables, but it never sets that plugin's class. Routes then
    /// wait for Istio for ever. On create, a lone plugin gets its class, a lone built-in class gets its plugin, and a
    /// third party's class turns Istio off. If the object has neither, `--default-ingress-class` decides, unless someone
    /// has set another class in config-network. On update, the class changes only when the plugins have just changed or
    /// when the update would lose it. Each change is reported in a warning. At level off, nothing is changed.
    id: "ingress-class-default",
    mutates: true,
    judges: &[KnativeServing],
    reads: &[ConfigMap],
    fixable: true,
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   ingress:
     kourier: {enabled: true}
+  config:
+    network:
+      ingress-class: kourier.ingress.networking.knative.dev
",
}

const FOR_THE_PLUGIN: &str = "so that Routes use the one enabled plugin";

fn check(serving: &Subject, findings: &mut Findings) {
    let (new, by_hand) = (IngressSelection::of(serving.object), class_set_by_hand(serving));
    // A third party's controller may be serving every Route, beside the plugin.
    let has_third_party = by_hand.is_some_and(|class| Plugin::of_class(class).is_none());
    match serving.operation {
        _ if has_third_party && new.class.is_none() => {}
        Operation::Create => on_create(serving, new, by_hand, findings),
        _ => on_update(serving, new, findings),
    }
}

fn on_create(serving: &Subject, new: IngressSelection, by_hand: Option<&str>, findings: &mut Findings) {
    let is_a_change = |class: &&str| !class.is_empty() && *class != Plugin::Istio.class();
    if let Some(plugin) = plugin_without_class(&new) {
        return set_class(&new, plugin.class(), FOR_THE_PLUGIN, findings);
    }
    // An older operator's CRD would prune `gateway-api`, and leave no plugin on.
    let can_enable = |class: &&str| *class != Plugin::GatewayApi.class() || serving.release() >= V1_22;
    if new.ingress.exists() || !new.class.or(serving.policy.default_ingress_class.as_deref()).iter().all(can_enable) {
        return;
    }
    if let Some(class) = new.class {
        let is_third_partys = Plugin::of_class(class).is_none();
        // A near miss is no third party's. `ingress-class-typo` has the word.
        if is_a_change(&class) && !(is_third_partys && (configures_istio(serving) || fault_in(class).is_some())) {
            set_plugins(&new, Plugin::of_class(class), findings);
        }
    } else if let Some(class) = serving.policy.default_ingress_class.as_deref().filter(is_a_change)
        && by_hand.is_none_or(|set| set == class)
    {
        set_class(&new, class, "the default for this cluster", findings);
        set_plugins(&new, Plugin::of_class(class), findings);
    }
}

/// Never adds a `spec.ingress` that was not there: that would uninstall net-istio from a running cluster.
fn on_update<'a>(serving: &Subject<'a>, mut new: IngressSelection<'a>, findings: &mut Findings) {
    let old = IngressSelection::of(serving.old);
    let hidden = newly_hidden_class(serving, &new, &old);
    if let Some((section, class)) = hidden {
        let message = "removed, as the new section config-network hides it. The class stays in effect there";
        findings.flag(section, message).fix(|edits| {
            edits.remove(section);
            if new.class.is_none() {
                edits.set(new.class_field(), class);
            }
        });
        new.class = new.class.or(Some(class));
    }
    let needed = new.class.and_then(Plugin::of_class).filter(|plugin| *plugin != Plugin::Istio);
    let is_the_same_third_party = new.class == old.class && new.class.is_some_and(|it| Plugin::of_class(it).is_none());
    let still_needs_it = needed.is_some_and(|plugin| old.plugins.contains(&plugin))
        || (is_the_same_third_party && !old.plugins.contains(&Plugin::Istio) && !configures_istio(serving));
    if let Some(plugin) = plugin_without_class(&new) {
        if new.plugins != old.plugins || old.class.is_some() {
            set_class(&new, plugin.class(), FOR_THE_PLUGIN, findings);
        }
    } else if !new.ingress.exists() && old.ingress.exists() && still_needs_it && !is_on_openshift(serving.old) {
        let needs = needed.map_or("Istio off", Plugin::name);
        let message = format_args!(
            "kept as stored, since the class still needs {needs}. To go back to Istio, remove the class too"
        );
        findings.flag(new.ingress, message).fix(|edits| edits.set(new.ingress, old.ingress));
    } else if let (Some(was), Some(now)) = (old.only_plugin(), new.only_plugin())
        && was != now
        && new.class == Some(was.class())
        && old.class.unwrap_or(Plugin::Istio.class()) == was.class()
    {
        set_class(&new, now.class(), "following the change of plugin", findings);
    }
}

/// The one plugin that is on, if Routes would not reach it for want of a class.
fn plugin_without_class(choice: &IngressSelection) -> Option<Plugin> {
    let is_written = |plugin: &Plugin| choice.ingress.get(plugin.name()).get("enabled").is_true();
    choice.only_plugin().filter(|plugin| *plugin != Plugin::Istio && choice.class.is_none()).filter(is_written)
}

/// A section `network` that holds only the stored class may be ours and not in the user's Git, so they cannot remove it.
fn newly_hidden_class<'a>(
    serving: &Subject<'a>,
    new: &IngressSelection,
    old: &IngressSelection<'a>,
) -> Option<(Field<'a>, &'a str)> {
    let (section, class) = (serving.spec.get("config").get("network"), old.class?);
    let is_the_class = |(key, value): (&str, Field)| INGRESS_CLASS.contains(&key) && value.text().trim() == class;
    let is_newly_hidden = new.network.key() == "config-network" && old.network.key() == "network";
    (is_newly_hidden && !section.is_empty() && section.members().all(is_the_class)).then_some((section, class))
}

fn set_class(choice: &IngressSelection, class: &str, why: &str, findings: &mut Findings) {
    let field = choice.class_field();
    findings.flag(field, format_args!("set to {}, {why}", Quoted(class))).fix(|edits| {
        edits.set(field, class);
        // A second spelling that agreed with the first must go on agreeing.
        let spellings = INGRESS_CLASS.iter().filter_map(|key| choice.network.find(key));
        spellings.filter(|twin| Some(twin.text().trim()) == choice.class).for_each(|twin| edits.set(twin, class));
    });
}

fn set_plugins(choice: &IngressSelection, plugin: Option<Plugin>, findings: &mut Findings) {
    let on = plugin.map_or(String::new(), |plugin| format!(" and {plugin} on"));
    findings.flag(choice.ingress, format_args!("set to istio off{on}, to match the class")).fix(|edits| {
        edits.set(choice.ingress.get(Plugin::Istio.name()), json!({"enabled": false}));
        plugin.iter().for_each(|plugin| edits.set(choice.ingress.get(plugin.name()), json!({"enabled": true})));
    });
}
