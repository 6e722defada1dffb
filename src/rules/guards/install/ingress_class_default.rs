use serde_json::{Value, json};

use super::choice::{class_set_by_hand, configures_istio, is_third_partys};
use super::defaulted::Defaulted;
use crate::document::Edits;
use crate::knative::config::network::INGRESS_CLASS;
use crate::knative::ingress_class::is_on_openshift;
use crate::knative::release::V1_22;
use crate::rules::guards::prelude::*;

guard! {
    /// Sets the ingress class to match the enabled plugin
    ///
    /// The operator installs the plugin that `spec.ingress` enables, but it never sets that plugin's class. Routes then
    /// wait for Istio for ever. A lone plugin gets its class, a lone built-in class gets its plugin, and a third party's
    /// class turns Istio off. If the object has neither, `--default-ingress-class` decides, unless someone has set
    /// another class in config-network. Istio stays on if the object has settings for it.
    ///
    /// The defaults are noted in the annotation `kn-usher.io/defaulted`. An update that changes the plugins or the
    /// class has them worked out afresh, so it ends as creating its manifest would. The exception is a running Istio,
    /// which only `spec.ingress` turns off. Each change is reported in a warning. At level off, nothing is changed.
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

/// What a manifest lacks.
#[derive(Default)]
struct Defaults<'a> {
    /// With the reason.
    class: Option<(&'a str, &'static str)>,
    /// The plugins to turn on, and no others.
    plugins: Option<Vec<Plugin>>,
}

fn check(serving: &Subject, report: &mut Report) {
    let new = serving.installation();
    let Changes { list, note } = match serving.operation {
        Operation::Create => changes_for(&defaults_for(&new, serving), &new, &new, None, serving),
        _ => on_update(&new, serving),
    };
    let last = list.len().saturating_sub(1);
    for (position, (field, message, mut edits)) in list.into_iter().enumerate() {
        // In a file, the user makes the change, and it is theirs.
        if position == last && serving.origin == Origin::Review {
            let annotation = serving.annotations.get(keys::DEFAULTED);
            if note.is_null() { edits.remove(annotation) } else { edits.set(annotation, note.to_string()) }
        }
        let message = match serving.origin {
            Origin::File => say!(
                ("kn-usher would have this {}", message.consequence),
                "Write that in the manifest, for clusters without kn-usher"
            ),
            _ => message,
        };
        report.flag(field, message).fix(|all| *all = edits);
    }
}

fn defaults_for<'m, 'a: 'm>(manifest: &Installation<'m>, serving: &Subject<'a>) -> Defaults<'m> {
    let by_hand = class_set_by_hand(serving);
    // A third party's controller may be serving every Route, beside the plugin.
    if manifest.class.is_none() && by_hand.is_some_and(|class| Plugin::of_class(class).is_none()) {
        return Defaults::default();
    }
    if manifest.ingress.exists() {
        let is_written = |plugin: &Plugin| manifest.ingress.get(plugin.name()).get("enabled").is_true();
        let plugin = manifest.only_plugin().filter(|it| *it != Plugin::Istio && manifest.class.is_none());
        let class = plugin.filter(is_written).map(|it| (it.class(), "so that Routes use the one enabled plugin"));
        return Defaults { class, plugins: None };
    }
    let keeps_istio = configures_istio(serving);
    let of_the_cluster = serving.policy.default_ingress_class.as_deref();
    let of_the_cluster = of_the_cluster.filter(|class| !keeps_istio && by_hand.is_none_or(|set| set == *class));
    let Some(class) = manifest.class.or(of_the_cluster) else { return Defaults::default() };
    let plugins = match Plugin::of_class(class) {
        Some(Plugin::Istio) => return Defaults::default(),
        // An older operator's CRD would prune `gateway-api`, and leave no plugin on.
        Some(Plugin::GatewayApi) if serving.release() < V1_22 => return Defaults::default(),
        Some(plugin) if keeps_istio => vec![Plugin::Istio, plugin],
        Some(plugin) => vec![plugin],
        None if keeps_istio || !is_third_partys(class) => return Defaults::default(),
        None => Vec::new(),
    };
    Defaults {
        class: manifest.class.is_none().then_some((class, "the default for this cluster")),
        plugins: Some(plugins),
    }
}

fn on_update<'a>(new: &Installation<'a>, serving: &Subject<'a>) -> Changes<'a> {
    let old = Installation::of(serving.old);
    if (&new.plugins, new.class) == (&old.plugins, old.class) && new.network.key() == old.network.key() {
        return Changes::default();
    }
    let mut ours = Defaulted::in_update(serving.object, serving.old);
    // OpenShift's operator has a webhook of its own, which sets both.
    ours.fields.retain(|_| !is_on_openshift(serving.old));
    let hidden = newly_hidden_class(&ours, new, &old, serving);
    ours.fields.extend(hidden);
    let mut removals = Edits::default();
    [new.ingress, serving.spec.get("config")].into_iter().for_each(|part| ours.remove_from(part, &mut removals));

    let written = removals.applied_to(serving.object).to_document();
    let manifest = Installation::of(written.root());
    let mut defaults = defaults_for(&manifest, serving);
    if let Some(class) = hidden.filter(|_| manifest.class.is_none()) {
        defaults.class.get_or_insert((class.text().trim(), "as the new section config-network hides it in network"));
    }
    if old.plugins.contains(&Plugin::Istio) || is_on_openshift(serving.old) {
        spare_running_plugins(&mut defaults, &old, &manifest);
    }
    let mut changes = changes_for(&defaults, &manifest, new, Some((&old, &ours)), serving);
    if let (Some(was), Some(now)) = (old.only_plugin(), manifest.only_plugin())
        && was != now
        && manifest.class == Some(was.class())
        && old.class.unwrap_or(Plugin::DEFAULT.class()) == was.class()
        && defaults.plugins.is_none()
        && manifest.ingress.exists()
        && !ours.is_applied(new.class_field())
    {
        let mut edits = Edits::default();
        let spellings = INGRESS_CLASS.iter().filter_map(|key| new.network.find(key));
        spellings.filter(|it| it.text().trim() == was.class()).for_each(|it| edits.set(it, now.class()));
        let message = format_args!("set to {}, following the change of plugin", Quoted(now.class())).into();
        changes.list.push((new.class_field(), message, edits));
    }
    changes
}

