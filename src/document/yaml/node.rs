//! A parsed document.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::Span;
use crate::document::{Document, Field, Path, Step};

#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub content: Content<'a>,
    /// For an alias, where the alias is written. Its children keep their places under the anchor.
    pub span: Span,
}

/// Collections are shared, so an alias costs nothing until it is written out.
#[derive(Clone, Debug)]
pub enum Content<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Cow<'a, str>),
    List(Arc<[Node<'a>]>),
    /// Sorted by name, each name once.
    Map(Arc<[Member<'a>]>),
}

impl<'a> Content<'a> {
    /// Of several members with one name the last wins, even if a merge brought it.
    pub(super) fn map(mut members: Vec<Member<'a>>) -> Self {
        members.reverse();
        members.sort_by(|a, b| a.name.cmp(&b.name));
        members.dedup_by(|earlier, last| {
            last.is_repeated |= earlier.name == last.name && !earlier.is_merged && !last.is_merged;
            earlier.name == last.name
        });
        Self::Map(members.into())
    }
}

#[derive(Clone, Debug)]
pub struct Member<'a> {
    pub name: Cow<'a, str>,
    pub name_span: Span,
    pub value: Node<'a>,
    /// `<<` has brought it from another map.
    pub is_merged: bool,
    /// Its map has the name earlier too.
    pub is_repeated: bool,
}

impl<'a> Member<'a> {
    pub(super) fn new(name: Cow<'a, str>, name_span: Span, value: Node<'a>) -> Self {
        Self { name, name_span, value, is_merged: false, is_repeated: false }
    }

    pub fn span(&self) -> Span {
        let is_short = !self.value.is_collection() && !self.value.span.is_empty();
        self.name_span.start..if is_short { self.value.span.end } else { self.name_span.end }
    }
}

impl<'a> Node<'a> {
    pub fn members(&self) -> &[Member<'a>] {
        match &self.content {
            Content::Map(members) => members,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node<'a>] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub fn member(&self, name: &str) -> Option<&Member<'a>> {
        let members = self.members();
        members.binary_search_by(|member| (*member.name).cmp(name)).ok().map(|at| &members[at])
    }

    /// The string under that name, or the empty one.
    pub fn text_of(&self, name: &str) -> &str {
        match self.member(name).map(|member| &member.value.content) {
            Some(Content::Text(text)) => text,
            _ => "",
        }
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.content, Content::List(_) | Content::Map(_))
    }

    /// The text to underline for a field: its name, with the value if that is short. For one that is not written
    /// down, its nearest parent's.
    pub fn span_of(&self, path: &Path) -> Span {
        let first_line = |node: &Node| match node.members().iter().min_by_key(|member| member.name_span.start) {
            Some(member) if member.name_span.start >= node.span.start => member.span(),
            _ => node.span.clone(),
        };
        let (mut node, mut span) = (self, self.member("kind").map_or_else(|| first_line(self), Member::span));
        for step in &path.0 {
            let found = match step {
                Step::Key(name) => node.member(name).map(|member| (&member.value, member.span())),
                Step::Index(index) => node.items().get(*index).map(|item| (item, first_line(item))),
            };
            let Some(found) = found else { break };
            (node, span) = found;
        }
        span
    }

    /// The value under those names, each within the one before.
    pub fn at(&self, names: &[&str]) -> Option<&Self> {
        names.iter().try_fold(self, |node, name| Some(&node.member(name)?.value))
    }

    pub fn to_value(&self) -> Value {
        // Cannot fail: every key is a string.
        serde_json::to_value(self).unwrap_or_default()
    }

    /// The document itself or, for a List, its items.
    pub fn objects(&self) -> Vec<Object<'_, 'a>> {
        let mut objects = Vec::new();
        self.collect_objects(String::new(), ("", ""), &mut objects);
        objects
    }

    fn collect_objects<'n>(&'n self, pointer: String, implied: (&'n str, &'n str), into: &mut Vec<Object<'n, 'a>>) {
        let (api_version, kind) = match (self.text_of("apiVersion"), self.text_of("kind")) {
            ("", "") => implied,
            written => written,
        };
        match (kind.strip_suffix("List"), self.member("items")) {
            (Some(item_kind), Some(items)) => {
                for (index, item) in items.value.items().iter().enumerate() {
                    item.collect_objects(format!("{pointer}/items/{index}"), (api_version, item_kind), into);
                }
            }
            _ if matches!(self.content, Content::Map(_)) => {
                into.push(Object { node: self, pointer, api_version, kind })
            }
            _ => {}
        }
    }
}

/// The items of a ServiceList may leave their `apiVersion` and `kind` to the list.
pub struct Object<'n, 'a> {
    pub node: &'n Node<'a>,
    /// Its place in the document, as a JSON Pointer.
    pub pointer: String,
    pub api_version: &'n str,
    pub kind: &'n str,
}

impl Object<'_, '_> {
    /// The string under that name in `metadata`, or the empty one.
    pub fn metadata(&self, name: &str) -> &str {
        self.node.at(&["metadata"]).map_or("", |metadata| metadata.text_of(name))
    }

    /// Shows the object as rules read it. Fails past the limits of a [`Document`].
    pub fn read<T>(&self, reader: impl FnOnce(Field) -> T) -> serde_json::Result<T> {
        if self.node.text_of("kind") == self.kind {
            Ok(reader(Document::deserialize(self.node)?.root()))
        } else {
            Ok(reader(Document::of(&self.to_value())?.root()))
        }
    }

    pub fn to_value(&self) -> Value {
        let mut value = self.node.to_value();
        if self.node.text_of("kind") != self.kind {
            value["apiVersion"] = self.api_version.into();
            value["kind"] = self.kind.into();
        }
        value
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            Content::Null => serializer.serialize_unit(),
            Content::Bool(value) => serializer.serialize_bool(*value),
            Content::Integer(number) => serializer.serialize_i64(*number),
            Content::Float(number) => serializer.serialize_f64(*number),
            Content::Text(text) => serializer.serialize_str(text),
            Content::List(items) => serializer.collect_seq(items.iter()),
            Content::Map(members) => serializer.collect_map(members.iter().map(|member| (&member.name, &member.value))),
        }
    }
}
