//! Settings from manifests, where there is no cluster to read them from.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use crate::api::{Kind, Object};
use crate::config::{self, Settings};
use crate::finding::{Report, Severity};
use crate::json::{Document, Field};

/// For `serve --config`.
pub fn settings(paths: &[PathBuf]) -> Result<Settings> {
    settings_of(&super::load(paths, |_| true)?)
}

/// From Knative's ConfigMaps and the `spec.config` of a KnativeServing.
pub fn settings_of(objects: &[Value]) -> Result<Settings> {
    let (settings, faults) = lay_over(Settings::default(), objects);
    match faults.into_iter().next() {
        Some(fault) => bail!(fault),
        None => Ok(settings),
    }
}

/// Replaces each ConfigMap of `settings` that the objects have, unless theirs is invalid. Those come back as messages.
pub fn lay_over(mut settings: Settings, objects: &[Value]) -> (Settings, Vec<String>) {
    let documents: Vec<Document> = objects.iter().filter_map(|object| Document::of(object).ok()).collect();
    let mut faults = Vec::new();
    for name in config::LIVE {
        let Some(data) = data_of(name, documents.iter().map(Document::root)) else { continue };
        let (document, mut report) = (Document::of(&data).unwrap_or_default(), Report::default());
        let changed = settings.with(name, document.root(), &mut report);
        for (_, value) in document.root().members().filter(|(_, value)| value.as_str().is_none()) {
            report.error(value, format_args!("expected text, found {value}. Put it in quotes"));
        }
        if report.has_errors() {
            faults.push(format!("{name} is invalid:\n  {}", report.lines(Severity::Error, usize::MAX).join("\n  ")));
        } else {
            settings = changed;
        }
    }
    (settings, faults)
}

/// The last ConfigMap of that name, under the last KnativeServing's section for it, as the operator would leave it.
fn data_of<'a>(name: &'static str, objects: impl Iterator<Item = Field<'a>>) -> Option<Value> {
    let (mut config_map, mut section) = (None, None);
    for object in objects {
        match object.kind() {
            Some(Kind::ConfigMap) if object.name() == name => config_map = Some(object.get("data")),
            Some(Kind::KnativeServing) => section = config::section_of(object, name).present().or(section),
            _ => {}
        }
    }
    config_map.or(section)?;
    // A ConfigMap keeps null as the empty text, and a KnativeServing drops it.
    let set = section.into_iter().flat_map(Field::members).filter(|(_, value)| value.exists());
    let members = config_map.into_iter().flat_map(Field::members).chain(set);
    let data = members.map(|(key, value)| (key.to_owned(), value.present().map_or("".into(), Field::to_value)));
    Some(data.collect::<Map<_, _>>().into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::object;

    #[test]
    fn a_knative_servings_section_is_laid_over_the_config_map() {
        let objects = json!([
            object(Kind::KnativeServing, "main", json!({"spec": {"config": {"network": {"a": "section"}}}})),
            object(Kind::ConfigMap, "config-network", json!({"data": {"c": "replaced"}})),
            object(Kind::ConfigMap, "config-network", json!({"data": {"a": "map", "b": "map"}})),
        ]);
        let document = Document::of(&objects).unwrap();
        assert_eq!(data_of("config-network", document.root().items()), Some(json!({"a": "section", "b": "map"})));
        assert_eq!(data_of("config-domain", document.root().items()), None);
    }
}
