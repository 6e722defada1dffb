//! How the operator writes a KnativeServing's `spec.config` into the ConfigMaps.

use std::collections::BTreeMap;

use crate::document::{Document, Field};

/// The section that the operator lays over a ConfigMap: `config-X`, even empty, hides `X`.
pub fn section_of<'a>(serving: Field<'a>, config_map: &'static str) -> Field<'a> {
    let config = serving.get("spec").get("config");
    config.get(config_map).present().unwrap_or_else(|| config.get(config_map.trim_start_matches("config-")))
}

/// A ConfigMap's `data` with `section` laid over it. The operator takes back the keys that only `earlier_section` had.
pub fn laid_over<'a>(data: Field<'a>, section: Field<'a>, earlier_section: Field) -> Document<'a> {
    let mut members = BTreeMap::from_iter(data.members());
    earlier_section.members().for_each(|(key, _)| _ = members.remove(key));
    // A KnativeServing drops a null, and a ConfigMap keeps it as the empty text.
    members.extend(section.members().filter(|(_, value)| value.exists()));
    Document::build(|root| root.map(members, |slot, it| if it.exists() { slot.copy(it) } else { slot.text("") }))
}
