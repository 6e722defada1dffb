//! `config-domain`: each key is a domain, and its value selects the Routes that get it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::table::domain::DOMAINS;
use super::{Values, embedded};
use crate::knative::schema::embedded::DOMAIN;

/// The labels that each domain asks for.
#[derive(Default)]
pub struct Domains(BTreeMap<String, Vec<(String, String)>>);

impl Domains {
    pub(super) fn new(values: Values) -> Self {
        let domains = values.all(DOMAINS).filter_map(|(domain, text)| {
            let value = embedded::value(text, DOMAIN)?;
            Some((domain.into(), embedded::selector(&value).map(|(key, value)| (key.into(), value.into())).collect()))
        });
        Self(domains.collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[(String, String)])> {
        self.0.iter().map(|(domain, selector)| (&**domain, &**selector))
    }

    pub fn selector(&self, domain: &str) -> Option<&[(String, String)]> {
        self.0.get(domain).map(Vec::as_slice)
    }

    /// The most specific match, and of those the first by name. Without one, a Route stays inside the cluster.
    pub fn for_labels<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> Option<&str> {
        let has = |(key, value): &(String, String)| label(key) == Some(value);
        let matching = self.0.iter().filter(|(_, selector)| selector.iter().all(has));
        matching.min_by_key(|(_, selector)| Reverse(selector.len())).map(|(domain, _)| domain.as_str())
    }
}
