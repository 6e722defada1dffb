//! Changes to an object, recorded as they are decided and given back as a JSON Patch.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde::Serialize;
use serde_json::value::RawValue;

use super::Field;

/// Two bytes of a list can call for several changes, each a hundred times that size.
const MAX_CHANGES: usize = 50_000;
/// Holds most pointers and values without growing.
const USUAL_BYTES: usize = 128;

#[derive(Debug, thiserror::Error)]
#[error("the object needs more than {MAX_CHANGES} defaults")]
pub struct TooManyEdits;

/// Fields keep reading the object as it came; an edit shows only in the patch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Edits {
    /// By JSON Pointer. Sorted, which puts a parent before its children.
    pub(super) changes: BTreeMap<Box<str>, Change>,
    /// The pointers of each member that moves, before and after. A file keeps its comments and its spelling by these.
    moves: Vec<(String, String)>,
}

/// A value is held as JSON text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Change {
    /// Of a map's member: adds or overwrites.
    Add(Box<[u8]>),
    /// Of a list's item, where "add" would insert.
    Replace(Box<[u8]>),
    Remove,
}

impl Edits {
    /// Sets a field, and makes whichever of its parents the object lacks.
    pub fn set(&mut self, field: Field, value: impl Serialize) {
        let mut json = Vec::with_capacity(USUAL_BYTES);
        let (outermost, made) = open_missing_parents(field, &mut json);
        write(&mut json, &value);
        json.resize(json.len() + made, b'}');
        self.set_json(outermost, fitted(json));
    }

    fn set_json(&mut self, field: Field, json: Box<[u8]>) {
        // An empty map that was to go must stay, now that it gets a member.
        if let Some(parent) = field.parent().filter(|parent| parent.is_empty())
            && let Entry::Occupied(change) = self.changes.entry(pointer(parent).into())
            && *change.get() == Change::Remove
        {
            change.remove();
        }
        self.record(&pointer(field), if field.is_item() { Change::Replace(json) } else { Change::Add(json) });
    }

    /// Removes a member of a map, if it is there.
    pub fn remove(&mut self, field: Field) {
        if field.is_written() {
            self.record(&pointer(field), Change::Remove);
        }
    }

    /// Renames a member of a map, or moves it to another map.
    pub fn relocate(&mut self, from: Field, to: Field) {
        self.replace(from, to, from);
    }

    /// Moves a member, gives it that value, and removes the maps that it leaves empty.
    pub fn replace(&mut self, mut old: Field, new: Field, value: impl Serialize) {
        self.moves.push((pointer(old), pointer(new)));
        let kept = new.path();
        let can_go = |map: &Field| map.members().count() == 1 && !map.is_item() && !kept.0.starts_with(&map.path().0);
        while let Some(parent) = old.parent().filter(can_go) {
            old = parent;
        }
        self.remove(old);
        self.set(new, value);
    }

    /// Takes in other edits to the same object.
    pub fn include(&mut self, others: Self) {
        self.moves.extend(others.moves);
        others.changes.into_iter().for_each(|(pointer, change)| self.record(&pointer, change));
    }

    /// Two changes can make the same parent, which then gets the members of both.
    fn record(&mut self, pointer: &str, mut change: Change) {
        if self.check_size().is_err() {
            return;
        }
        let earlier = self.changes.entry(pointer.into()).or_insert(Change::Remove);
        if let (Change::Add(first) | Change::Replace(first), Change::Add(last) | Change::Replace(last)) =
            (&*earlier, &mut change)
        {
            *last = fitted(merged(first, last));
        }
        *earlier = change;
    }

