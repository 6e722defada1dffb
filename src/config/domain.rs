//! `config-domain`: each key is a domain, and its value selects the Routes that get it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::data::Data;
use crate::json::Field;

#[derive(Default)]
pub struct Domains(BTreeMap<String, Selection>);

#[derive(Default, Deserialize)]
struct Selection {
    #[serde(default)]
    selector: BTreeMap<String, String>,
}

impl Domains {
    pub(super) fn parse(data: &mut Data) -> Self {
        let mut domains = BTreeMap::new();
        for (domain, field) in data.fields.members().filter(|(key, _)| *key != "_example") {
            match serde_saphyr::from_str::<Option<Selection>>(field.text()) {
                Ok(selection) => drop(domains.insert(domain.to_owned(), selection.unwrap_or_default())),
                Err(_) => data.report.error(field, format_args!("{field} is not YAML with a selector of labels")),
            }
        }
        Self(domains)
    }

    /// The most specific match, and of those the first by name. Without one, a Route stays inside the cluster.
    pub fn for_labels(&self, labels: Field) -> Option<&str> {
        let has = |(key, value): (&String, &String)| labels.find(key).is_some_and(|label| label.text() == value);
        let matching = self.0.iter().filter(|(_, selection)| selection.selector.iter().all(has));
        matching.min_by_key(|(_, selection)| Reverse(selection.selector.len())).map(|(domain, _)| domain.as_str())
    }
}
