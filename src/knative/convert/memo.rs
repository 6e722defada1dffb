//! The annotation in which an object carries what its present version cannot hold.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Unconvertible;
use super::gateways::Nested;
use crate::document::syntax::Quoted;
use crate::knative::MAX_ANNOTATIONS_KIBIBYTES;

const ANNOTATION: &str = "kn-usher.io/conversion";

/// Stored in clusters, so a field here is never renamed or given a new meaning.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Memo {
    /// On v1alpha1: the fields that only v1beta1 has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Value>,
    /// On v1alpha1: v1beta1 held `spec.resources` by itself, so it needs no copy.
    #[serde(skip_serializing_if = "is_default")]
    pub holds_resources: bool,

    /// On v1beta1: a copy of `spec.resources`, which the CRDs of operators 1.3 to 1.5 prune.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Copied>,
    /// On v1beta1: what became of the top-level gateway settings.
    #[serde(skip_serializing_if = "is_default")]
    pub gateways: Nested,
    /// On v1beta1: fields that v1alpha1 held although its last CRD has no place for them. They go home as they came.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undeclared: Option<Copied>,
}

/// A part that the object keeps too. As text, since a second tree could double the memory that a conversion takes.
#[derive(Serialize, Deserialize)]
pub struct Copied(Box<RawValue>);

impl Copied {
    pub fn of(part: &Value) -> Option<Self> {
        serde_json::value::to_raw_value(part).ok().map(Self)
    }

    pub fn into_value(self) -> Result<Value, Unconvertible> {
        serde_json::from_str(self.0.get()).map_err(damaged)
    }
}

fn damaged(error: serde_json::Error) -> Unconvertible {
    let error = error.to_string();
    let cause = Quoted(&error).cut();
    Unconvertible(format!("the annotation {ANNOTATION} is damaged ({cause}). Restore it or remove it"))
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Memo {
    pub fn take(object: &mut Value) -> Result<Self, Unconvertible> {
        let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else {
            return Ok(Self::default());
        };
        let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) else {
            return Ok(Self::default());
        };
        let Some(text) = annotations.remove(ANNOTATION) else { return Ok(Self::default()) };
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
        let text = text.as_str().unwrap_or_default();
        if text.len() > MAX_ANNOTATIONS_KIBIBYTES << 10 {
            let limit = format_args!("over the {MAX_ANNOTATIONS_KIBIBYTES} KiB that Kubernetes allows");
            return Err(Unconvertible(format!("the annotation {ANNOTATION} is {limit}. Restore it or remove it")));
        }
        serde_json::from_str(text).map_err(damaged)
    }

    pub fn attach(self, object: &mut Value) -> Result<(), Unconvertible> {
        let text = serde_json::to_string(&self).map_err(|error| Unconvertible(error.to_string()))?;
        if text == "{}" {
            return Ok(());
        }
        let annotations = super::map_at(object, &["metadata", "annotations"])?;
        annotations.insert(ANNOTATION.to_owned(), text.into());
        let size: usize = annotations.iter().map(|(key, text)| key.len() + text.as_str().map_or(0, str::len)).sum();
        if size > MAX_ANNOTATIONS_KIBIBYTES << 10 {
            return Err(Unconvertible(format!(
                "what the other version cannot hold would take the annotations past their \
                 {MAX_ANNOTATIONS_KIBIBYTES} KiB. Use v1beta1 alone"
            )));
        }
        Ok(())
    }
}
