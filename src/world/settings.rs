//! Works out the settings in effect from Knative's ConfigMaps and the KnativeServing, wherever those came from.

use serde_json::Value;

use super::World;
use crate::document::Document;
use crate::finding::Report;
use crate::knative::config::detection::ReleaseSources;
use crate::knative::config::{ConfigMap, laid_over, section_of};
use crate::knative::{Kind, Object};

/// The ConfigMaps that Knative could not load, each with its faults. Their earlier settings stand.
pub type Invalid = Vec<(ConfigMap, Report)>;

impl World {
    /// Goes by the objects in Knative's namespace. A ConfigMap that is there is what Knative reads, whatever the
    /// KnativeServing asks for.
    pub fn read_settings(&mut self) -> Invalid {
        let entries = Kind::SETTINGS.into_iter().flat_map(|kind| self.store(kind).entries());
        let knatives = entries.filter(|entry| *entry.meta.namespace == *self.knative_namespace());
        let documents = Vec::from_iter(knatives.filter_map(|it| Some((it.meta.kind, it.excerpt?.document()))));
        self.lay_over(&documents, false)
    }

    /// Goes by manifests, as the operator would leave them once they are applied. Of two with one name, the last counts.
    pub fn configure(&mut self, manifests: &[Value]) -> Invalid {
        let documents = manifests.iter().filter_map(|manifest| Document::of(manifest).ok());
        self.lay_over(&Vec::from_iter(documents.filter_map(|it| Some((it.root().kind()?, it)))), true)
    }

    fn lay_over(&mut self, objects: &[(Kind, Document)], is_yet_to_run: bool) -> Invalid {
        let all = |kind| objects.iter().filter(move |it| it.0 == kind).map(|(_, document)| document.root());
        let config_map = |map: ConfigMap| all(Kind::ConfigMap).rfind(|it| it.name() == map.name());
        let mut settings = self.settings.with_sources(|sources| {
            for (map, object) in ConfigMap::ALL.iter().filter_map(|map| Some((*map, config_map(*map)?))) {
                sources.read_config_map(map, object);
            }
            let version = all(Kind::KnativeServing).filter_map(ReleaseSources::version_of).next_back();
            sources.knative_serving = version.or(sources.knative_serving.filter(|_| is_yet_to_run));
        });
        let (mut invalid, nothing) = (Invalid::new(), Document::default());
        for map in ConfigMap::ALL.iter().copied() {
            let data = config_map(map).map(|it| it.get("data"));
            let section = all(Kind::KnativeServing).filter_map(|it| section_of(it, map.name()).present()).next_back();
            let section = section.filter(|_| is_yet_to_run || data.is_none());
            if data.or(section).is_none() {
                continue;
            }
            let merged = laid_over(data.unwrap_or(nothing.root()), section.unwrap_or(nothing.root()), nothing.root());
            let mut report = Report::default();
            let changed = settings.with(map.name(), merged.root(), &mut report);
            for (_, value) in merged.root().members().filter(|(_, value)| value.as_str().is_none()) {
                report.error(value, say!("expected text, found {value}", "Put it in quotes"));
            }
            if report.has_errors() { invalid.push((map, report)) } else { settings = changed }
        }
        self.settings = settings.into();
        invalid
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::knative::release::Release;
    use crate::testing::object;

    #[test]
    fn a_knative_servings_section_is_laid_over_the_config_map() {
        let objects = [
            object(Kind::KnativeServing, "main", json!({"spec": {"config": {"network": {"a": "section"}}}})),
            object(Kind::ConfigMap, "config-network", json!({"data": {"c": "replaced"}})),
            object(Kind::ConfigMap, "config-network", json!({"data": {"a": "map", "b": "map"}})),
        ];
        let entries = |world: &World| {
            Vec::from_iter(
                world.settings.values(ConfigMap::Network).entries().map(|(key, value)| format!("{key}={value}")),
            )
        };
        let mut planned = World::default();
        planned.configure(&objects);
        assert_eq!(entries(&planned), ["a=section", "b=map"]);
        // In a cluster the ConfigMap counts, and the section only where that is not in sight.
        for (held, expected) in [(&objects[..], &["a=map", "b=map"][..]), (&objects[..1], &["a=section"])] {
            let mut running = crate::testing::world(held);
            running.read_settings();
            assert_eq!(entries(&running), expected);
        }
    }

    #[test]
    fn the_release_is_the_flags_or_a_labels_or_a_knative_servings_or_the_newest() {
        let map = |name, labels| object(Kind::ConfigMap, name, json!({"metadata": {"labels": labels}}));
        let labelled = |name, version: &str| map(name, json!({"app.kubernetes.io/version": version}));
        let serving = |version: &str| object(Kind::KnativeServing, "main", json!({"spec": {"version": version}}));
        let charts =
            map("config-gc", json!({"app.kubernetes.io/version": "1.20.0", "app.kubernetes.io/name": "chart"}));
        let found = |objects: &[Value], flag| {
            let mut world = World::new("shop", flag);
            world.configure(objects);
            world.settings.detected().to_string()
        };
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
