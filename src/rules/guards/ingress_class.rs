//! `ingress-class-typo`, `ingress-class-unserved` and `ingress-plugin-off`.

use crate::api::ingress_class::Plugin;
use crate::api::{Object, keys};
use crate::config::network;
use crate::finding::{Report, Rule};
use crate::json::Field;
use crate::snapshot::Snapshot;
use crate::syntax::Quoted;
use crate::syntax::resemblance::{is_near, nearest};

/// Values in a ConfigMap are trimmed before use.
pub fn typo_in_setting(data: Field, report: &mut Report) {
    if let Some(field) = data.first_of(network::INGRESS_CLASS).and_then(Field::present) {
        typo(field, field.text().trim(), report);
    }
}

/// An empty dashed annotation counts as none. The dotted one is copied onto the Ingress as it is, empty or not.
pub fn typo_in_annotation(annotations: Field, report: &mut Report) {
    if let Some(field) = annotations.first_of(keys::INGRESS_CLASS)
        && (!field.text().is_empty() || field.key() == keys::INGRESS_CLASS[0])
    {
        typo(field, field.text(), report);
    }
}

fn typo(field: Field, class: &str, report: &mut Report) {
    if class.is_empty() {
        let message = "no plugin serves an empty class, so routing would stay in IngressNotConfigured. Remove the key, or name a class";
        report.flag(Rule::IngressClassTypo, field, message);
    } else if let Some(message) = class_fault(class) {
        report.flag(Rule::IngressClassTypo, field, message);
    }
}

/// Also judges the classes that are given as flags.
pub fn class_fault(class: &str) -> Option<String> {
    let meant = plugin_meant_by(class)?.class();
    Some(format!(
        "no plugin serves the class {}, so routing would stay in IngressNotConfigured. Use {meant}",
        Quoted(class)
    ))
}

fn plugin_meant_by(class: &str) -> Option<Plugin> {
    if Plugin::of_class(class).is_some() {
        return None;
    }
    let first_part = class.split('.').next()?;
    // Names are short, so two edits would reach other words: `contoso` is that near to `contour`.
    let is_a_slip_for = |name| is_near(class, name) && strsim::osa_distance(class, name) == 1;
    let named = |plugin: &Plugin| first_part.eq_ignore_ascii_case(plugin.name()) || is_a_slip_for(plugin.name());
    Plugin::ALL.into_iter().find(named).or_else(|| Plugin::of_class(nearest(class, Plugin::ALL.map(Plugin::class))?))
}

pub fn unserved_setting(serving: Field, network: Field, report: &mut Report) {
    let field = network.first_of(network::INGRESS_CLASS).unwrap_or_else(|| network.get(network::INGRESS_CLASS[0]));
    let needed = field.as_str().map_or(Some(Plugin::Istio), |class| Plugin::of_class(class.trim()));
    let enabled = Plugin::enabled_by(serving);
    let Some(needed) = needed.filter(|plugin| !enabled.contains(plugin)) else { return };
    let by_default = if field.exists() { "" } else { ", by default," };
    let fault = format!("the class is{by_default} {needed}'s, but {needed} is off");
    let enable = format!("set spec.ingress.{needed}.enabled: true");
    match enabled.first().filter(|_| serving.spec().get("ingress").exists()) {
        Some(other) => {
            let message = format_args!(
                "{fault}, so no Route would become ready. Set ingress-class to {}, or {enable}",
                other.class()
            );
            report.flag(Rule::IngressClassUnserved, field, message);
        }
        None => {
            let message = format_args!("{fault}. Unless it is installed by hand, no Route will become ready: {enable}");
            report.caution(Rule::IngressClassUnserved, field, message);
        }
    }
}

pub fn unserved_annotation(annotations: Field, snapshot: &Snapshot, report: &mut Report) {
    let Some(field) = annotations.first_of(keys::INGRESS_CLASS) else { return };
    let Some(needed) = Plugin::of_class(field.text()) else { return };
    let mut servings = snapshot.servings.all().peekable();
    if servings.peek().is_some() && servings.all(|serving| !serving.plugins.contains(&needed)) {
        let message = format_args!(
            "the cluster's KnativeServing leaves {needed} off. Unless it is installed by hand, routing will stay in \
             IngressNotConfigured: remove this annotation, or set spec.ingress.{needed}.enabled: true there"
        );
        report.caution(Rule::IngressClassUnserved, field, message);
    }
}

pub fn plugin_off(serving: Field, report: &mut Report) {
    for plugin in Plugin::ALL {
        let settings = serving.spec().get("ingress").get(plugin.name());
        if settings.members().next().is_some() && !settings.get("enabled").exists() {
            let message = format_args!(
                "{plugin} would not be installed, so these settings do nothing. Add enabled: true, or enabled: false if that is meant"
            );
            report.flag(Rule::IngressPluginOff, settings, message);
        }
    }
}
