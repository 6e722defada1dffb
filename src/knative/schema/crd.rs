//! What the API server holds against an object by its CRD.

use std::collections::HashSet;

use super::table::{Mark, Member, Shape};
use crate::document::Field;
use crate::document::syntax::{Listed, resemblance};
use crate::finding::{Message, Report};

impl Shape {
    /// Reports the fields that strict field validation refuses.
    pub fn unknown_fields(self, field: Field, report: &mut Report) {
        match self {
            Self::List(shape) => field.items().for_each(|item| shape.unknown_fields(item, report)),
            Self::Map(shape) => field.members().for_each(|(_, value)| shape.unknown_fields(value, report)),
            Self::Struct(_) => field.members().for_each(|(key, value)| match self.member(key) {
                Some(member) if member.is(Mark::Unlisted) => {
                    let message =
                        say!("unknown field", "Kubernetes has it, but Knative does not support it. Remove it");
                    report.forbid(value, message);
                }
                Some(member) if member.is(Mark::Open) => {}
                Some(member) => member.shape.unknown_fields(value, report),
                None => _ = report.forbid(value, Message::new("unknown field", self.advice(key))),
            }),
            _ => {}
        }
    }

    fn listed(self) -> impl Iterator<Item = &'static Member> {
        self.members().iter().filter(|member| !member.is(Mark::Unlisted))
    }

    fn advice(self, key: &str) -> String {
        let names: Vec<_> = self.listed().map(|member| member.name).collect();
        let squashed = resemblance::squash(key);
        let respelt = names.iter().copied().find(|name| name.eq_ignore_ascii_case(&squashed));
        if let Some(meant) = respelt.or_else(|| resemblance::nearest(key, names.iter().copied())) {
            return format!("Did you mean {meant}?");
        }
        match self.home_of(key, 3) {
            Some(home) => format!("Did you mean to put it under {home}?"),
            None => format!("The fields here are {}", Listed(&names)),
        }
    }

    /// The nearest place below that has such a field, since a slip of indentation is the usual cause.
    fn home_of(self, key: &str, max_depth: usize) -> Option<String> {
        let homes = self.listed().filter(|member| max_depth > 0 && member.name != "status").filter_map(|member| {
            let (shape, item) = if let Self::List(item) = member.shape { (*item, "[]") } else { (member.shape, "") };
            let is_here = shape.listed().any(|inner| inner.name == key);
            let below = if is_here { String::new() } else { format!(".{}", shape.home_of(key, max_depth - 1)?) };
            Some(format!("{}{item}{below}", member.name))
        });
        homes.min_by_key(|home| home.matches('.').count())
    }

    /// Reports required fields that are missing, items that are null or repeat another's key, and bare fractions.
    pub fn unmet_requirements(self, field: Field, report: &mut Report) {
        match self {
            Self::List(shape) => field.items().for_each(|item| match item.exists() {
                true => shape.unmet_requirements(item, report),
                false => report.error(item, say!("this item is empty", "Remove it")),
            }),
            Self::Quantity if field.as_f64().is_some() && field.as_i64().is_none() => {
                report.error(field, say!("expected text or a whole number, found {field}", "Put it in quotes"));
            }
            Self::Map(shape) => field.members().for_each(|(_, value)| shape.unmet_requirements(value, report)),
            Self::Struct(_) if field.is_map() => {
                for member in self.listed().filter(|member| !member.is(Mark::Open)) {
                    match field.find(member.name).and_then(Field::present) {
                        Some(value) => member.unmet_requirements(value, report),
                        None if member.is(Mark::Required) => {
                            report.error(field.get(member.name), format_args!("{} is required", member.name))
                        }
                        None => {}
                    }
                }
            }
            _ => {}
        }
    }
}

impl Member {
    fn unmet_requirements(&self, field: Field, report: &mut Report) {
        self.shape.unmet_requirements(field, report);
        if let (true, Shape::List(Shape::Struct([key, ..]))) = (self.is(Mark::Keyed), self.shape) {
            let mut seen = HashSet::new();
            for repeat in field.items().map(|item| item.get(key.name)).filter(|key| !seen.insert(key.text())) {
                report.error(repeat, say!(("{repeat} is in {} twice", self.name), "Remove one"));
            }
        }
    }
}