/// Adding `spec.ingress` would uninstall net-istio. It is kept only where the class's plugin already runs beside Istio.
fn spare_running_plugins(defaults: &mut Defaults, old: &Installation, manifest: &Installation) {
    let Some(mut plugins) = defaults.plugins.take() else { return };
    defaults.class = None;
    plugins.retain(|plugin| *plugin != Plugin::Istio);
    let runs = !plugins.is_empty() && plugins.iter().all(|plugin| old.plugins.contains(plugin));
    if runs && manifest.class.is_some() && old.plugins.contains(&Plugin::Istio) {
        defaults.plugins = Some([vec![Plugin::Istio], plugins].concat());
    }
}

/// A section `network` that holds only the stored class may be ours, in which case the user cannot remove it.
fn newly_hidden_class<'a>(
    ours: &Defaulted<'a>,
    new: &Installation,
    old: &Installation,
    serving: &Subject<'a>,
) -> Option<Field<'a>> {
    let section = serving.spec.get("config").get("network");
    let class = section.first_of(INGRESS_CLASS).filter(|class| Some(class.text().trim()) == old.class)?;
    let is_newly_hidden = new.network.key() == "config-network" && old.network.key() == "network";
    let is_of_unknown_origin = !ours.is_applied(class) && !ours.fields.iter().any(|field| field.is(class));
    (is_newly_hidden && is_of_unknown_origin && section.members().count() == 1).then_some(class)
}

#[derive(Default)]
struct Changes<'a> {
    list: Vec<(Field<'a>, Message, Edits)>,
    /// All that is ours once they are made.
    note: Value,
}

const OUTLIVED: &str = "removed, as kn-usher had set it for plugins or a class that the object no longer has";

/// What takes `new` to its `manifest` with those defaults.
fn changes_for<'a>(
    defaults: &Defaults,
    manifest: &Installation,
    new: &Installation<'a>,
    update: Option<(&Installation, &Defaulted<'a>)>,
    serving: &Subject<'a>,
) -> Changes<'a> {
    let (mut changes, config) = (Changes::default(), serving.spec.get("config"));
    let removal = |part: Field| {
        let mut edits = Edits::default();
        update.inspect(|(_, ours)| ours.remove_from(part, &mut edits));
        Some(edits).filter(|edits| !edits.is_empty())
    };

    let section = if manifest.network.key() == "config-network" { "config-network" } else { "network" };
    match defaults.class {
        Some((class, why)) => {
            let (field, mut edits) = (config.get(section).get(INGRESS_CLASS[0]), Edits::default());
            let others = config.members().filter(|(name, _)| *name != section);
            others.filter_map(|(_, other)| removal(other)).for_each(|removal| edits.include(removal));
            if field.text() != class || !edits.is_empty() {
                edits.set(field, class);
                changes.list.push((field, format_args!("set to {}, {why}", Quoted(class)).into(), edits));
            }
            changes.note["spec"]["config"][section][INGRESS_CLASS[0]] = class.into();
        }
        None => changes.list.extend(removal(config).map(|edits| (new.class_field(), OUTLIVED.into(), edits))),
    }

    match &defaults.plugins {
        Some(plugins) => {
            let stored = update.map(|(old, _)| old).filter(|old| old.plugins == *plugins && !plugins.is_empty());
            let options = |old: &Installation| {
                let written = old.ingress.members().filter(|(_, plugin)| !plugin.is_empty());
                written.map(|(name, plugin)| (name, plugin.to_value())).collect()
            };
            let ingress = stored.map_or_else(|| switches(plugins), options);
            if new.plugins != *plugins || !new.ingress.exists() {
                let mut edits = Edits::default();
                edits.set(new.ingress, &ingress);
                let message = match stored {
                    Some(_) => say!(
                        "kept as stored, since the class still needs it",
                        "To go back to Istio, remove the class too"
                    ),
                    None => format_args!("set to {}, to match the class", in_words(plugins)).into(),
                };
                changes.list.push((new.ingress, message, edits));
            }
            changes.note["spec"]["ingress"] = ingress;
        }
        None => changes.list.extend(removal(new.ingress).map(|edits| (new.ingress, OUTLIVED.into(), edits))),
    }
    changes
}

/// A `spec.ingress` with those plugins on.
fn switches(plugins: &[Plugin]) -> Value {
    let named = [Plugin::Istio].into_iter().chain(plugins.iter().copied());
    named.map(|plugin| (plugin.name(), json!({"enabled": plugins.contains(&plugin)}))).collect()
}

fn in_words(plugins: &[Plugin]) -> String {
    let istio = (!plugins.contains(&Plugin::Istio)).then(|| "istio off".to_owned());
    Vec::from_iter(istio.into_iter().chain(plugins.iter().map(|plugin| format!("{plugin} on")))).join(" and ")
}
