//! The wanted value, in the original's order, with each part tied to the place where it was written.

use std::collections::HashMap;

use json_patch::jsonptr::{Pointer, PointerBuf};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::yaml::{Content, Node, Span};

pub struct Outline<'a> {
    /// Absent for an item of a list, and for the root.
    pub name: Option<&'a str>,
    pub value: &'a Value,
    pub origin: Option<Origin<'a>>,
    pub children: Vec<Outline<'a>>,
    /// Whether the name, the value and all inside it are as they were.
    pub is_unchanged: bool,
    /// Where the first of it was written.
    position: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Origin<'a> {
    name: Option<&'a str>,
    /// Of the name, if there is one.
    pub start: usize,
    pub node: &'a Node<'a>,
}

impl<'a> Origin<'a> {
    fn of(node: &'a Node<'a>) -> Self {
        Self { name: None, start: node.span.start, node }
    }

    fn child(self, token: &str) -> Option<Self> {
        match self.node.member(token) {
            Some(member) => Some(Self { name: Some(&member.name), start: member.name_span.start, node: &member.value }),
            None => self.node.items().get(token.parse::<usize>().ok()?).map(Self::of),
        }
    }
}

struct Matcher<'a> {
    root: Origin<'a>,
    origins: &'a HashMap<String, String>,
    at: PointerBuf,
}

impl<'a> Matcher<'a> {
    fn outline(&mut self, name: Option<&'a str>, value: &'a Value, origin: Option<Origin<'a>>) -> Outline<'a> {
        let mut children: Vec<Outline> = match value {
            Value::Object(members) => members.iter().map(|(key, it)| self.child(key, Some(key), it, origin)).collect(),
            Value::Array(items) => {
                items.iter().enumerate().map(|(index, it)| self.child(&index.to_string(), None, it, origin)).collect()
            }
            _ => Vec::new(),
        };
        if value.is_object() {
            // What is new goes first if it is one line, and last if not.
            children.sort_by_key(|it| it.position.unwrap_or(if it.children.is_empty() { 0 } else { usize::MAX }));
        }
        let is_unchanged = origin.is_some_and(|origin| {
            origin.name == name && children.iter().all(|child| child.is_unchanged) && origin.node.to_value() == *value
        });
        let position = origin.map(|it| it.start).or_else(|| children.iter().filter_map(|it| it.position).min());
        Outline { name, value, origin, children, is_unchanged, position }
    }

    fn child(
        &mut self,
        token: &str,
        name: Option<&'a str>,
        value: &'a Value,
        parent: Option<Origin<'a>>,
    ) -> Outline<'a> {
        self.at.push_back(token);
        let origin = match self.origins.get(self.at.as_str()).and_then(|moved| Pointer::parse(moved).ok()) {
            Some(moved) => moved.tokens().try_fold(self.root, |origin, token| origin.child(&token.decoded())),
            None => parent.and_then(|parent| parent.child(token)),
        };
        // A member that has become an item leaves its name to the list.
        let origin = origin.map(|origin| if name.is_some() { origin } else { Origin::of(origin.node) });
        let outline = self.outline(name, value, origin);
        self.at.pop_back();
        outline
    }
}

impl<'a> Outline<'a> {
    pub fn new(wanted: &'a Value, original: &'a Node<'a>, origins: &'a HashMap<String, String>) -> Self {
        let root = Origin::of(original);
        Matcher { root, origins, at: PointerBuf::new() }.outline(None, wanted, Some(root))
    }

    /// The place and new text of each string that has changed, unless more than that has.
    pub fn changed_strings(&self) -> Option<Vec<(Span, &'a str)>> {
        let node = self.origin?.node;
        match (self.value, &node.content) {
            _ if self.is_unchanged => Some(Vec::new()),
            (Value::String(text), Content::Text(_)) => Some(vec![(node.span.clone(), text)]),
            _ => Some(self.children.iter().map(Self::changed_strings).collect::<Option<Vec<_>>>()?.concat()),
        }
    }
}

impl Serialize for Outline<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::Object(_) => serializer.collect_map(self.children.iter().map(|child| (child.name, child))),
            Value::Array(_) => serializer.collect_seq(&self.children),
            scalar => scalar.serialize(serializer),
        }
    }
}
