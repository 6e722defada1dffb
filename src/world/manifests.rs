//! Fills a world from files, which stand for the cluster that they would make.

use super::{Coverage, Meta, World};
use crate::document::Field;
use crate::knative::config::ConfigMap;
use crate::knative::{Kind, Object};

/// Kinds whose controllers make a Secret, with the path to its name. Where that is absent, it has the object's own.
const SECRET_MAKERS: &[(&str, &[&str])] = &[
    ("Certificate", &["spec", "secretName"]),
    ("ExternalSecret", &["spec", "target", "name"]),
    ("SealedSecret", &["spec", "template", "metadata", "name"]),
    ("VaultStaticSecret", &["spec", "destination", "name"]),
];

const GENERATORS: [(&str, Kind); 2] = [("secretGenerator", Kind::Secret), ("configMapGenerator", Kind::AnyConfigMap)];

impl World {
    /// Adds a manifest of any kind that has a row, which puts some of that kind in sight. `namespace` stands in
    /// for one that the object does not name.
    pub fn add(&mut self, object: Field, namespace: &str) {
        let written = (object.get("apiVersion").text(), object.get("kind").text());
        let is_knatives = || ConfigMap::named(object.name()).is_some();
        // Knative serves one version of each kind. Its neighbours serve several.
        let is_its_kind = |kind: &Kind| match kind.is_knatives() || kind.group().is_empty() {
            true => (kind.api_version(), kind.name()) == written,
            false => kind.name() == written.1 && object.kind() == Some(*kind),
        };
        for kind in Kind::all().filter(is_its_kind) {
            // Knative's own ConfigMaps say nothing of whether the inputs hold an application's, and the reverse.
            match kind {
                Kind::ConfigMap if !is_knatives() => continue,
                Kind::AnyConfigMap if is_knatives() => {}
                _ => self.store_mut(kind).set_coverage(None, Coverage::Some),
            }
            self.add_as(kind, object.name(), object, namespace);
        }
        if let Some((_, path)) = SECRET_MAKERS.iter().find(|(maker, _)| *maker == written.1) {
            let name = path.iter().fold(object, |field, key| field.get(key)).as_str().unwrap_or(object.name());
            self.add_as(Kind::Secret, name, object, namespace);
        }
        for (list, kind) in GENERATORS {
            for generated in object.find(list).into_iter().flat_map(Field::items) {
                self.add_as(kind, generated.get("name").text(), generated, namespace);
            }
        }
    }

    fn add_as(&mut self, kind: Kind, name: &str, object: Field, namespace: &str) {
        let meta = Meta { name: name.into(), ..Meta::read(kind, object, namespace) };
        if object.namespace().is_empty() && !meta.namespace.is_empty() {
            self.assumed_namespace.get_or_insert_with(|| namespace.into());
        }
        let is_whole = self.keeps_whole_objects;
        self.store_mut(kind).insert(meta, object, is_whole);
    }
}
