//! A cursor into a document.

use std::borrow::Cow;
use std::fmt;

use json_patch::jsonptr::Token;
use serde::ser::{Serialize, Serializer};

use super::document::{Document, Gap, Key, Node, Value};
use super::{Path, Step};
use crate::syntax::Quoted;

/// Marks a position as an index into the document's gaps, not its nodes.
const GAP: u32 = 1 << 31;

/// A place in an object, whether or not it holds a value.
///
/// Reading never fails. As in Go, `null` counts as absent; and a value of another type reads as absent too.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    document: &'a Document<'a>,
    at: u32,
}

impl<'a> Field<'a> {
    pub(super) fn root(document: &'a Document<'a>) -> Self {
        Self { document, at: 0 }
    }

    /// A field that holds nothing, and lives as long as `beside`.
    pub fn absent(beside: Self) -> Self {
        Self::root(beside.document).gap(Cow::Borrowed(""))
    }

    fn node(self) -> Option<&'a Node<'a>> {
        self.document.nodes.get(self.at as usize)
    }

    fn value(self) -> &'a Value<'a> {
        self.node().map_or(&Value::Null, |node| &node.value)
    }

    fn children(self) -> impl Iterator<Item = (Self, &'a Node<'a>)> + Clone {
        let (mut at, end) = self.node().map_or((0, 0), |node| (self.at + 1, node.end));
        std::iter::from_fn(move || {
            let node = self.document.nodes[..end as usize].get(at as usize)?;
            let child = Self { at, ..self };
            at = node.end;
            Some((child, node))
        })
    }

    fn gap(self, name: Cow<'static, str>) -> Self {
        let mut gaps = self.document.gaps.borrow_mut();
        gaps.push(Gap { parent: self.at, name });
        Self { at: GAP | (gaps.len() as u32 - 1), ..self }
    }

    /// The member of that name, there or not.
    pub fn get(self, name: &'static str) -> Self {
        self.find(name).unwrap_or_else(|| self.gap(Cow::Borrowed(name)))
    }

    /// As [`get`](Self::get), for a name known only at run time.
    pub fn entry(self, name: &str) -> Self {
        self.find(name).unwrap_or_else(|| self.gap(Cow::Owned(name.to_owned())))
    }

    /// The member of that name if it is written down, even as `null`.
    pub fn find(self, name: &str) -> Option<Self> {
        self.members().find(|(key, _)| *key == name).map(|(_, member)| member)
    }

    /// The first of several spellings that is written down.
    pub fn first_of(self, names: &[&str]) -> Option<Self> {
        names.iter().find_map(|name| self.find(name))
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        self.children().map_while(|(child, node)| match &node.key {
            Key::Name(name) => Some((&**name, child)),
            Key::Index(_) => None,
        })
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.children().map_while(|(child, node)| matches!(node.key, Key::Index(_)).then_some(child))
    }

