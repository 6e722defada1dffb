//! Brings known fields into the form in which Knative's Go code writes them.
//!
//! Manifests depend on it: `cpu: 0.5` and `seccompProfile: {}` fit the CRD only afterwards, and `tolerations: []` passes
//! validation only because it is dropped. And a spec that changed its form would count as a new generation.

use serde_json::Value;

use super::compare::Empty;
use super::decode::quantity_text;
use super::table::{Mark, Member, Shape};
use crate::json::{Edits, Field};
use crate::syntax::quantity::Quantity;

impl Shape {
    /// Drops the zeros that Go omits, adds those that it writes, and respells quantities. Unknown fields stay.
    pub fn normalise(self, field: Field, edits: &mut Edits) {
        match self {
            _ if !field.exists() => edits.set(field, self.zero()),
            Self::List(shape) => field.items().for_each(|item| shape.normalise(item, edits)),
            Self::Map(shape) => field.members().for_each(|(_, value)| shape.normalise(value, edits)),
            Self::Struct(members) => {
                for (key, value) in field.members() {
                    self.member(key).inspect(|member| member.normalise(value, edits));
                }
                for member in members.iter().filter(|member| member.is_filled_in() && field.find(member.name).is_none())
                {
                    edits.set(field.get(member.name), member.shape.zero());
                }
            }
            Self::Quantity => {
                let stored = Quantity::parse(&quantity_text(field)).map(Quantity::stored);
                if let Some(stored) = stored.filter(|stored| field.as_str() != Some(stored)) {
                    edits.set(field, stored);
                }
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
        self.is_always_written() && !matches!(self.shape, Shape::List(_)) && !self.is(Mark::Observed)
    }

    fn normalise(&self, value: Field, edits: &mut Edits) {
        let is_kept = if self.is_always_written() {
            value.exists() || self.is_filled_in()
        } else {
            self.is_set(value, Empty::Absent)
        };
        if is_kept { self.shape.normalise(value, edits) } else { edits.remove(value) }
    }
}