    /// Each as two JSON Pointers: from, and to.
    pub fn moves(&self) -> impl Iterator<Item = &(String, String)> {
        self.moves.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Past the limit, further edits have been dropped.
    pub fn check_size(&self) -> Result<(), TooManyEdits> {
        if self.changes.len() > MAX_CHANGES { Err(TooManyEdits) } else { Ok(()) }
    }

    /// The JSON Patch, as text.
    pub fn to_json(&self) -> Vec<u8> {
        let mut patch = Vec::with_capacity(1024);
        patch.push(b'[');
        for (pointer, change) in &self.changes {
            let (operation, value_key, value): (_, _, &[u8]) = match change {
                Change::Add(json) => ("add", r#","value":"#, json),
                Change::Replace(json) => ("replace", r#","value":"#, json),
                Change::Remove => ("remove", "", b""),
            };
            let comma = if patch.len() > 1 { "," } else { "" };
            [comma, r#"{"op":""#, operation, r#"","path":"#].iter().for_each(|part| patch.extend(part.as_bytes()));
            write(&mut patch, pointer);
            [value_key.as_bytes(), value, b"}"].iter().for_each(|part| patch.extend(*part));
        }
        patch.push(b']');
        patch
    }

    pub fn to_patch(&self) -> json_patch::Patch {
        // Cannot fail: it is a patch, and no deeper than the object that its values come from.
        serde_json::from_slice(&self.to_json()).unwrap_or_default()
    }
}

fn write(json: &mut Vec<u8>, value: &impl Serialize) {
    // Cannot fail: the writer is memory and every key is a string.
    serde_json::to_writer(json, value).unwrap_or_default();
}

/// A copy, as shrinking in place would leave the heap full of scraps.
fn fitted(json: Vec<u8>) -> Box<[u8]> {
    json.as_slice().into()
}

/// Writes the start of each map that must be made on the way to the field. Gives the outermost, and their number.
fn open_missing_parents<'a>(field: Field<'a>, json: &mut Vec<u8>) -> (Field<'a>, usize) {
    let Some(parent) = field.parent().filter(|parent| !parent.is_map() && !field.is_item()) else { return (field, 0) };
    let (outermost, made) = open_missing_parents(parent, json);
    json.push(b'{');
    write(json, &field.name());
    json.push(b':');
    (outermost, made + 1)
}

/// The members of both, where both are maps, and else the last.
fn merged(first: &[u8], last: &[u8]) -> Vec<u8> {
    fn members(json: &[u8]) -> Option<BTreeMap<String, &RawValue>> {
        json.starts_with(b"{").then(|| serde_json::from_slice(json).ok())?
    }
    let Some((mut earlier, later)) = members(first).zip(members(last)) else { return last.into() };
    let shared = Vec::from_iter(later.iter().filter_map(|(name, last)| {
        let both = merged(earlier.get(name)?.get().as_bytes(), last.get().as_bytes());
        Some((name.clone(), serde_json::from_slice::<Box<RawValue>>(&both).ok()?))
    }));
    earlier.extend(later.into_iter().chain(shared.iter().map(|(name, both)| (name.clone(), &**both))));
    serde_json::to_vec(&earlier).unwrap_or_default()
}

pub(super) fn pointer(field: Field) -> String {
    let Some(parent) = field.parent() else { return String::with_capacity(USUAL_BYTES) };
    let mut text = pointer(parent);
    field.write_token(&mut text);
    text
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::document::Document;

    fn edited(mut object: Value, edit: impl Fn(Field, &mut Edits)) -> Value {
        let (document, mut edits) = (Document::of(&object).unwrap(), Edits::default());
        edit(document.root(), &mut edits);
        let foreseen = edits.applied_to(document.root()).to_document().root().to_value();
        json_patch::patch(&mut object, &edits.to_patch()).unwrap();
        assert_eq!(foreseen, object);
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

    #[test]
    fn included_edits_share_the_parents_that_they_make() {
        let result = edited(json!({"old": {"k\"": ["\n"]}}), |root, edits| {
            edits.set(root.get("a").get("b").get("x"), 1);
            let mut others = Edits::default();
            others.relocate(root.get("old"), root.get("a").get("b").get("y\""));
            edits.include(others);
        });
        assert_eq!(result, json!({"a": {"b": {"x": 1, "y\"": {"k\"": ["\n"]}}}}));
    }
}
