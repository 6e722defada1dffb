//! Brings known fields into the form in which Knative's Go code writes them.
//!
//! Manifests depend on it: `cpu: 0.5` and `seccompProfile: {}` fit the CRD only afterwards, and `tolerations: []` passes
//! validation only because it is dropped. And a spec that changed its form would count as a new generation.

use serde_json::Value;

use super::compare::Empty;
use super::decode::quantity_text;
use super::table::{Mark, Member, Shape};
use crate::document::syntax::quantity::Quantity;
use crate::document::syntax::time::Time;
use crate::document::syntax::url;
use crate::document::{Edits, Field};

impl Shape {
    /// Drops the zeros that Go omits, adds those that it writes, and respells quantities, times and URLs.
    ///
    /// An unknown field stays, since the API server let it through by a newer CRD. Not so inside an open field, where
    /// nothing has vetted it and a newer controller could act on it.
    pub fn normalise(self, field: Field, edits: &mut Edits) {
        self.normalise_within(field, false, edits);
    }

    fn normalise_within(self, field: Field, is_open: bool, edits: &mut Edits) {
        match self {
            _ if !field.exists() => edits.set(field, self.zero()),
            Self::List(shape) => field.items().for_each(|item| shape.normalise_within(item, is_open, edits)),
            Self::Map(shape) => field.members().for_each(|(_, value)| shape.normalise_within(value, is_open, edits)),
            // The tables do not describe its inside.
            Self::Struct([]) => {}
            Self::Struct(members) => {
                for (key, value) in field.members() {
                    match self.member(key) {
                        Some(member) => member.normalise(value, is_open || member.is(Mark::Open), edits),
                        None if is_open => edits.remove(value),
                        None => {}
                    }
                }
                for member in members.iter().filter(|member| member.is_filled_in() && field.find(member.name).is_none())
                {
                    edits.set(field.get(member.name), member.shape.zero());
                }
            }
            Self::Quantity => {
                let text = quantity_text(field);
                let stored = Quantity::parse(&text).map(Quantity::stored);
                if let Some(stored) = stored.filter(|stored| field.as_str() != Some(stored)) {
                    edits.set(field, stored);
                }
            }
            Self::Time => match Time::parse(field.text()) {
                Some(time) if time.is_zero() => edits.remove(field),
                time => time.and_then(Time::respelt).into_iter().for_each(|stored| edits.set(field, stored)),
            },
            Self::Url => {
                let stored = url::parse(field.text()).map(|url| url.to_string());
                stored.filter(|stored| stored != field.text()).into_iter().for_each(|stored| edits.set(field, stored));
            }
            _ => {}
        }
    }

    fn zero(self) -> Value {
        match self {
            Self::Text | Self::Url => "".into(),
            Self::Quantity => "0".into(),
            Self::Bool => false.into(),
            Self::Int32 | Self::Int64 | Self::IntOrText => 0.into(),
            Self::Time | Self::List(_) | Self::Map(_) => Value::Null,
            Self::Struct(members) => members
                .iter()
                .filter(|member| member.is_filled_in())
                .map(|member| (member.name, member.shape.zero()))
                .collect(),
        }
    }
}

impl Member {
    /// For an absent list Go writes `null`, which the CRD then refuses even where the list is optional.
    fn is_filled_in(&self) -> bool {
        self.is_always_written() && !matches!(self.shape, Shape::List(_)) && !self.is(Mark::Status)
    }

    fn normalise(&self, value: Field, is_open: bool, edits: &mut Edits) {
        let is_kept = if self.is_always_written() {
            value.exists() || self.is_filled_in()
        } else {
            self.is_set(value, Empty::Absent)
        };
        if is_kept { self.shape.normalise_within(value, is_open, edits) } else { edits.remove(value) }
    }
}
