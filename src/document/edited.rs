//! A field as it will be once some edits are applied.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use json_patch::jsonptr::Token;

use super::edits::{Change, pointer};
use super::{Document, Edits, Field, Slot};

#[derive(Clone, Copy)]
pub struct Edited<'a> {
    /// As it came.
    pub field: Field<'a>,
    edits: &'a Edits,
    own_change: Option<&'a Change>,
    has_changes_inside: bool,
}

impl Edits {
    /// For a field whose parents these edits neither make nor remove.
    pub fn applied_to<'a>(&'a self, field: Field<'a>) -> Edited<'a> {
        let pointer = if self.changes.is_empty() { String::new() } else { pointer(field) };
        let own_change = self.changes.get(&*pointer);
        Edited { field, edits: self, own_change, has_changes_inside: self.inside(pointer).next().is_some() }
    }

    /// Each change below that pointer, with the rest of its own.
    fn inside(&self, mut pointer: String) -> impl Iterator<Item = (&str, &Change)> {
        pointer.push('/');
        let following = self.changes.range::<str, _>((Included(&*pointer), Unbounded));
        following.map_while(move |(place, change)| Some((place.strip_prefix(&pointer)?, change)))
    }
}

impl<'a> Edited<'a> {
    pub fn is_changed(self) -> bool {
        self.is_replaced() || self.has_changes_inside
    }

    /// Set or removed as a whole, so that its members and items as they came no longer count.
    pub fn is_replaced(self) -> bool {
        self.own_change.is_some()
    }

    pub fn get(self, name: &'static str) -> Self {
        self.child(self.field.get(name))
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.field.items().map(move |item| self.child(item))
    }

    fn child(self, field: Field<'a>) -> Self {
        if self.has_changes_inside { self.edits.applied_to(field) } else { Self { field, ..self } }
    }

    /// Copies the field only if it changes. Paths in a copy start at the field.
    pub fn read<T>(self, read: impl FnOnce(Field) -> T) -> T {
        if self.is_changed() { read(self.to_document().root()) } else { read(self.field) }
    }

    /// Borrows all its text.
    pub fn to_document(self) -> Document<'a> {
        Document::build(|root| self.fill(root))
    }

    fn fill(self, slot: Slot<'_, 'a>) {
        match self.own_change {
            Some(Change::Add(json) | Change::Replace(json)) => slot.parse(json),
            Some(Change::Remove) => {}
            None if !self.has_changes_inside => slot.copy(self.field),
            None if self.field.is_list() => slot.list(self.items(), |slot, item| item.fill(slot)),
            None => slot.map(self.members(), |slot, member| member.fill(slot)),
        }
    }

    fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let written = self.field.members().map(move |(name, field)| (name.into(), self.child(field)));
        let mut added = BTreeMap::from_iter(self.edits.inside(pointer(self.field)).filter_map(|(rest, change)| {
            let name = Token::from_encoded(rest).ok()?.decoded().into_owned();
            Some((Cow::Owned(name), Self { own_change: Some(change), ..self }))
        }));
        self.field.members().for_each(|(name, _)| _ = added.remove(name));
        written.chain(added).filter(|(_, member)| member.own_change != Some(&Change::Remove))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn knows_which_places_change() {
        let object = json!({"a": {"b": 1, "c": [{}, {}]}, "a-b": 2, "ab": 3});
        let (document, mut edits) = (Document::of(&object).unwrap(), Edits::default());
        edits.set(document.root().get("a").get("c").items().last().unwrap().get("d"), 4);
        edits.remove(document.root().get("a-b"));
        let root = edits.applied_to(document.root());
        let state = |edited: Edited| (edited.is_changed(), edited.is_replaced());
        let items = Vec::from_iter(root.get("a").get("c").items());
        assert_eq!([root.get("a"), items[1]].map(state), [(true, false); 2]);
        assert_eq!([root.get("a-b"), items[1].get("d")].map(state), [(true, true); 2]);
        assert_eq!([root.get("ab"), root.get("a").get("b"), items[0]].map(state), [(false, false); 3]);
        assert_eq!(root.get("a").to_document().root().to_value(), json!({"b": 1, "c": [{}, {"d": 4}]}));
    }
}
