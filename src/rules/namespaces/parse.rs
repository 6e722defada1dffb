//! Refuses an entry that could not do what it says.

use std::str::FromStr;
use std::sync::Arc;

use globset::Glob;
use serde::{Deserialize, Deserializer, de};
use serde_json::json;

use super::{KeyDefault, NamespacePolicy, Pattern, RuleId, TableKey};
use crate::document::syntax::Quoted;
use crate::document::syntax::resemblance::nearest;
use crate::document::{Document, Step};
use crate::finding::{Certainty, Finding};
use crate::knative::config::Annotation;
use crate::knative::config::annotation::Place;
use crate::knative::{Kind, keys};
use crate::rules::guards::{Guard, Policy};
use crate::rules::{Endpoint, Request, Stage, judge};
use crate::world::World;

/// An entry that says which namespaces it is for, and whose defaults pass the rules.
#[derive(Clone, Debug)]
pub struct Checked(pub Arc<NamespacePolicy>);

impl<'de> Deserialize<'de> for Checked {
    /// Checks the entry inside a visitor, so that an error gets the line of this entry and not of the first.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entry;
        impl<'de> de::Visitor<'de> for Entry {
            type Value = Checked;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a table")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Checked, A::Error> {
                let entry = NamespacePolicy::deserialize(de::value::MapAccessDeserializer::new(map))?;
                entry.try_into().map_err(de::Error::custom)
            }
        }
        deserializer.deserialize_map(Entry)
    }
}

impl TryFrom<NamespacePolicy> for Checked {
    type Error = String;

    fn try_from(entry: NamespacePolicy) -> Result<Self, String> {
        if entry.names.is_none() && entry.selector.is_none() {
            return Err(r#"this entry is for no namespace. Give names or a selector, or names = ["*"] for all"#.into());
        }
        let is_doubled = |default: &KeyDefault| entry.defaults().filter(|other| other.row == default.row).count() > 1;
        if let Some(default) = entry.defaults().find(is_doubled) {
            return Err(format!("{} has a default in two spellings. Keep one", default.row.name()));
        }
        if entry.defaults().any(|it| it.key == keys::VISIBILITY && it.value != keys::CLUSTER_LOCAL) {
            return Err(format!("Knative reads only {} under {}. Use that", keys::CLUSTER_LOCAL, keys::VISIBILITY));
        }
        match fault_in_defaults(&entry) {
            Some(fault) => Err(format!("a Service with this entry's defaults has a fault: {fault}")),
            None => Ok(Self(entry.into())),
        }
    }
}

/// What a setting of the cluster or another object could put right is no fault here.
fn fault_in_defaults(entry: &NamespacePolicy) -> Option<Finding> {
    entry.defaults().next()?;
    let template = json!({"spec": {"containers": [{"image": "example.com/app"}]}});
    let mut service = json!({"metadata": {"name": "a", "namespace": "a"}, "spec": {"template": template}});
    for default in entry.defaults() {
        let map = match default.row.place() {
            Place::Labels => &mut service["metadata"]["labels"],
            Place::Annotations => &mut service["metadata"]["annotations"],
            _ => &mut service["spec"]["template"]["metadata"]["annotations"],
        };
        map[default.key] = default.value.into();
    }
    let only_limits = NamespacePolicy { limits: entry.limits.clone(), ..NamespacePolicy::default() };
    let policy = Policy { namespaces: [Checked(only_limits.into())].into(), ..Policy::default() };
    let document = Document::of(&service).ok()?;
    let is_excused = &|finding: &Finding| {
        let is_of_a_default =
            matches!(finding.path.0.last(), Some(Step::Key(key)) if entry.defaults().any(|it| it.key == key));
        !is_of_a_default || finding.config_map.is_some() || finding.certainty != Certainty::Certain
    };
    let request = Request { is_excused, ..Request::create(Kind::Service, "a", document.root()) };
    let stages = [Endpoint::Defaulting, Endpoint::ResourceValidation, Endpoint::Validate].map(Stage::Webhook);
    judge(World::default().lister(), &policy, &request, &stages).report.findings.into_iter().next()
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '.' | '*');
        let glob = Glob::new(text).ok().filter(|_| !text.is_empty() && text.chars().all(is_plain));
        glob.map(|glob| Self(glob.compile_matcher())).ok_or_else(|| {
            format!("{} matches no name. Use small letters, digits, dashes and dots, and * for any text", Quoted(text))
        })
    }
}

impl FromStr for RuleId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Guard::with_id(text).map(|guard| Self(guard.id))
    }
}

impl FromStr for TableKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Annotation::spelt(text).map(|_| Self(text.into())).ok_or_else(|| {
            let advice = match nearest(text, Annotation::all().map(Annotation::name)) {
                Some(meant) => format!("Did you mean {meant}?"),
                None => r#"Give a whole key in quotes, such as "autoscaling.knative.dev/max-scale""#.into(),
            };
            format!("{} is not a label or an annotation that Knative reads. {advice}", Quoted(text))
        })
    }
}

/// An annotation's value, which people write with quotes and without.
#[derive(Clone, Debug)]
pub(super) struct Scalar(pub String);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) if !text.is_empty() => Ok(Self(text)),
            value if value.is_number() || value.is_boolean() => Ok(Self(value.to_string())),
            _ => Err(de::Error::custom("expected the value of a label or an annotation, in quotes")),
        }
    }
}
