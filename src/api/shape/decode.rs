//! What Go's JSON decoder makes of an object: the types that it refuses, and the keys that it takes in any letter case.

use std::borrow::Cow;

use serde_json::Value;

use super::table::{Member, Shape};
use crate::finding::Report;
use crate::json::Field;
use crate::syntax::quantity::{self, Quantity};
use crate::syntax::url;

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
            let fix = if is_bare { ". Put it in quotes" } else { "" };
            report.error(field, format_args!("expected {}, found {field}{fix}", self.expected()));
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

    pub(super) fn member_in_any_case(self, key: &str) -> Option<&'static Member> {
        self.members().iter().find(|member| member.name.eq_ignore_ascii_case(key))
    }

    /// A copy in which each known field has its proper key. Of two keys for one field, the later wins.
    pub fn respelt(self, field: Field) -> Value {
        match self {
            Self::List(shape) if field.is_list() => field.items().map(|item| shape.respelt(item)).collect(),
            Self::Map(shape) if field.is_map() => {
                field.members().map(|(key, value)| (key, shape.respelt(value))).collect()
            }
            Self::Struct(_) if field.is_map() => {
                let respell = |(key, value)| match self.member_in_any_case(key) {
                    Some(member) => (member.name, member.shape.respelt(value)),
                    None => (key, value.to_value()),
                };
                field.members().map(respell).collect()
            }
            _ => field.to_value(),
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
            Self::Time => is_time(field.text()),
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
    match field.as_str() {
        Some(text) => text.trim_matches(' ').into(),
        None if field.exists() => field.to_string().into(),
        None => "0".into(),
    }
}

/// RFC 3339, which is one of the many forms that the library reads.
fn is_time(text: &str) -> bool {
    // Go also takes an hour of one digit.
    if let (Some([b'T', b'0'..=b'9', b':']), Some((day, time))) =
        (text.as_bytes().get(10..13), text.split_at_checked(11))
    {
        return is_time(&format!("{day}0{time}"));
    }
    let has_zone = matches!(text.as_bytes(), [.., b'Z'] | [.., b'+' | b'-', _, _, b':', _, _]);
    let has_seconds = matches!(text.as_bytes().get(10..18), Some([b'T', _, _, b':', _, _, b':', b'0'..=b'5']));
    has_zone && has_seconds && text.parse::<jiff::Timestamp>().is_ok()
}
