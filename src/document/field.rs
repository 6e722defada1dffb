//! A cursor into a document.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use json_patch::jsonptr::Token;
use serde::ser::{Serialize, Serializer};

use super::nodes::{Document, Gap, Key, Node, SetAside, Value};
use super::{Path, Step};
use crate::document::syntax::Quoted;

/// A loop over a long list misses the same members again and again. Past this many gaps, the latest are used anew.
const FEW_GAPS: usize = 256;

/// A place in an object, whether or not it holds a value.
///
/// Reading never fails. As in Go, `null` counts as absent; and a value of another type reads as absent too.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    document: &'a Document<'a>,
    /// The low half is the nearest node. The high half is zero, or one more than the gap that leads from there to here.
    /// One word, so that a field fits in two registers.
    at: u64,
}

impl<'a> Field<'a> {
    pub(super) fn root(document: &'a Document<'a>) -> Self {
        Self { document, at: 0 }
    }

    /// A field that holds nothing, and lives as long as `beside`.
    pub fn absent(beside: Self) -> Self {
        Self::root(beside.document).gap(Cow::Borrowed(""))
    }

    pub fn set_aside(self) -> SetAside<'a> {
        self.document.set_aside
    }

    fn node(self) -> Option<&'a Node<'a>> {
        self.document.nodes.get(usize::try_from(self.at).ok()?)
    }

    pub(super) fn value(self) -> &'a Value<'a> {
        self.node().map_or(&Value::Null, |node| &node.value)
    }

    fn children(self) -> impl Iterator<Item = (Self, &'a Node<'a>)> + Clone {
        let (mut at, end) = self.node().map_or((0, 0), |node| (self.at as u32 + 1, node.end));
        std::iter::from_fn(move || {
            let node = self.document.nodes[..end as usize].get(at as usize)?;
            let child = Self { at: at.into(), ..self };
            at = node.end;
            Some((child, node))
        })
    }

    fn gap(self, name: Cow<'static, str>) -> Self {
        let (mut gaps, gap) = (self.document.gaps.borrow_mut(), Gap { parent: self.gap_index(), name });
        let latest = gaps.len().checked_sub(FEW_GAPS);
        let known = latest.and_then(|start| Some(start + gaps[start..].iter().rposition(|known| *known == gap)?));
        let index = known.unwrap_or_else(|| {
            gaps.push(gap);
            gaps.len() - 1
        });
        self.through(Some(index as u32))
    }

    fn gap_index(self) -> Option<u32> {
        ((self.at >> 32) as u32).checked_sub(1)
    }

    /// From the same node, by another gap or by none.
    fn through(self, gap: Option<u32>) -> Self {
        Self { at: u64::from(gap.map_or(0, |index| index + 1)) << 32 | u64::from(self.at as u32), ..self }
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
        self.children().map_while(|(child, node)| match node.key {
            Key::Name(name) => Some((child.document.text(name), child)),
            Key::Index(_) => None,
        })
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.children().map_while(|(child, node)| matches!(node.key, Key::Index(_)).then_some(child))
    }

    /// The value and all inside it, in document order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.at..self.node().map_or(0, |node| node.end.into())).map(move |at| Self { at, ..self })
    }

    /// The name under which the value is written down; empty for anything else.
    pub fn key(self) -> &'a str {
        match self.node() {
            Some(Node { key: Key::Name(name), .. }) => self.document.text(*name),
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

    pub fn is_item(self) -> bool {
        self.at != 0 && matches!(self.node(), Some(Node { key: Key::Index(_), .. }))
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self.value() {
            Value::Text(text) => Some(self.document.text(*text)),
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

    /// Whether both hold the same JSON, with the members of maps in any order.
    pub fn equals(self, other: Self) -> bool {
        let sorted = |map: Self| BTreeMap::from_iter(map.members());
        let keys = |map: Self| map.members().map(|(key, _)| key);
        match (self.value(), other.value()) {
            (Value::Text(_), Value::Text(_)) => self.text() == other.text(),
            (Value::List, Value::List) => {
                self.items().count() == other.items().count()
                    && self.items().zip(other.items()).all(|(a, b)| a.equals(b))
            }
            // The API server sorts the members of both objects in a review.
            (Value::Map, Value::Map) if keys(self).eq(keys(other)) && keys(self).is_sorted_by(|a, b| a < b) => {
                self.members().zip(other.members()).all(|((_, a), (_, b))| a.equals(b))
            }
            (Value::Map, Value::Map) => {
                let (own, others) = (sorted(self), sorted(other));
                own.keys().eq(others.keys()) && own.values().zip(others.values()).all(|(a, b)| a.equals(*b))
            }
            (own, others) => own == others,
        }
    }

    pub fn to_value(self) -> serde_json::Value {
        // Cannot fail: every key is a string.
        serde_json::to_value(self).unwrap_or_default()
    }

    pub fn parent(self) -> Option<Self> {
        match self.gap_index() {
            Some(gap) => Some(self.through(self.document.gaps.borrow()[gap as usize].parent)),
            None => self.node().filter(|_| self.at != 0).map(|node| Self { at: node.parent.into(), ..self }),
        }
    }

    /// Whether both are the same place in one document.
    pub fn is(self, other: Self) -> bool {
        std::ptr::eq(self.document, other.document) && self.at == other.at
    }

    pub fn is_inside(self, other: Self) -> bool {
        self.parent().is_some_and(|parent| parent.is(other) || parent.is_inside(other))
    }

    /// The name of a member, there or not.
    pub(super) fn name(self) -> Cow<'a, str> {
        self.gap_index().map_or(self.key().into(), |gap| self.document.gaps.borrow()[gap as usize].name.clone())
    }

    /// The step from the parent to here.
    pub(super) fn step(self) -> Step {
        match self.node().map(|node| node.key) {
            Some(Key::Index(index)) => Step::Index(index as usize),
            _ => Step::Key(self.name().into_owned()),
        }
    }

    /// That step as part of a JSON Pointer. Every default has one, so it is not copied on the way.
    pub(super) fn write_token(self, pointer: &mut String) {
        pointer.push('/');
        match self.node().map(|node| node.key) {
            Some(Key::Index(index)) => pointer.push_str(Token::from(index as usize).encoded()),
            _ => pointer.push_str(Token::new(self.name()).encoded()),
        }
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
        let mut steps = Vec::with_capacity(8);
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
            Value::Text(_) => serializer.serialize_str(self.text()),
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
            Value::Text(_) => Quoted(self.text()).fmt(f),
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

    #[test]
    fn what_is_missed_in_a_long_list_keeps_its_path_and_takes_no_more_room() {
        let json = serde_json::to_string(&vec![serde_json::json!({}); 10_000]).unwrap();
        let document = Document::parse(&json).unwrap();
        let missed = Vec::from_iter(document.root().items().map(|item| [item.get("a").get("b"), item.entry("b")]));
        for (index, fields) in missed.into_iter().enumerate() {
            assert_eq!(
                fields.map(|field| field.path().to_string()),
                [format!("[{index}].a.b"), format!("[{index}].b")]
            );
        }
        assert!(document.gaps.borrow().len() < 2 * FEW_GAPS);
    }

    #[test]
    fn fields_are_equal_where_their_trees_are() {
        let all = r#"[null,0,0.0,false,"","a","\u0061",[],[0],[0,0],[1],{},{"a":null},{"a":1,"b":[2]},{"b":[2],"a":1},
            {"a":1,"b":[3]},{"a":1,"c":[2]}]"#;
        let document = Document::parse(all).unwrap();
        for a in document.root().items() {
            document.root().items().for_each(|b| assert_eq!(a.equals(b), a.to_value() == b.to_value()));
        }
    }
}
