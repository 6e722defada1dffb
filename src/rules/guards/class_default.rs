//! `ingress-class-default`: keeps a KnativeServing's plugin and class in step.

use serde_json::json;

use crate::api::Object;
use crate::api::ingress_class::Plugin;
use crate::config::network::INGRESS_CLASS;
use crate::config::section_of;
use crate::finding::{Report, Rule};
use crate::json::{Edits, Field};
use crate::rules::{Operation, Request};
use crate::syntax::Quoted;

/// The two halves of a KnativeServing that must agree.
struct Choice<'a> {
    ingress: Field<'a>,
    plugins: Vec<Plugin>,
    network: Field<'a>,
    class: Option<&'a str>,
}

impl<'a> Choice<'a> {
    fn of(serving: Field<'a>) -> Self {
        let network = section_of(serving, "config-network");
        let class = network.first_of(INGRESS_CLASS).and_then(Field::as_str).map(str::trim);
        Self { ingress: serving.spec().get("ingress"), plugins: Plugin::enabled_by(serving), network, class }
    }

    fn only_plugin(&self) -> Option<Plugin> {
        if let [only] = self.plugins[..] { Some(only) } else { None }
    }

    /// The one plugin that is on, if Routes would not reach it for want of a class.
    fn plugin_without_class(&self) -> Option<Plugin> {
        self.only_plugin().filter(|plugin| *plugin != Plugin::Istio && self.class.is_none())
    }

    /// The plugin that the class needs, if `spec.ingress` is not there to install it.
    fn class_without_plugin(&self) -> Option<Plugin> {
        Plugin::of_class(self.class?).filter(|plugin| *plugin != Plugin::Istio && !self.ingress.exists())
    }
}

pub fn apply(request: &Request, default_class: Option<&str>, edits: &mut Edits, report: &mut Report) {
    let mut change = Change { edits, report };
    let new = Choice::of(request.object);
    match request.operation {
        Operation::Create => on_create(&new, default_class, &mut change),
        _ => on_update(&new, &Choice::of(request.old), &mut change),
    }
}

fn on_create(new: &Choice, default_class: Option<&str>, change: &mut Change) {
    if let Some(plugin) = new.plugin_without_class() {
        change.class(new, plugin.class(), "so that Routes use the one enabled plugin");
    } else if let Some(plugin) = new.class_without_plugin() {
        change.plugins(new, Some(plugin));
    } else if let Some(class) = default_class.filter(|class| !class.is_empty() && *class != Plugin::Istio.class())
        && new.class.is_none()
        && !new.ingress.exists()
    {
        change.class(new, class, "the default for this cluster");
        change.plugins(new, Plugin::of_class(class));
    }
}

/// Never adds a `spec.ingress` that was not there: that would uninstall net-istio from a running cluster.
fn on_update(new: &Choice, old: &Choice, change: &mut Change) {
    if let Some(plugin) = new.plugin_without_class() {
        if new.plugins != old.plugins || old.class.is_some() {
            change.class(new, plugin.class(), "so that Routes use the one enabled plugin");
        }
    } else if let Some(plugin) = new.class_without_plugin().filter(|plugin| old.plugins.contains(plugin)) {
        change.edits.set(new.ingress, old.ingress.to_value());
        let message = format_args!(
            "kept as stored, since the class still needs {plugin}. To go back to Istio, remove the class too"
        );
        change.report.flag(Rule::IngressClassDefault, new.ingress, message);
    } else if let (Some(was), Some(now)) = (old.only_plugin(), new.only_plugin())
        && was != now
        && new.class == Some(was.class())
        && old.class.unwrap_or(Plugin::Istio.class()) == was.class()
    {
        change.class(new, now.class(), "following the change of plugin");
    }
}

struct Change<'a> {
    edits: &'a mut Edits,
    report: &'a mut Report,
}

impl Change<'_> {
    fn class(&mut self, choice: &Choice, class: &str, why: &str) {
        let field = choice.network.first_of(INGRESS_CLASS).unwrap_or_else(|| choice.network.get(INGRESS_CLASS[0]));
        self.edits.set(field, class);
        // A second spelling that agreed with the first must go on agreeing.
        let spellings = INGRESS_CLASS.iter().filter_map(|key| choice.network.find(key));
        spellings.filter(|twin| Some(twin.text().trim()) == choice.class).for_each(|twin| self.edits.set(twin, class));
        self.report.flag(Rule::IngressClassDefault, field, format_args!("set to {}, {why}", Quoted(class)));
    }

    fn plugins(&mut self, choice: &Choice, plugin: Option<Plugin>) {
        self.edits.set(choice.ingress.get(Plugin::Istio.name()), json!({"enabled": false}));
        let on = plugin.map_or(String::new(), |plugin| {
            self.edits.set(choice.ingress.get(plugin.name()), json!({"enabled": true}));
            format!(" and {plugin} on")
        });
        self.report.flag(
            Rule::IngressClassDefault,
            choice.ingress,
            format_args!("set to istio off{on}, to match the class"),
        );
    }
}
