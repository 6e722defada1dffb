//! An object as one flat list that borrows its text.

use std::borrow::Cow;
use std::cell::RefCell;

use super::Field;

/// Bounds memory at 14 MB a document. etcd stores 1.5 MiB, which is about 100,000 values of real manifests.
pub(super) const MAX_VALUES: usize = 250_000;
/// Past this, a document takes room for the most at once. Growing step by step would leave as much again in holes.
const MANY_VALUES: usize = 16_384;

/// The default is `null`, in which every field is absent.
#[derive(Default)]
pub struct Document<'a> {
    /// In document order, so a value's descendants follow it directly.
    pub(super) nodes: Vec<Node<'a>>,
    /// The text that cannot be borrowed: it has escapes, or came from a reader.
    unescaped: String,
    /// The ways to members that were asked for and are not there. Remembered so that they have a path too.
    pub(super) gaps: RefCell<Vec<Gap>>,
    pub(super) set_aside: SetAside<'a>,
}

/// The JSON text of the two large records that are not decoded with a review's object. Empty where it has none.
#[derive(Clone, Copy, Default)]
pub struct SetAside<'a> {
    pub managed_fields: &'a str,
    /// A string, with its quotes and escapes.
    pub last_applied: &'a str,
}

pub(super) struct Node<'a> {
    pub key: Key<'a>,
    pub value: Value<'a>,
    pub parent: u32,
    /// One past the last descendant, which is the next sibling.
    pub end: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Key<'a> {
    Name(Text<'a>),
    Index(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Text<'a>),
    List,
    Map,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Text<'a> {
    Borrowed(&'a str),
    Unescaped { start: u32, end: u32 },
}

#[derive(PartialEq)]
pub(super) struct Gap {
    /// The way to its parent, if that is absent too.
    pub parent: Option<u32>,
    pub name: Cow<'static, str>,
}

impl<'a> Document<'a> {
    /// A document that is put together from parts of others.
    pub fn build(fill: impl FnOnce(Slot<'_, 'a>)) -> Self {
        let mut document = Self::default();
        fill(document.push(0, Key::Index(0)));
        document
    }

    pub fn map_of(members: impl IntoIterator<Item = (&'a str, Field<'a>)>) -> Self {
        Self::build(|root| root.map(members, |slot, value| slot.copy(value)))
    }

    /// With a copy of all the text that it borrows. That is several times quicker than to decode from a reader.
    pub fn into_owned(self) -> Document<'static> {
        let mut owned = Document { unescaped: self.unescaped, ..Document::default() };
        let mut own = |text| match text {
            Text::Borrowed(text) => owned.keep(text),
            Text::Unescaped { start, end } => Text::Unescaped { start, end },
        };
        let nodes = self.nodes.into_iter().map(|Node { key, value, parent, end }| {
            let key = match key {
                Key::Name(name) => Key::Name(own(name)),
                Key::Index(index) => Key::Index(index),
            };
            let value = match value {
                Value::Text(text) => Value::Text(own(text)),
                Value::Null => Value::Null,
                Value::Bool(value) => Value::Bool(value),
                Value::Integer(number) => Value::Integer(number),
                Value::Float(number) => Value::Float(number),
                Value::List => Value::List,
                Value::Map => Value::Map,
            };
            Node { key, value, parent, end }
        });
        Document { nodes: nodes.collect(), ..owned }
    }

    pub fn root(&self) -> Field<'_> {
        Field::root(self)
    }

    #[inline]
    pub(super) fn push(&mut self, parent: u32, key: Key<'a>) -> Slot<'_, 'a> {
        if self.nodes.len() == MANY_VALUES {
            self.nodes.reserve_exact(MAX_VALUES.next_power_of_two() - MANY_VALUES);
        }
        let end = self.nodes.len() as u32 + 1;
        self.nodes.push(Node { key, value: Value::Null, parent, end });
        Slot(self)
    }

    pub(super) fn keep(&mut self, text: &str) -> Text<'a> {
        let start = self.unescaped.len() as u32;
        self.unescaped.push_str(text);
        Text::Unescaped { start, end: self.unescaped.len() as u32 }
    }

    #[inline]
    pub(super) fn text(&self, text: Text<'a>) -> &str {
        match text {
            Text::Borrowed(text) => text,
            Text::Unescaped { start, end } => &self.unescaped[start as usize..end as usize],
        }
    }
}

/// The last value of a document that is being written. It is `null` until it is filled.
pub struct Slot<'d, 'a>(pub(super) &'d mut Document<'a>);

impl<'a> Slot<'_, 'a> {
    pub fn copy(self, field: Field<'a>) {
        match field.value() {
            Value::List => self.list(field.items(), |slot, item| slot.copy(item)),
            Value::Map => self.map(field.members(), |slot, member| slot.copy(member)),
            Value::Text(_) => self.set(Value::Text(Text::Borrowed(field.text()))),
            scalar => self.set(*scalar),
        }
    }

    pub fn text(self, text: &'a str) {
        self.set(Value::Text(Text::Borrowed(text)));
    }

    pub fn list<T>(self, items: impl IntoIterator<Item = T>, mut fill: impl FnMut(Slot<'_, 'a>, T)) {
        self.nest(Value::List, |document, list| {
            (0..).zip(items).for_each(|(index, item)| fill(document.push(list, Key::Index(index)), item));
        });
    }

    pub fn map<T>(
        self,
        members: impl IntoIterator<Item = (impl Into<Cow<'a, str>>, T)>,
        mut fill: impl FnMut(Slot<'_, 'a>, T),
    ) {
        self.nest(Value::Map, |document, map| {
            for (name, member) in members {
                let name = match name.into() {
                    Cow::Borrowed(name) => Text::Borrowed(name),
                    Cow::Owned(name) => document.keep(&name),
                };
                fill(document.push(map, Key::Name(name)), member);
            }
        });
    }

    #[inline]
    pub(super) fn set(self, value: Value<'a>) {
        if let Some(node) = self.0.nodes.last_mut() {
            node.value = value;
        }
    }

    /// Makes it a list or a map, whose position `fill` is given to push the children under.
    #[inline]
    pub(super) fn nest<T>(self, value: Value<'a>, fill: impl FnOnce(&mut Document<'a>, u32) -> T) -> T {
        let at = self.0.nodes.len() - 1;
        self.0.nodes[at].value = value;
        let filled = fill(self.0, at as u32);
        self.0.nodes[at].end = self.0.nodes.len() as u32;
        filled
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_copy_has_every_value_under_its_new_path() {
        let source = Document::parse(r#"{"a\n":[null,true,1,0.5,"x\ty",{"b\"":{}}],"c":"plain"}"#).unwrap();
        let copy = Document::map_of([("first", source.root()), ("second", source.root().get("c"))]);
        let first = json!({"a\n": [null, true, 1, 0.5, "x\ty", {"b\"": {}}], "c": "plain"});
        assert_eq!(copy.root().to_value(), json!({"first": first, "second": "plain"}));
        assert_eq!(copy.root().get("first").get("c").path().to_string(), "first.c");
    }
}
