//! JSON, which is not quite YAML to kubectl: it may hold surrogate pairs and long keys.

use std::borrow::Cow;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Broken, Content, MAX_DEPTH, Member, Node, Span, scalar};

/// `None` if the document at `span` of a file's text is no JSON object.
pub fn parse(text: &str, span: Span) -> Option<Result<Node<'_>, Broken>> {
    let document = Some(text[span].trim_start()).filter(|document| document.starts_with('{'))?;
    Some(node(text, serde_json::from_str(document).ok()?, 0))
}

/// A raw value is a slice of the text, which gives its place.
fn node<'a>(text: &'a str, raw: &'a RawValue, depth: usize) -> Result<Node<'a>, Broken> {
    let written = raw.get();
    let start = written.as_ptr().addr() - text.as_ptr().addr();
    let span = start..start + written.len();
    if depth > MAX_DEPTH {
        return Err(Broken::too_deep(span));
    }
    let broken = |error: serde_json::Error| Broken::new(span.clone(), format!("this is not valid JSON: {error}"));
    let content = match written.as_bytes().first() {
        Some(b'{') => {
            let mut members = Vec::new();
            for (name, value) in serde_json::Deserializer::from_str(written).deserialize_map(Pairs).map_err(broken)? {
                if let Node { content: Content::Text(name), span: name_span } = node(text, name, depth)? {
                    members.push(Member::new(name, name_span, node(text, value, depth + 1)?));
                }
            }
            Content::map(members)
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(written).map_err(broken)?;
            Content::List(items.into_iter().map(|item| node(text, item, depth + 1)).collect::<Result<_, _>>()?)
        }
        Some(b'"') if written.contains('\\') => {
            Content::Text(Cow::Owned(serde_json::from_str(written).map_err(broken)?))
        }
        Some(b'"') => Content::Text(written[1..written.len() - 1].into()),
        _ => scalar::resolve(written.into()),
    };
    Ok(Node { content, span })
}

struct Pairs;

impl<'a> Visitor<'a> for Pairs {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| members.next_entry().transpose()).collect()
    }
}
