//! Changes to an object, recorded as they are decided and given back as a JSON Patch.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, Patch, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::{Map, Value};

use super::{Field, Step};

/// Two bytes of a list can call for several changes, each a hundred times that size.
const MAX_CHANGES: usize = 50_000;

#[derive(Debug, thiserror::Error)]
#[error("the object needs more than {MAX_CHANGES} defaults")]
pub struct TooManyEdits;

/// Fields keep reading the object as it came; an edit shows only in the patch.
#[derive(Default)]
pub struct Edits {
    /// Sorted, which puts a parent before its children.
    changes: BTreeMap<PointerBuf, Change>,
}

enum Change {
    /// Of a map's member: adds or overwrites.
    Add(Value),
    /// Of a list's item, where "add" would insert.
    Replace(Value),
    Remove,
}

impl Edits {
    /// Sets a field, and makes whichever of its parents the object lacks.
    pub fn set(&mut self, field: Field, value: impl Into<Value>) {
        if self.is_past_the_limit() {
            return;
        }
        let (mut outermost, mut below) = (field, Vec::new());
        while let Some(parent) = outermost.parent().filter(|parent| !parent.is_map() && !outermost.is_item()) {
            below.push(outermost.step());
            outermost = parent;
        }
        // An empty map that was to go must stay, now that it gets a member.
        if let Some(parent) = outermost.parent().filter(|parent| parent.is_empty())
            && let Entry::Occupied(change) = self.changes.entry(pointer(parent))
            && matches!(change.get(), Change::Remove)
        {
            change.remove();
        }
        let fresh = || if outermost.is_item() { Change::Replace(Value::Null) } else { Change::Add(Value::Null) };
        let change = self.changes.entry(pointer(outermost)).or_insert_with(fresh);
        if matches!(change, Change::Remove) {
            *change = fresh();
        }
        if let Change::Add(whole) | Change::Replace(whole) = change {
            *below.into_iter().rev().fold(whole, member) = value.into();
        }
    }

    /// Removes a member of a map, if it is there.
    pub fn remove(&mut self, field: Field) {
        if field.is_written() && !self.is_past_the_limit() {
            self.changes.insert(pointer(field), Change::Remove);
        }
    }

    /// Renames a member of a map, or moves it to another map.
    pub fn relocate(&mut self, from: Field, to: Field) {
        self.replace(from, to, from.to_value());
    }

    /// Removes one member, with the maps that it leaves empty, and sets another.
    pub fn replace(&mut self, mut old: Field, new: Field, value: impl Into<Value>) {
        let kept = new.path();
        let can_go = |map: &Field| map.members().count() == 1 && !map.is_item() && !kept.0.starts_with(&map.path().0);
        while let Some(parent) = old.parent().filter(can_go) {
            old = parent;
        }
        self.remove(old);
        self.set(new, value);
    }

    /// Takes in a patch that other edits to the same object gave. Both may make the same parent.
    pub fn include(&mut self, patch: Patch) {
        for operation in patch.0 {
            let (path, change) = match operation {
                PatchOperation::Add(AddOperation { path, value }) => (path, Change::Add(value)),
                PatchOperation::Replace(ReplaceOperation { path, value }) => (path, Change::Replace(value)),
                other => (other.path().to_buf(), Change::Remove),
            };
            match (self.changes.get_mut(&path), change) {
                (Some(Change::Add(earlier)), Change::Add(later)) => json_patch::merge(earlier, &later),
                (_, change) => drop(self.changes.insert(path, change)),
            }
        }
    }

    fn is_past_the_limit(&self) -> bool {
        self.changes.len() > MAX_CHANGES
    }

    pub fn into_patch(self) -> Result<Patch, TooManyEdits> {
        if self.is_past_the_limit() {
            return Err(TooManyEdits);
        }
        let operations = self.changes.into_iter().map(|(path, change)| match change {
            Change::Add(value) => PatchOperation::Add(AddOperation { path, value }),
            Change::Replace(value) => PatchOperation::Replace(ReplaceOperation { path, value }),
            Change::Remove => PatchOperation::Remove(RemoveOperation { path }),
        });
        Ok(Patch(operations.collect()))
    }
}

fn member(parent: &mut Value, step: Step) -> &mut Value {
    if !parent.is_object() {
        *parent = Value::Object(Map::new());
    }
    match (parent, step) {
        (Value::Object(members), Step::Key(key)) => members.entry(key).or_insert(Value::Null),
        (other, _) => other,
    }
}

fn pointer(field: Field) -> PointerBuf {
    fn write(field: Field, text: &mut String) {
        if let Some(parent) = field.parent() {
            write(parent, text);
            field.write_token(text);
        }
    }
    let mut text = String::with_capacity(96);
    write(field, &mut text);
    // Cannot fail: each token is escaped.
    PointerBuf::parse(text).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::json::Document;

    fn edited(mut object: Value, edit: impl Fn(Field, &mut Edits)) -> Value {
        let mut edits = Edits::default();
        edit(Document::of(&object).unwrap().root(), &mut edits);
        json_patch::patch(&mut object, &edits.into_patch().unwrap()).unwrap();
        object
    }

    #[test]
    fn parents_are_made_once_whatever_stood_in_their_place() {
        for start in [json!({}), json!({"a": null}), json!({"a": {"b": null}}), json!({"a": 7}), json!({"a": []})] {
            let result = edited(start, |root, edits| {
                edits.set(root.get("a").get("b").get("x/y~"), 1);
                edits.set(root.get("a").get("b").get("z"), 2);
            });
            assert_eq!(result, json!({"a": {"b": {"x/y~": 1, "z": 2}}}));
        }
    }

    #[test]
    fn a_null_item_is_replaced_in_place() {
        let result = edited(json!({"list": [null, 5]}), |root, edits| {
            edits.set(root.get("list").items().next().unwrap().get("name"), "first");
        });
        assert_eq!(result, json!({"list": [{"name": "first"}, 5]}));
    }

    #[test]
    fn removing_what_is_absent_changes_nothing() {
        let result = edited(json!({"a": 1, "b": 2}), |root, edits| {
            edits.remove(root.get("a"));
            edits.remove(root.get("c"));
        });
        assert_eq!(result, json!({"b": 2}));
    }
}