    /// The name under which the value is written down; empty for anything else.
    pub fn key(self) -> &'a str {
        match self.node() {
            Some(Node { key: Key::Name(name), .. }) => name,
            _ => "",
        }
    }

    pub fn exists(self) -> bool {
        !matches!(self.value(), Value::Null)
    }

    pub fn present(self) -> Option<Self> {
        self.exists().then_some(self)
    }

    pub fn is_map(self) -> bool {
        matches!(self.value(), Value::Map)
    }

    pub fn is_list(self) -> bool {
        matches!(self.value(), Value::List)
    }

    /// Has no items or members.
    pub fn is_empty(self) -> bool {
        self.children().next().is_none()
    }

    /// Even as `null`.
    pub(super) fn is_written(self) -> bool {
        self.node().is_some()
    }

    pub(super) fn is_item(self) -> bool {
        self.at != 0 && matches!(self.node(), Some(Node { key: Key::Index(_), .. }))
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self.value() {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The string, or Go's zero value for one.
    pub fn text(self) -> &'a str {
        self.as_str().unwrap_or_default()
    }

    pub fn as_i64(self) -> Option<i64> {
        match *self.value() {
            Value::Integer(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_f64(self) -> Option<f64> {
        match *self.value() {
            Value::Integer(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_bool(self) -> Option<bool> {
        match *self.value() {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_true(self) -> bool {
        self.as_bool() == Some(true)
    }

    pub fn to_value(self) -> serde_json::Value {
        // Cannot fail: every key is a string.
        serde_json::to_value(self).unwrap_or_default()
    }

    pub fn parent(self) -> Option<Self> {
        let at = match self.node() {
            _ if self.at == 0 => return None,
            Some(node) => node.parent,
            None => self.document.gaps.borrow()[(self.at ^ GAP) as usize].parent,
        };
        Some(Self { at, ..self })
    }

    /// The step from the parent to here.
    pub(super) fn step(self) -> Step {
        match self.node().map(|node| &node.key) {
            Some(Key::Name(name)) => Step::Key(name.to_string()),
            Some(Key::Index(index)) => Step::Index(*index as usize),
            None => Step::Key(self.document.gaps.borrow()[(self.at ^ GAP) as usize].name.to_string()),
        }
    }

    /// That step as part of a JSON Pointer. Every default has one, so it is not copied on the way.
    pub(super) fn write_token(self, pointer: &mut String) {
        let gaps = self.document.gaps.borrow();
        let token = match self.node().map(|node| &node.key) {
            Some(Key::Name(name)) => Token::new(&**name),
            Some(Key::Index(index)) => Token::from(*index as usize),
            None => Token::new(&*gaps[(self.at ^ GAP) as usize].name),
        };
        pointer.extend(["/", token.encoded()]);
    }

    pub fn path(self) -> Path {
        self.path_of(Self::step)
    }

    /// With each key cut to what a message shows of it, as a thousand findings can lie under one very long key.
    pub fn short_path(self) -> Path {
        self.path_of(|field| match field.key() {
            "" => field.step(),
            key => Step::Key(Quoted(key).cut_short().into()),
        })
    }

    fn path_of(self, step: impl Fn(Self) -> Step) -> Path {
        let mut steps = Vec::new();
        let mut field = self;
        while let Some(parent) = field.parent() {
            steps.push(step(field));
            field = parent;
        }
        steps.reverse();
        Path(steps)
    }
}

impl Serialize for Field<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value() {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Integer(number) => serializer.serialize_i64(*number),
            Value::Float(number) => serializer.serialize_f64(*number),
            Value::Text(text) => serializer.serialize_str(text),
            Value::List => serializer.collect_seq(self.items()),
            Value::Map => serializer.collect_map(self.members()),
        }
    }
}

/// The value as a message shows it: short, on one line, with text in quotes.
impl fmt::Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.value() {
            Value::Null => f.write_str("nothing"),
            Value::Bool(value) => value.fmt(f),
            Value::Integer(number) => number.fmt(f),
            Value::Float(number) => write!(f, "{number:?}"),
            Value::Text(text) => Quoted(text).fmt(f),
            Value::List => f.write_str("a list"),
            Value::Map => f.write_str("a map"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absent_fields_read_as_empty_and_know_their_path() {
        let document = Document::parse(r#"{"spec":{"containers":[{},{"env":null,"image":7}]}}"#).unwrap();
        let second = document.root().get("spec").get("containers").items().nth(1).unwrap();
        assert_eq!(second.get("image").text(), "");
        assert!(!second.get("env").exists());
        let limit = second.get("resources").get("limits").entry("example.com/gpu");
        assert_eq!(limit.path().to_string(), r#"spec.containers[1].resources.limits["example.com/gpu"]"#);
    }

    #[test]
    fn the_empty_document_has_nothing() {
        let document = Document::default();
        let name = document.root().get("metadata").get("name");
        assert_eq!((name.exists(), name.path().to_string()), (false, "metadata.name".into()));
    }

    #[test]
    fn a_list_has_no_members_and_a_map_no_items() {
        let document = Document::parse(r#"{"list":[1,2],"map":{"a":1}}"#).unwrap();
        let (list, map) = (document.root().get("list"), document.root().get("map"));
        assert_eq!((list.items().count(), list.members().count()), (2, 0));
        assert_eq!((map.items().count(), map.members().count()), (0, 1));
    }
}
