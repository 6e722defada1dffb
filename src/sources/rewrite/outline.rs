//! The wanted value, in the original's order, with each part tied to the place where it was written.

use std::collections::HashMap;

use json_patch::jsonptr::{Pointer, PointerBuf};
use serde_json::Value;

use crate::document::yaml::{Member, Node};

pub struct Outline<'a> {
    /// Absent for an item of a list, and for the root.
    pub name: Option<&'a str>,
    pub value: &'a Value,
    pub origin: Option<Origin<'a>>,
    pub children: Vec<Outline<'a>>,
    /// Whether the value and all inside it are as they were.
    pub has_its_value: bool,
    /// Whether the name is too.
    pub is_unchanged: bool,
    /// Where the first of it was written.
    position: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub name: Option<&'a str>,
    /// Of the name, if there is one.
    pub start: usize,
    pub name_end: usize,
    pub node: &'a Node<'a>,
}

impl<'a> Origin<'a> {
    pub fn of(node: &'a Node<'a>) -> Self {
        Self { name: None, start: node.span.start, name_end: node.span.start, node }
    }

    fn of_member(member: &'a Member<'a>) -> Self {
        Self {
            name: Some(&member.name),
            start: member.name_span.start,
            name_end: member.name_span.end,
            node: &member.value,
        }
    }

    /// In the order of the text.
    pub fn children(self) -> Vec<Self> {
        let members = self.node.members().iter().map(Self::of_member);
        let mut children = Vec::from_iter(members.chain(self.node.items().iter().map(Self::of)));
        children.sort_by_key(|child| child.start);
        children
    }

    pub fn position_among(self, siblings: &[Self]) -> Option<usize> {
        siblings.binary_search_by_key(&self.start, |sibling| sibling.start).ok()
    }

    fn child(self, token: &str) -> Option<Self> {
        match self.node.member(token) {
            Some(member) => Some(Self::of_member(member)),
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
            // What is new goes first if it is one line, and last if not. A line from another map goes last, so that
            // several that are moved one by one keep their order.
            let own = origin.map(|it| it.node.span.clone());
            children.sort_by_key(|it| match (it.position, it.children.is_empty()) {
                (Some(position), is_a_line) => {
                    (is_a_line && own.as_ref().is_some_and(|own| !own.contains(&position)), position)
                }
                (None, is_a_line) => (false, if is_a_line { 0 } else { usize::MAX }),
            });
        }
        let has_its_value = children.iter().all(|child| child.is_unchanged)
            && origin.is_some_and(|origin| origin.node.to_value() == *value);
        let is_unchanged = has_its_value && origin.is_some_and(|origin| origin.name == name);
        let position = origin.map(|it| it.start).or_else(|| children.iter().filter_map(|it| it.position).min());
        Outline { name, value, origin, children, has_its_value, is_unchanged, position }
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
}
