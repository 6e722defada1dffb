//! Part of an object, kept as compressed JSON so that the guards can judge it later.

use lz4_flex::block::{compress_prepend_size, decompress_size_prepended, uncompressed_size};
use serde::{Serialize, Serializer};

use crate::document::syntax::effort;
use crate::document::{Document, Field};
use crate::knative::{Keep, keys};

const UNWRITTEN: &[&[&str]] = &[&["status"], &["metadata", "annotations", keys::LAST_APPLIED]];

/// To decode an excerpt, and to judge it.
const EFFORT_PER_BYTE: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt(Box<[u8]>);

impl Excerpt {
    pub(super) fn of(object: Field, keep: Keep) -> Option<Self> {
        let part = match keep {
            Keep::AllButStatus => Part { field: object, paths: UNWRITTEN.to_vec(), keeps_them: false },
            Keep::Fields(paths) => Part { field: object, paths: paths.to_vec(), keeps_them: true },
            Keep::NoText | Keep::Names => return None,
        };
        Self::whole(part)
    }

    pub(super) fn whole(value: impl Serialize) -> Option<Self> {
        // A copy, as shrinking in place would leave the heap full of scraps.
        Some(Self(compress_prepend_size(&serde_json::to_vec(&value).ok()?)[..].into()))
    }

    /// The length of the JSON, uncompressed.
    pub fn bytes(&self) -> usize {
        uncompressed_size(&self.0).map_or(0, |(size, _)| size)
    }

    pub fn document(&self) -> Document<'static> {
        effort::spend(self.bytes() * EFFORT_PER_BYTE);
        // Neither step can fail, as we wrote this from a document.
        let json = decompress_size_prepended(&self.0).unwrap_or_default();
        Document::parse(str::from_utf8(&json).unwrap_or_default()).unwrap_or_default().into_owned()
    }
}

/// A value with only those paths, or with all others.
struct Part<'a> {
    field: Field<'a>,
    paths: Vec<&'static [&'static str]>,
    keeps_them: bool,
}

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.paths.iter().all(|path| path.is_empty()) || self.field.is_empty() {
            return self.field.serialize(serializer);
        }
        if self.field.is_list() {
            return serializer.collect_seq(self.field.items().map(|field| Part {
                field,
                paths: self.paths.clone(),
                ..*self
            }));
        }
        serializer.collect_map(self.field.members().filter_map(|(key, field)| {
            let below = self.paths.iter().filter_map(|path| path.split_first().filter(|(first, _)| **first == key));
            let paths: Vec<_> = below.map(|(_, rest)| rest).collect();
            let is_kept = if self.keeps_them { !paths.is_empty() } else { !paths.iter().any(|path| path.is_empty()) };
            is_kept.then_some((key, Part { field, paths, ..*self }))
        }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keeps_what_the_row_says() {
        let object = json!({
            "metadata": {"name": "cart", "annotations": {keys::LAST_APPLIED: "{}", "status": "kept"}},
            "spec": {"template": {"spec": {"containers": []}}, "traffic": [{}]},
            "status": {"url": "http://cart"},
        });
        let kept = |keep| Some(Excerpt::of(Document::of(&object).unwrap().root(), keep)?.document().root().to_value());
        let written = json!({"metadata": {"name": "cart", "annotations": {"status": "kept"}}, "spec": object["spec"]});
        assert_eq!(kept(Keep::AllButStatus), Some(written));
        assert_eq!(
            kept(Keep::Fields(&[&["metadata", "name"], &["status"], &["data", "absent"]])),
            Some(json!({"metadata": {"name": "cart"}, "status": object["status"]}))
        );
        assert_eq!(kept(Keep::Names), None);
    }
}
