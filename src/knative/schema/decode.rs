//! The types that Go's JSON decoder refuses.

use std::borrow::Cow;

use super::table::Shape;
use crate::document::Field;
use crate::document::syntax::quantity::{self, Quantity};
use crate::document::syntax::time::Time;
use crate::document::syntax::url;
use crate::finding::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keys {
    Exact,
    /// Some key names a known field in another letter case.
    Miscased,
}

impl Shape {
    /// Reports each value of a wrong type. `null` fits every type, and unknown fields pass.
    pub fn wrong_types(self, field: Field, report: &mut Report) -> Keys {
        if !field.exists() {
            return Keys::Exact;
        }
        if !self.admits(field) {
            let is_bare = matches!(self, Self::Text) && !field.is_map() && !field.is_list();
            let fix = if is_bare { "Put it in quotes" } else { "" };
            report.error(field, say!(("expected {}, found {field}", self.expected()), "{fix}"));
            return Keys::Exact;
        }
        let inner = match self {
            Self::List(shape) => field.items().map(|item| shape.wrong_types(item, report)).max(),
            Self::Map(shape) => field.members().map(|(_, value)| shape.wrong_types(value, report)).max(),
            Self::Struct(_) => field.members().map(|(key, value)| self.wrong_types_of_member(key, value, report)).max(),
            _ => None,
        };
        inner.unwrap_or(Keys::Exact)
    }

    fn wrong_types_of_member(self, key: &str, value: Field, report: &mut Report) -> Keys {
        match self.member(key) {
            Some(member) => member.shape.wrong_types(value, report),
            None => self.member_in_any_case(key).map_or(Keys::Exact, |member| {
                member.shape.wrong_types(value, report);
                Keys::Miscased
            }),
        }
    }

    fn admits(self, field: Field) -> bool {
        match self {
            Self::Text => field.as_str().is_some(),
            Self::Bool => field.as_bool().is_some(),
            Self::Int32 => field.as_i64().is_some_and(|number| i32::try_from(number).is_ok()),
            Self::Int64 => field.as_i64().is_some(),
            Self::IntOrText => Self::Int32.admits(field) || Self::Text.admits(field),
            Self::Quantity => field.as_f64().is_some() || Quantity::parse(&quantity_text(field)).is_some(),
            Self::Time => Time::parse(field.text()).is_some(),
            Self::Url => field.as_str().and_then(url::parse).is_some(),
            Self::List(_) => field.is_list(),
            Self::Map(_) | Self::Struct(_) => field.is_map(),
        }
    }

    fn expected(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Bool => "true or false, without quotes",
            Self::Int32 => "a whole number of at most 32 bits, without quotes",
            Self::Int64 => "a whole number of at most 64 bits, without quotes",
            Self::IntOrText => "a name, or a whole number of at most 32 bits",
            Self::Quantity => quantity::EXPECTED,
            Self::Time => "a time, such as 2030-01-31T12:00:00Z",
            Self::Url => "a URL",
            Self::List(_) => "a list",
            Self::Map(_) | Self::Struct(_) => "a map",
        }
    }
}

/// A quantity may be a bare number, or have spaces around it. Go never unescapes one, so a tab or newline spoils it.
pub fn quantity_text(field: Field<'_>) -> Cow<'_, str> {
    let is_space = |letter: char| letter.is_whitespace() && !matches!(letter, ..' ' | '\u{2028}' | '\u{2029}');
    match field.as_str() {
        Some(text) => text.trim_matches(is_space).into(),
        None if !field.exists() => "0".into(),
        None => field.as_f64().filter(|_| field.as_i64().is_none()).map_or_else(|| field.to_string(), as_sent).into(),
    }
}

/// How the API server writes a float, which decides the form in which the quantity is stored.
fn as_sent(number: f64) -> String {
    match number.abs() {
        1e21.. => format!("{number:e}").replace('e', "e+"),
        1e-6.. => number.to_string(),
        _ => format!("{number:e}"),
    }
}
