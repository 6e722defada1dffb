//! Decodes a document in one pass, within limits, and passes over what no rule reads.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::nodes::{Document, Key, MAX_VALUES, Slot, Text, Value};

/// `check` and `migrate` copy an object into a tree.
const MAX_MAPS: usize = 100_000;
/// Holds a typical Service without growing.
const USUAL_VALUES: usize = 256;

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

impl<'a> Document<'a> {
    pub fn parse(json: &'a str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(json)
    }

    pub fn of(value: &'a serde_json::Value) -> Result<Self, serde_json::Error> {
        Self::deserialize(value)
    }

    fn read<'de: 'a, D: Deserializer<'de>>(reader: D, place: Place) -> Result<Self, D::Error> {
        let mut document = Self::default();
        document.nodes.reserve_exact(USUAL_VALUES);
        reader.deserialize_any(Decoder { slot: document.push(0, Key::Index(0)), place })?;
        let maps = || document.nodes.iter().filter(|node| node.value == Value::Map).count();
        if document.nodes.len() > MAX_MAPS && maps() > MAX_MAPS {
            return Err(de::Error::custom(format_args!("the object has more than {MAX_MAPS} maps")));
        }
        Ok(document)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Document<'a> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        Self::read(reader, Place::Object { is_reviewed: false })
    }
}

/// An object in a review. kubectl's copy of it reads as empty text: that is a third of the bytes, and full of escapes.
#[derive(Default)]
pub struct Reviewed<'a>(pub Document<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for Reviewed<'a> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        Document::read(reader, Place::Object { is_reviewed: true }).map(Self)
    }
}

impl<'a> Slot<'_, 'a> {
    /// For text that we wrote ourselves.
    pub(super) fn parse(self, json: &'a [u8]) {
        let decoder = Decoder { slot: self, place: Place::Edit };
        serde_json::Deserializer::from_slice(json).deserialize_any(decoder).unwrap_or_default();
    }
}

/// As much of a value's path as decides how it is read.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Object {
        is_reviewed: bool,
    },
    Metadata {
        is_reviewed: bool,
    },
    ReviewedAnnotations,
    LastApplied,
    /// Often half of the object, and left out whole.
    ManagedFields {
        is_reviewed: bool,
    },
    Elsewhere,
    /// Adds to a document that has met the limits.
    Edit,
}

impl Place {
    #[inline]
    fn inside(self, name: &str) -> Self {
        match self {
            Self::Elsewhere | Self::Edit => self,
            Self::Object { is_reviewed } if name == "metadata" => Self::Metadata { is_reviewed },
            Self::Metadata { is_reviewed } if name == "managedFields" => Self::ManagedFields { is_reviewed },
            Self::Metadata { is_reviewed: true } if name == "annotations" => Self::ReviewedAnnotations,
            Self::ReviewedAnnotations if name == LAST_APPLIED => Self::LastApplied,
            _ => Self::Elsewhere,
        }
    }
}

/// Fills a slot with the next value of the input, and all inside it.
struct Decoder<'d, 'a> {
    slot: Slot<'d, 'a>,
    place: Place,
}

impl<'a> Decoder<'_, 'a> {
    #[inline]
    fn set<E>(self, value: Value<'a>) -> Result<(), E> {
        self.slot.set(value);
        Ok(())
    }
}

impl<'de: 'a, 'a> DeserializeSeed<'de> for Decoder<'_, 'a> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        if self.slot.0.nodes.len() > MAX_VALUES && self.place != Place::Edit {
            return Err(de::Error::custom(format_args!("the object has more than {MAX_VALUES} values")));
        }
        match self.place {
            Place::ManagedFields { is_reviewed } => {
                self.slot.0.nodes.pop();
                if !is_reviewed {
                    return IgnoredAny::deserialize(reader).map(drop);
                }
                <&RawValue>::deserialize(reader).map(|json| self.slot.0.set_aside.managed_fields = json.get())
            }
            Place::LastApplied => match <&RawValue>::deserialize(reader)? {
                text if text.get().starts_with('"') => {
                    self.slot.0.set_aside.last_applied = text.get();
                    self.set(Value::Text(Text::Borrowed("")))
                }
                other => other.deserialize_any(self).map_err(de::Error::custom),
            },
            _ => reader.deserialize_any(self),
        }
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Decoder<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.set(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.set(Value::Integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.set(i64::try_from(value).map_or(Value::Float(value as f64), Value::Integer))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.set(Value::Float(value))
    }

    #[inline]
    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<(), E> {
        self.set(Value::Text(Text::Borrowed(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        let text = self.slot.0.keep(value);
        self.set(Value::Text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let place = self.place.inside("");
        self.slot.nest(Value::List, |document, list| {
            let mut index = 0;
            while items.next_element_seed(Decoder { slot: document.push(list, Key::Index(index)), place })?.is_some() {
                index += 1;
            }
            // The slot that found no item.
            document.nodes.pop();
            Ok(())
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        self.slot.nest(Value::Map, |document, map| {
            while let Some(name) = members.next_key_seed(Name(document))? {
                let place = self.place.inside(document.text(name));
                members.next_value_seed(Decoder { slot: document.push(map, Key::Name(name)), place })?;
            }
            Ok(())
        })
    }
}

/// Reads a member's key.
struct Name<'d, 'a>(&'d mut Document<'a>);

impl<'de: 'a, 'a> DeserializeSeed<'de> for Name<'_, 'a> {
    type Value = Text<'a>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Text<'a>, D::Error> {
        reader.deserialize_str(self)
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Name<'_, 'a> {
    type Value = Text<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_borrowed_str<E>(self, name: &'de str) -> Result<Text<'a>, E> {
        Ok(Text::Borrowed(name))
    }

    fn visit_str<E>(self, name: &str) -> Result<Text<'a>, E> {
        Ok(self.0.keep(name))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_objects_own_managed_fields_are_skipped() {
        let json = r#"{"metadata":{"managedFields":[1],"labels":{"managedFields":"x"}},"spec":{"managedFields":2}}"#;
        let document = Document::parse(json).unwrap();
        assert_eq!(
            document.root().to_value(),
            json!({"metadata": {"labels": {"managedFields": "x"}}, "spec": {"managedFields": 2}})
        );
    }

    #[test]
    fn a_review_loses_only_the_text_of_kubectls_copy() {
        let object = |copy| {
            let template = json!({"metadata": {"annotations": {LAST_APPLIED: "kept"}}});
            json!({"metadata": {"annotations": {LAST_APPLIED: copy, "a": "b"}}, "spec": {"template": template}})
        };
        for (written, read) in [(json!("{\"a\":1}"), json!("")), (json!([7]), json!([7]))] {
            let text = object(written.clone()).to_string();
            assert_eq!(serde_json::from_str::<Reviewed>(&text).unwrap().0.root().to_value(), object(read));
            assert_eq!(Document::parse(&text).unwrap().root().to_value(), object(written));
        }
    }

    #[test]
    fn size_and_depth_are_bounded() {
        let list_of = |count: usize| format!("[{}0]", "0,".repeat(count - 1));
        assert_eq!(Document::parse(&list_of(MAX_VALUES - 1)).unwrap().root().items().count(), MAX_VALUES - 1);
        assert!(Document::parse(&list_of(MAX_VALUES)).err().unwrap().to_string().contains("more than 250000 values"));
        let deep = "[".repeat(10_000);
        assert!(Document::parse(&deep).err().unwrap().to_string().contains("recursion limit"));
    }
}
