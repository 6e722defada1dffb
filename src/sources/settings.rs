//! Settings from manifests, where there is no cluster to read them from.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use crate::document::{Document, Field};
use crate::finding::{Report, Severity};
use crate::knative::config::detection::ReleaseSources;
use crate::knative::config::{self, ConfigMap, Settings};
use crate::knative::release::Release;
use crate::knative::{Kind, Object};

/// For `serve --config`.
pub fn settings(paths: &[PathBuf], release: Option<Release>) -> Result<Settings> {
    settings_of(&super::load(paths, |_| true)?, release)
}

/// From Knative's ConfigMaps and the `spec.config` of a KnativeServing.
pub fn settings_of(objects: &[Value], release: Option<Release>) -> Result<Settings> {
    let (settings, faults) = lay_over(Settings::of_flag(release), objects);
    match faults.into_iter().next() {
        Some(fault) => bail!(fault),
        None => Ok(settings),
    }
}

/// Replaces each ConfigMap of `settings` that the objects have, unless theirs is invalid. Where a verdict depends on
/// that one, it comes back as a message.
pub fn lay_over(settings: Settings, objects: &[Value]) -> (Settings, Vec<String>) {
    let documents: Vec<Document> = objects.iter().filter_map(|object| Document::of(object).ok()).collect();
    let mut faults = Vec::new();
    let mut settings =
        settings.with_sources(|sources| documents.iter().for_each(|it| read_release(it.root(), sources)));
    for map in ConfigMap::ALL {
        let name = map.name();
        let Some(data) = data_of(name, documents.iter().map(Document::root)) else { continue };
        let (document, mut report) = (Document::of(&data).unwrap_or_default(), Report::default());
        let changed = settings.with(name, document.root(), &mut report);
        for (_, value) in document.root().members().filter(|(_, value)| value.as_str().is_none()) {
            report.error(value, format_args!("expected text, found {value}. Put it in quotes"));
        }
        if !report.has_errors() {
            settings = changed;
        } else if map.is_essential() {
            faults.push(format!("{name} is invalid:\n  {}", report.lines(Severity::Error, usize::MAX).join("\n  ")));
        }
    }
    (settings, faults)
}

fn read_release(object: Field, sources: &mut ReleaseSources) {
    match (object.kind(), ConfigMap::named(object.name())) {
        (Some(Kind::ConfigMap), Some(map)) => sources.read_config_map(map, object),
        (Some(Kind::KnativeServing), _) => {
            sources.knative_serving = ReleaseSources::version_of(object).or(sources.knative_serving)
        }
        _ => {}
    }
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

    #[test]
    fn the_release_is_the_flags_or_a_labels_or_a_knative_servings_or_the_newest() {
        let map = |name, labels| object(Kind::ConfigMap, name, json!({"metadata": {"labels": labels}}));
        let labelled = |name, version: &str| map(name, json!({"app.kubernetes.io/version": version}));
        let serving = |version: &str| object(Kind::KnativeServing, "main", json!({"spec": {"version": version}}));
        let charts =
            map("config-gc", json!({"app.kubernetes.io/version": "1.20.0", "app.kubernetes.io/name": "chart"}));
        let found = |objects: &[Value], flag| settings_of(objects, flag).unwrap().detected().to_string();
        for (objects, expected) in [
            (vec![labelled("config-gc", "devel"), serving("latest"), charts], "1.23, the newest known"),
            (vec![labelled("config-gc", "devel"), serving("1.19")], "1.19, from the KnativeServing's version"),
            (vec![labelled("config-gc", "1.20.3"), serving("1.19")], "1.20, from the version label of config-gc"),
            (
                vec![
                    labelled("config-gc", "1.20.3"),
                    labelled("config-domain", "1.21.0"),
                    labelled("config-logging", "7.0.0"),
                ],
                "1.21, from the version label of config-domain",
            ),
            (vec![serving("1.12")], "1.18, the nearest to 1.12 from the KnativeServing's version"),
        ] {
            assert_eq!(found(&objects, None), format!("Knative {expected}"));
            assert_eq!(found(&objects, Release::parse("1.22")), "Knative 1.22, from --knative-version");
        }
    }
}
