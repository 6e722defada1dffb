//! `config-shadowed`, `config-invalid` and `config-unknown`: the sections of a KnativeServing's `spec.config`.

use std::collections::HashSet;

use crate::api::Object;
use crate::config::{self, Settings};
use crate::finding::{Report, Rule};
use crate::json::{Document, Field, Step};
use crate::syntax::resemblance::nearest;
use crate::syntax::{Listed, Quoted};

const PREFIX: &str = "config-";

/// ConfigMaps that the operator installs and Knative's webhook does not validate.
const UNVALIDATED: &[&str] = &["config-tracing", "config-istio", "config-kourier", "config-contour", "config-gateway"];

pub fn check(serving: Field, settings: &Settings, report: &mut Report) {
    let sections = serving.spec().get("config");
    shadowed(sections, report);
    for (name, section) in sections.members() {
        unknown(name, section, report);
    }
    for config_map in config::NAMES {
        if let Some(section) = config::section_of(serving, config_map).present() {
            invalid(config_map, section, settings, report);
        }
    }
}

fn shadowed(sections: Field, report: &mut Report) {
    let written = sections.members().filter(|(_, section)| section.exists());
    let hidden: HashSet<_> = written.filter_map(|(name, _)| name.strip_prefix(PREFIX)).collect();
    for (name, section) in sections.members().filter(|(name, _)| hidden.contains(name)) {
        let keys: Vec<_> = section.members().map(|(key, _)| Quoted(key)).collect();
        if !keys.is_empty() {
            let winner = format!("{PREFIX}{name}");
            let message = format_args!(
                "the section {} hides this one whole, so {} would be dropped. Move the keys into one section",
                Quoted(&winner),
                Listed(&keys)
            );
            report.flag(Rule::ConfigShadowed, section, message);
        }
    }
}

fn unknown(name: &str, section: Field, report: &mut Report) {
    let long_names = || config::NAMES.iter().chain(UNVALIDATED).copied();
    let short_names = long_names().filter_map(|name| name.strip_prefix(PREFIX));
    let short = name.strip_prefix(PREFIX);
    let meant =
        nearest(short.unwrap_or(name), short_names).or_else(|| nearest(name, long_names().filter(|_| short.is_none())));
    if let Some(meant) = meant.filter(|meant| *meant != short.unwrap_or(name)) {
        let message =
            format_args!("no ConfigMap has this name, so the operator would ignore the section. Rename it to {meant}");
        report.flag(Rule::ConfigUnknown, section, message);
    }
}

fn invalid(config_map: &str, section: Field, settings: &Settings, report: &mut Report) {
    let mut data = serde_json::Map::new();
    if config_map == "config-deployment" {
        // The one setting that ships with a value, and that must have one.
        data.insert("queue-sidecar-image".into(), "queue".into());
    }
    data.extend(
        section.members().filter(|(_, value)| value.exists()).map(|(key, value)| (key.into(), value.to_value())),
    );
    let (data, mut faults) = (data.into(), Report::default());
    let Ok(document) = Document::of(&data) else { return };
    settings.with(config_map, document.root(), &mut faults);
    for fault in faults.findings.iter().filter(|fault| fault.is_error()) {
        let field = if let Some(Step::Key(key)) = fault.path.0.first() { section.entry(key) } else { section };
        report.flag(Rule::ConfigInvalid, field, format_args!("Knative would refuse {config_map}: {}", fault.message));
    }
}
