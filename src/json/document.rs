//! Decodes an object into one flat list that borrows its text from the input.

use std::borrow::{Borrow, Cow};
use std::cell::RefCell;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Field;

/// Bounds memory at 14 MB a document. etcd stores 1.5 MiB, which is about 100,000 values of real manifests.
const MAX_VALUES: usize = 250_000;

/// A few rules copy an object into a tree, where even a map of one member takes most of a kilobyte.
const MAX_MAPS: usize = 100_000;

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Holds a typical Service without growing.
const USUAL_VALUES: usize = 128;

/// The default is `null`, in which every field is absent.
#[derive(Default)]
pub struct Document<'a> {
    /// In document order, so a value's descendants follow it directly.
    pub(super) nodes: Vec<Node<'a>>,
    /// Members that were asked for and are not there. Remembered so that they have a path too.
    pub(super) gaps: RefCell<Vec<Gap>>,
}

pub(super) struct Node<'a> {
    pub key: Key<'a>,
    pub value: Value<'a>,
    pub parent: u32,
    /// One past the last descendant, which is the next sibling.
    pub end: u32,
}

pub(super) enum Key<'a> {
    Name(Cow<'a, str>),
    Index(u32),
}

pub(super) enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Cow<'a, str>),
    List,
    Map,
}

pub(super) struct Gap {
    pub parent: u32,
    pub name: Cow<'static, str>,
}

impl<'a> Document<'a> {
    pub fn parse(json: &'a str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(json)
    }

    pub fn of(value: &'a serde_json::Value) -> Result<Self, serde_json::Error> {
        Self::deserialize(value)
    }

    pub fn root(&self) -> Field<'_> {
        Field::root(self)
    }
}

/// A document without kubectl's copy of the object, and with only the `version` of its status. The guards read no more
/// of a stored object either.
#[derive(Default)]
pub struct LeanDocument<'a>(Document<'a>);

impl<'a> Borrow<Document<'a>> for LeanDocument<'a> {
    fn borrow(&self) -> &Document<'a> {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for LeanDocument<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Document::read(deserializer, true).map(Self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Document<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(deserializer, false)
    }
}

impl<'a> Document<'a> {
    fn read<'de: 'a, D: Deserializer<'de>>(deserializer: D, is_lean: bool) -> Result<Self, D::Error> {
        let mut nodes = Vec::with_capacity(USUAL_VALUES);
        Append { nodes: &mut nodes, key: Key::Index(0), parent: 0, is_lean }.deserialize(deserializer)?;
        if nodes.len() > MAX_MAPS && nodes.iter().filter(|node| matches!(node.value, Value::Map)).count() > MAX_MAPS {
            return Err(de::Error::custom(format_args!("the object has more than {MAX_MAPS} maps")));
        }
        Ok(Self { nodes, gaps: RefCell::default() })
    }
}

/// Appends the next value of the input, and all inside it.
struct Append<'n, 'a> {
    nodes: &'n mut Vec<Node<'a>>,
    key: Key<'a>,
    parent: u32,
    is_lean: bool,
}

impl<'n, 'a> Append<'n, 'a> {
    fn push<E: de::Error>(self, value: Value<'a>) -> Result<(&'n mut Vec<Node<'a>>, u32), E> {
        if self.nodes.len() >= MAX_VALUES {
            return Err(E::custom(format_args!("the object has more than {MAX_VALUES} values")));
        }
        let at = self.nodes.len() as u32;
        self.nodes.push(Node { key: self.key, value, parent: self.parent, end: at + 1 });
        Ok((self.nodes, at))
    }

    fn scalar<E: de::Error>(self, value: Value<'a>) -> Result<(), E> {
        self.push(value).map(drop)
    }
}

impl<'de: 'a, 'a> DeserializeSeed<'de> for Append<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Append<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.scalar(Value::Bool(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.scalar(Value::Integer(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.scalar(i64::try_from(value).map_or(Value::Float(value as f64), Value::Integer))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.scalar(Value::Float(value))
    }

    fn visit_borrowed_str<E: de::Error>(self, value: &'de str) -> Result<(), E> {
        self.scalar(Value::Text(Cow::Borrowed(value)))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.scalar(Value::Text(Cow::Owned(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let is_lean = self.is_lean;
        let (nodes, parent) = self.push(Value::List)?;
        let mut index = 0;
        while items.next_element_seed(Append { nodes, key: Key::Index(index), parent, is_lean })?.is_some() {
            index += 1;
        }
        nodes[parent as usize].end = nodes.len() as u32;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let is_top = |part| self.parent == 0 && matches!(&self.key, Key::Name(name) if name == part);
        let (is_metadata, is_status, is_lean) = (is_top("metadata"), is_top("status"), self.is_lean);
        let (nodes, parent) = self.push(Value::Map)?;
        while let Some(Name(name)) = members.next_key()? {
            // Often half of the object, and no rule reads it.
            let is_unread = is_metadata && name == "managedFields";
            if is_unread || is_lean && (name == LAST_APPLIED || is_status && name != "version") {
                members.next_value::<IgnoredAny>()?;
            } else {
                members.next_value_seed(Append { nodes, key: Key::Name(name), parent, is_lean })?;
            }
        }
        nodes[parent as usize].end = nodes.len() as u32;
        Ok(())
    }
}

/// A bare `Cow` always copies. This one borrows unless the key holds an escape.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_objects_own_managed_fields_are_skipped() {
        let json = r#"{"metadata":{"managedFields":[1],"labels":{"managedFields":"x"}},"spec":{"managedFields":2}}"#;
        let document = Document::parse(json).unwrap();
        assert_eq!(
            document.root().to_value(),
            serde_json::json!({"metadata": {"labels": {"managedFields": "x"}}, "spec": {"managedFields": 2}})
        );
    }

    #[test]
    fn a_lean_document_drops_only_what_no_guard_reads() {
        let object = |annotations, status| serde_json::json!({"metadata": {"annotations": annotations}, "spec": {"status": {"a": 1}}, "status": status});
        let whole = object(
            serde_json::json!({LAST_APPLIED: "{}", "a": "b"}),
            serde_json::json!({"version": "1.2", "url": "u"}),
        );
        let lean = object(serde_json::json!({"a": "b"}), serde_json::json!({"version": "1.2"}));
        assert_eq!(LeanDocument::deserialize(&whole).unwrap().0.root().to_value(), lean);
    }

    #[test]
    fn size_and_depth_are_bounded() {
        let wide = format!("[{}0]", "0,".repeat(MAX_VALUES));
        assert!(Document::parse(&wide).err().unwrap().to_string().contains("more than 250000 values"));
        let deep = "[".repeat(10_000);
        assert!(Document::parse(&deep).err().unwrap().to_string().contains("recursion limit"));
    }
}
