//! Compares values as Knative does once it has decoded them: a zero is as good as absent, quantities, times and URLs
//! go by value, and unknown fields do not count.

use super::decode::quantity_text;
use super::table::{Mark, Member, Shape};
use crate::document::syntax::quantity::Quantity;
use crate::document::syntax::time::Time;
use crate::document::syntax::url;
use crate::document::{Edited, Field};

/// What an empty list or map counts as. Knative has it both ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Empty {
    Absent,
    Set,
}

/// Is shown each place where the two sides differ, and ends the search by returning true.
type Until<'u, 'a> = &'u mut dyn FnMut(Field<'a>, Field<'a>) -> bool;

impl Shape {
    /// Whether the two differ in a place that `until` accepts.
    pub fn differs<'a>(self, new: Field<'a>, old: Field<'a>, empty: Empty, until: Until<'_, 'a>) -> bool {
        let same = match self {
            Self::List(_) | Self::Map(_) if empty == Empty::Set && new.exists() != old.exists() => false,
            Self::List(shape) if new.items().count() == old.items().count() => {
                return new.items().zip(old.items()).any(|(new, old)| shape.differs(new, old, empty, until));
            }
            Self::List(_) => false,
            Self::Map(shape) => return shape.entries_differ(new, old, empty, until),
            // The tables do not describe its inside.
            Self::Struct([]) => new.equals(old) || (new.is_empty() && old.is_empty()),
            Self::Struct(members) => return members.iter().any(|member| member.differs(new, old, empty, until)),
            Self::Text => new.text() == old.text(),
            Self::Url => {
                let stored = |field: Field| url::parse(field.text()).map(|url| url.to_string());
                new.text() == old.text() || stored(new) == stored(old)
            }
            Self::Time => {
                let [new, old] = [new, old].map(|time| Time::parse(time.text()).filter(|time| !time.is_zero()));
                new == old
            }
            Self::Bool => new.is_true() == old.is_true(),
            Self::Int32 | Self::Int64 | Self::IntOrText => {
                new.as_i64().unwrap_or(0) == old.as_i64().unwrap_or(0) && new.as_str() == old.as_str()
            }
            Self::Quantity => {
                let (new, old) = (quantity_text(new), quantity_text(old));
                new == old || Quantity::parse(&new) == Quantity::parse(&old)
            }
        };
        !same && until(new, old)
    }

    /// Whether the two differ at all, each with its own edits applied. What is empty counts as absent.
    pub fn differs_once_edited(self, new: Edited, old: Edited) -> bool {
        Member::new("", self).marked(Mark::Always).differs_once_edited(new, old)
    }

    fn entries_differ<'a>(self, new: Field<'a>, old: Field<'a>, empty: Empty, until: Until<'_, 'a>) -> bool {
        let keys = |map: Field<'a>| map.members().map(|(key, _)| key);
        // The API server sorts keys, so this is the usual case.
        if keys(new).eq(keys(old)) {
            return new.members().zip(old.members()).any(|((_, new), (_, old))| self.differs(new, old, empty, until));
        }
        let (mut stored, mut matched) = (Vec::from_iter(old.members()), 0);
        stored.sort_unstable_by_key(|(key, _)| *key);
        let is_written_differently = new.members().any(|(key, value)| {
            let Ok(at) = stored.binary_search_by_key(&key, |(key, _)| key) else {
                return until(value, Field::absent(old));
            };
            matched += 1;
            self.differs(value, stored[at].1, empty, until)
        });
        is_written_differently || (matched < stored.len() && until(new, old))
    }

    /// Whether the value is the zero of its type.
    pub fn is_zero(self, field: Field, empty: Empty) -> bool {
        match self {
            _ if !field.exists() => true,
            Self::Text => field.text().is_empty(),
            Self::List(_) | Self::Map(_) => empty == Empty::Absent && field.is_empty(),
            Self::Struct(_) => {
                field.members().all(|(key, value)| self.member(key).is_none_or(|member| !member.is_set(value, empty)))
            }
            _ => !self.differs(field, Field::absent(field), empty, &mut |_, _| true),
        }
    }
}

impl Member {
    pub fn is_set(&self, value: Field, empty: Empty) -> bool {
        if self.tells_zero_from_absent() { value.exists() } else { !self.shape.is_zero(value, empty) }
    }

    fn differs<'a>(&self, new_parent: Field<'a>, old_parent: Field<'a>, empty: Empty, until: Until<'_, 'a>) -> bool {
        let (new, old) = match (new_parent.find(self.name), old_parent.find(self.name)) {
            (None, None) => return false,
            (new, old) => {
                (new.unwrap_or_else(|| new_parent.get(self.name)), old.unwrap_or_else(|| Field::absent(old_parent)))
            }
        };
        self.values_differ(new, old, empty, until)
    }

    fn values_differ<'a>(&self, new: Field<'a>, old: Field<'a>, empty: Empty, until: Until<'_, 'a>) -> bool {
        if self.tells_zero_from_absent() && new.exists() != old.exists() {
            return until(new, old);
        }
        self.shape.differs(new, old, empty, until)
    }

    /// Follows the edits down, so that only the places where they land are copied.
    fn differs_once_edited(&self, new: Edited, old: Edited) -> bool {
        let is_on_the_way = (new.is_changed() || old.is_changed()) && !new.is_replaced() && !old.is_replaced();
        match self.shape {
            Shape::List(item) if is_on_the_way => {
                new.items().count() != old.items().count()
                    || new.items().zip(old.items()).any(|(new, old)| item.differs_once_edited(new, old))
            }
            Shape::Struct(members @ [_, ..]) if is_on_the_way && new.field.is_map() && old.field.is_map() => {
                members.iter().any(|member| member.differs_once_edited(new.get(member.name), old.get(member.name)))
            }
            _ => new.read(|new| old.read(|old| self.values_differ(new, old, Empty::Absent, &mut |_, _| true))),
        }
    }
}
