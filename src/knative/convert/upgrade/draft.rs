//! An object under revision, which remembers where each of its parts was written. Places are JSON Pointers.

use std::collections::HashMap;

use json_patch::jsonptr::{Pointer, Token};
use serde_json::Value;

use crate::document::{Path, Step};
use crate::finding::Severity;

pub struct Draft {
    pub object: Value,
    /// For each part that has moved, its place in the original.
    pub origins: HashMap<String, String>,
    pub remarks: Vec<Remark>,
}

/// An error is something that could not be done. A warning is a change that the author should know of.
pub struct Remark {
    pub severity: Severity,
    /// In the original.
    pub path: Path,
    pub message: String,
}

impl Draft {
    pub(super) fn new(object: Value) -> Self {
        Self { object, origins: HashMap::new(), remarks: Vec::new() }
    }

    pub fn is_refused(&self) -> bool {
        self.remarks.iter().any(|remark| remark.severity == Severity::Error)
    }

    pub(super) fn get(&self, at: &str) -> &Value {
        self.object.pointer(at).unwrap_or(&Value::Null)
    }

    pub(super) fn has(&self, at: &str) -> bool {
        !self.get(at).is_null()
    }

    pub(super) fn text(&self, at: &str) -> &str {
        self.get(at).as_str().unwrap_or_default()
    }

    /// The names in a map, as parts of a pointer.
    pub(super) fn names(&self, at: &str) -> Vec<String> {
        let names = self.get(at).as_object().into_iter().flat_map(|members| members.keys());
        names.map(|name| Token::new(name).encoded().to_owned()).collect()
    }

    /// Sets a member, if its parent is a map.
    pub(super) fn set(&mut self, at: &str, value: impl Into<Value>) {
        if let Some((parent, name)) = self.parent(at) {
            parent.insert(name, value.into());
        }
    }

    pub(super) fn take(&mut self, at: &str) -> Option<Value> {
        self.parent(at).and_then(|(parent, name)| parent.remove(&name)).filter(|value| !value.is_null())
    }

    fn parent(&mut self, at: &str) -> Option<(&mut serde_json::Map<String, Value>, String)> {
        let (parent, name) = Pointer::parse(at).ok()?.split_back()?;
        Some((self.object.pointer_mut(parent.as_str())?.as_object_mut()?, name.decoded().into_owned()))
    }

    /// Moves a member, if it is there and nothing is in its way.
    pub(super) fn shift(&mut self, from: &str, to: &str) {
        let Some(value) = self.take(from) else { return };
        if self.has(to) {
            let rival = self.path(to);
            return self.refuse(from, format!("this and {rival} set the same thing. Remove one, and migrate again"));
        }
        self.set(to, value);
        self.moved(from, to);
    }

    pub(super) fn moved(&mut self, from: &str, to: &str) {
        self.origins.insert(to.to_owned(), self.origin(from));
    }

    pub(super) fn refuse(&mut self, at: &str, message: impl Into<String>) {
        self.remarks.push(Remark { severity: Severity::Error, path: self.path(at), message: message.into() });
    }

    pub(super) fn note(&mut self, at: &str, message: impl Into<String>) {
        self.remarks.push(Remark { severity: Severity::Warning, path: self.path(at), message: message.into() });
    }

    fn origin(&self, at: &str) -> String {
        let mut ends = at.match_indices('/').map(|(end, _)| end).chain([at.len()]).rev();
        let moved = ends.find_map(|end| Some(format!("{}{}", self.origins.get(&at[..end])?, &at[end..])));
        moved.unwrap_or_else(|| at.to_owned())
    }

    fn path(&self, at: &str) -> Path {
        let origin = self.origin(at);
        let step =
            |token: Token| token.decoded().parse().map_or_else(|_| Step::Key(token.decoded().into()), Step::Index);
        Path(Pointer::parse(&origin).into_iter().flat_map(Pointer::tokens).map(step).collect())
    }
}
