//! `[[namespaces]]` in `kn-usher.toml`: the defaults, limits, levels and waivers of some namespaces.
//!
//! [`judge`](super::judge) picks a request's entry. The guards `namespace-default` and `namespace-limit` act on it.

mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use globset::GlobMatcher;
use serde::Deserialize;

pub use parse::Checked;

use super::guards::Selector;
use crate::document::syntax::Parsed;
use crate::document::syntax::label_selector::LabelSelector;
use crate::finding::Level;
use crate::knative::config::Annotation;
use crate::knative::{Kind, Object};
use crate::world::Lister;

/// The API server puts it on every Namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// One entry. Read it through [`Checked`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NamespacePolicy {
    names: Option<Vec<Parsed<Pattern>>>,
    selector: Option<Parsed<LabelSelector>>,
    /// `None` for all rules but `namespace-limit`.
    pub waivers: Option<Vec<Parsed<RuleId>>>,
    pub rules: BTreeMap<Parsed<Selector>, Parsed<Level>>,
    pub limits: Limits,
    defaults: BTreeMap<Parsed<TableKey>, parse::Scalar>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    pub public: Option<bool>,
    pub max_scale: Option<std::num::NonZeroU32>,
    pub min_scale: Option<u32>,
    pub domains: Option<Vec<Parsed<Pattern>>>,
}

/// A name in which `*` stands for any text.
#[derive(Clone, Debug)]
pub struct Pattern(GlobMatcher);

#[derive(Clone, Debug)]
pub struct RuleId(pub &'static str);

/// A spelling in the table of labels and annotations.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct TableKey(String);

#[derive(Clone, Copy)]
pub struct KeyDefault<'a> {
    pub row: &'static Annotation,
    pub key: &'a str,
    pub value: &'a str,
}

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }

    pub fn text(&self) -> &str {
        self.0.glob().glob()
    }
}

impl NamespacePolicy {
    /// `None` if that depends on labels which are not in sight.
    pub fn covers(&self, world: Lister, namespace: &str) -> Option<bool> {
        if self.names.as_ref().is_some_and(|names| !names.iter().any(|name| name.0.matches(namespace))) {
            return Some(false);
        }
        let Some(Parsed(selector)) = &self.selector else { return Some(true) };
        let document = world.find(Kind::Namespace, "", namespace).found()?.document();
        let labels = document.root().labels();
        Some(selector.matches(|key| if key == NAME_LABEL { Some(namespace) } else { labels.find(key)?.as_str() }))
    }

    pub fn has_selector(&self) -> bool {
        self.selector.is_some()
    }

    pub fn defaults(&self) -> impl Iterator<Item = KeyDefault<'_>> {
        self.defaults.iter().filter_map(|(Parsed(TableKey(key)), value)| {
            Some(KeyDefault { row: Annotation::spelt(key)?, key, value: &value.0 })
        })
    }
}
