//! What a person wrote, kept as compact text so that the guards can judge a stored object.

use serde::Serialize;

use crate::api::keys;
use crate::json::{Document, Field};

/// An object without its status, its Pod and kubectl's copy of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt(Box<str>);

#[derive(Serialize)]
#[serde(untagged)]
enum Part<'a> {
    Whole(Field<'a>),
    Members(std::collections::BTreeMap<&'a str, Part<'a>>),
}

impl Excerpt {
    pub fn of(object: Field) -> Self {
        let part = trim(
            object,
            &[&["status"], &["metadata", "annotations", keys::LAST_APPLIED], &["spec", "template", "spec"]],
        );
        // Cannot fail: every key is a string.
        Self(serde_json::to_string(&part).unwrap_or_default().into())
    }

    pub fn document(&self) -> Document<'_> {
        // Cannot fail: the text was written from a document.
        Document::parse(&self.0).unwrap_or_default()
    }
}

fn trim<'a>(field: Field<'a>, unwanted: &[&[&str]]) -> Part<'a> {
    if unwanted.is_empty() || !field.is_map() {
        return Part::Whole(field);
    }
    let kept = field.members().filter(|(key, _)| !unwanted.contains(&&[*key][..])).map(|(key, member)| {
        let below: Vec<_> = unwanted.iter().filter_map(|path| path.strip_prefix(&[key])).collect();
        (key, trim(member, &below))
    });
    Part::Members(kept.collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keeps_all_but_the_bulk() {
        let object = json!({
            "metadata": {"name": "cart", "annotations": {keys::LAST_APPLIED: "{}", "status": "kept"}},
            "spec": {"template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": []}}, "traffic": [{}]},
            "status": {"url": "http://cart"},
        });
        let expected = json!({
            "metadata": {"name": "cart", "annotations": {"status": "kept"}},
            "spec": {"template": {"metadata": {"labels": {"a": "b"}}}, "traffic": [{}]},
        });
        assert_eq!(Excerpt::of(Document::of(&object).unwrap().root()).document().root().to_value(), expected);
    }
}
