//! Knative's settings, as a ConfigMap or a KnativeServing gives them.

use crate::document::Document;
use crate::document::syntax::names::is_dns_subdomain;
use crate::document::syntax::resemblance::nearest;
use crate::knative::config::detection::Source;
use crate::knative::config::{EXAMPLE, laid_over, section_of};
use crate::rules::guards::prelude::*;

/// etcd's limit on an object. Kubernetes lets the values of a ConfigMap have 1 MiB of that.
const MAX_STORED_BYTES: usize = 3 << 19;
/// Counted for each entry on top of its text, so that the limit also bounds the number of entries.
const ENTRY_BYTES: usize = 16;

/// A ConfigMap's `data`, or the section of `spec.config` that the operator lays over it.
#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub map: ConfigMap,
    pub data: Field<'a>,
}

impl<'a> Section<'a> {
    /// Less the documentation, and the keys that people use as comments.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        self.data.members().filter(|(name, value)| value.exists() && !name.starts_with(['_', '#']))
    }

    /// Whether nothing but Knative Serving would read it. Eventing and Tekton share the keys of four ConfigMaps.
    pub fn is_servings_alone(self) -> bool {
        use ConfigMap::{LeaderElection, Logging, Observability, Tracing};
        !matches!(self.map, LeaderElection | Logging | Observability | Tracing) && self.holds_knatives_keys()
    }

    /// Other projects have ConfigMaps of the same names.
    fn holds_knatives_keys(self) -> bool {
        let spellings = || self.map.keys().flat_map(|key| key.spellings).copied();
        self.entries().any(|(name, value)| match self.map {
            ConfigMap::Domain => {
                name.contains('.')
                    && is_dns_subdomain(name)
                    && (value.text().is_empty() || value.text().contains("selector"))
            }
            map => map.key(name).is_some() || (name.contains(['-', '.']) && nearest(name, spellings()).is_some()),
        })
    }
}

/// By the label that it ships with, or by its owner.
pub fn is_marked_as_knatives(config_map: Field) -> bool {
    config_map.labels().get("app.kubernetes.io/name").text() == "knative-serving"
        || config_map.controlled_by(Kind::KnativeServing).is_some()
}

impl<'a> Subject<'a> {
    /// None for a ConfigMap that Knative does not read.
    pub fn sections(&self) -> Vec<Section<'a>> {
        let object = self.object;
        match (self.kind, ConfigMap::named(self.name.text())) {
            (Kind::KnativeServing, _) => {
                let all = ConfigMap::ALL.iter().map(|map| Section { map: *map, data: section_of(object, map.name()) });
                all.filter(|section| section.data.exists()).collect()
            }
            (Kind::ConfigMap, Some(map)) => {
                let section = Section { map, data: object.get("data") };
                let could_be =
                    || section.holds_knatives_keys() || section.data.members().all(|(key, _)| key == EXAMPLE);
                let is_read = self.namespace == self.world.knative_namespace()
                    || is_marked_as_knatives(object)
                    || (self.world.is_assumed(self.namespace) && could_be());
                Vec::from_iter(is_read.then_some(section))
            }
            _ => Vec::new(),
        }
    }

    /// What this object gives for one ConfigMap.
    pub fn settings_for(&self, config_map: &'static str) -> Option<Field<'a>> {
        match self.kind {
            Kind::KnativeServing => Some(section_of(self.object, config_map)),
            Kind::ConfigMap if self.name.text() == config_map => Some(self.sections().pop()?.data),
            _ => None,
        }
    }

    /// The winning spelling of a key, if this object sets it.
    pub fn written(&self, key: &Key) -> Option<Field<'a>> {
        self.settings_for(key.map.name())?.first_of(key.spellings)?.present()
    }

    /// The release that would read this object's settings, even if it is not one that we know.
    pub fn release(&self) -> Release {
        let detected = self.world.settings().detected();
        let asked =
            Release::parse(self.spec.get("version").text()).filter(|_| !matches!(detected.source, Source::Flag));
        asked.unwrap_or(detected.release)
    }

    /// One of Knative's ConfigMaps, beside this object. The guard must declare that it reads ConfigMaps.
    pub fn config_map(&self, map: ConfigMap) -> Option<Entry<'a>> {
        let is_setting = matches!(self.kind, Kind::ConfigMap | Kind::KnativeServing);
        let namespace = if is_setting { self.namespace } else { self.world.knative_namespace() };
        self.world.find_applicable(Kind::ConfigMap, namespace, map.name()).found()
    }

    /// The settings of those ConfigMaps, once this object is in effect. The guard must declare that it reads ConfigMaps.
    pub fn settings_after(&self, maps: &[ConfigMap]) -> Settings {
        let settings = self.settings();
        if self.kind == Kind::ConfigMap {
            let data = self.object.get("data");
            let map = ConfigMap::named(self.name.text()).filter(|_| can_be_stored(data));
            return map.map_or_else(|| settings.clone(), |map| settings.with_data(map, data));
        }
        let storable = maps.iter().filter(|map| can_be_stored(section_of(self.object, map.name())));
        storable.fold(settings.in_release(self.release()), |settings, map| {
            self.read_data_after(*map, |data| settings.with_data(*map, data))
        })
    }

    /// Reads a ConfigMap's data, once this KnativeServing is in effect.
    pub fn read_data_after<T>(&self, map: ConfigMap, read: impl FnOnce(Field) -> T) -> T {
        let (values, stored) = (self.settings().values(map), self.config_map(map).map(Entry::document));
        let [section, earlier] = [self.object, self.old].map(|serving| section_of(serving, map.name()));
        // Without a cluster, `serve --config` stands for one.
        let is_given = stored.is_none()
            && self.origin == Origin::Review
            && !self.world.lacks(Kind::ConfigMap, self.world.knative_namespace(), map.name());
        let given = Document::build(|root| root.map(values.entries().filter(|_| is_given), |slot, it| slot.text(it)));
        let data = stored.as_ref().map_or(given.root(), |stored| stored.root().get("data"));
        read(laid_over(data, section, earlier).root())
    }

    /// For a fault between ConfigMaps. A KnativeServing changes them all at once, and anyone else one by one.
    pub fn certainty_across_config_maps(&self) -> Certainty {
        if self.kind == Kind::KnativeServing { Certain } else { Transient }
    }
}

/// Data that is too large to store never takes effect. It is not parsed, as that could take twenty times its size.
fn can_be_stored(data: Field) -> bool {
    data.members().map(|(key, value)| key.len() + value.text().len() + ENTRY_BYTES).sum::<usize>() <= MAX_STORED_BYTES
}
