//! Applies guards' fixes to an object as it was written.
//!
//! A fix was made for the object with its defaults, and without the other fixes. So it may name a parent that the file
//! lacks, or add one that another fix has just added.

use std::collections::BTreeSet;

use json_patch::jsonptr::Pointer;
use json_patch::{Patch, PatchOperation};
use serde_json::{Map, Value};

use crate::document::Edits;
use crate::sources::rewrite::Change;

/// Empty, these mean nothing, so they go with their last member.
const GONE_WHEN_EMPTY: [&str; 3] = ["labels", "annotations", "metadata"];

/// Gives the positions of the fixes that were applied. One that touches what an earlier one did waits for the next round.
pub fn apply<'p>(fixes: impl Iterator<Item = &'p Edits>, object_at: &str, change: &mut Change) -> Vec<usize> {
    let (mut touched, mut applied) = (BTreeSet::<String>::new(), Vec::new());
    let Some(object) = change.wanted.pointer_mut(object_at) else { return applied };
    let (written, mut parents) = (object.clone(), Vec::new());
    for (position, edits) in fixes.enumerate() {
        let fix = &edits.to_patch();
        let places = Vec::from_iter(fix.iter().map(|operation| format!("{}/", operation.path())));
        if places.iter().any(|place| overlaps(&touched, place)) || !would_change(fix, object) {
            continue;
        }
        let Some(emptied) = make(fix, object) else {
            *object = written;
            change.origins.retain(|to, _| !to.starts_with(&format!("{object_at}/")));
            return Vec::new();
        };
        change
            .origins
            .extend(edits.moves().map(|(from, to)| (format!("{object_at}{to}"), format!("{object_at}{from}"))));
        parents.extend(emptied.into_iter().map(Pointer::to_buf));
        touched.extend(places);
        applied.push(position);
    }
    while let Some(parent) = parents.pop() {
        let is_empty = object.pointer(parent.as_str()).and_then(Value::as_object).is_some_and(Map::is_empty);
        if is_empty && parent.back().is_some_and(|name| GONE_WHEN_EMPTY.contains(&name.encoded())) {
            remove(object, &parent);
            parents.extend(parent.parent().map(Pointer::to_buf));
        }
    }
    applied
}

/// Not if the fix is about something that only defaulting has put there.
fn would_change(fix: &Patch, object: &Value) -> bool {
    let at = |path: &Pointer| object.pointer(path.as_str());
    let has_its_lists = |path: &Pointer| {
        let mut steps = std::iter::successors(Some(path), |path| path.parent());
        steps.all(|step| at(step).is_some() || step.back().is_none_or(|name| name.encoded().parse::<usize>().is_err()))
    };
    let changes = fix.iter().map(|operation| match operation {
        PatchOperation::Remove(it) => at(&it.path).map(|_| true),
        PatchOperation::Add(it) => has_its_lists(&it.path).then(|| at(&it.path) != Some(&it.value)),
        PatchOperation::Replace(it) => has_its_lists(&it.path).then(|| at(&it.path) != Some(&it.value)),
        _ => None,
    });
    changes.collect::<Option<Vec<_>>>().is_some_and(|changes| changes.contains(&true))
}

/// Pointers end in a slash here, so that a prefix is a parent.
fn overlaps(touched: &BTreeSet<String>, place: &String) -> bool {
    touched.range::<String, _>(place..).next().is_some_and(|below| below.starts_with(place))
        || place.match_indices('/').any(|(at, _)| touched.contains(&place[..=at]))
}

/// Gives the maps that have lost a member. `None` if the fix does not fit the object, which is then half changed.
fn make<'p>(fix: &'p Patch, object: &mut Value) -> Option<Vec<&'p Pointer>> {
    let mut parents = Vec::new();
    for operation in fix.iter() {
        match operation {
            PatchOperation::Remove(it) => parents.push(remove(object, &it.path).and(it.path.parent())?),
            PatchOperation::Add(it) => with_parents(object, &it.path)?.clone_from(&it.value),
            PatchOperation::Replace(it) => with_parents(object, &it.path)?.clone_from(&it.value),
            _ => return None,
        }
    }
    Some(parents)
}

fn remove(object: &mut Value, path: &Pointer) -> Option<Value> {
    let (parent, name) = path.split_back()?;
    object.pointer_mut(parent.as_str())?.as_object_mut()?.remove(&*name.decoded())
}

/// Maps are made on the way. Lists are not, as their other items would be missing.
fn with_parents<'v>(object: &'v mut Value, path: &Pointer) -> Option<&'v mut Value> {
    path.tokens().try_fold(object, |value, token| match (value, token.decoded().parse::<usize>()) {
        (Value::Array(items), index) => items.get_mut(index.ok()?),
        (value @ Value::Object(_), _) | (value @ Value::Null, Err(_)) => Some(&mut value[&*token.decoded()]),
        _ => None,
    })
}
