//! The types of settings, and of the annotations that Knative validates.

use jiff::SignedDuration;

use super::bound::Bound;
use crate::document::Field;
use crate::document::syntax::names::{Format, lowers_to};
use crate::document::syntax::quantity::{self, Quantity};
use crate::document::syntax::template::Template;
use crate::document::syntax::{Listed, boolean, duration, number};
use crate::finding::{Message, Report};
use crate::knative::schema::Shape;

const INT32: &str = "a whole number of at most 32 bits";
const INT64: &str = "a whole number of at most 64 bits";
const UNSIGNED: &str = "a whole number without a sign";

#[derive(Clone, Copy)]
pub enum Form {
    Text,
    /// Texts with commas between them.
    List,
    Bool,
    Int32(Bound<i32>),
    Int64(Bound<i64>),
    Unsigned(Bound<i64>),
    Float(Bound<f64>),
    Duration(Bound<SignedDuration>),
    Quantity,
    /// Exactly one of these.
    Word(&'static [&'static str]),
    /// One of these, in any letter case.
    Keyword(&'static [&'static str]),
    /// The keyword `enabled`, `allowed` or `disabled`.
    Flag(Allowed),
    /// `namespace/name`.
    NamespacedName,
    GoTemplate,
    /// Its faults are many and have paths, so `embedded::read` finds them and [`Form::parse`] does not.
    Yaml(Shape),
}

/// What `allowed` does for a feature flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowed {
    On,
    Off,
    /// Each object can turn the feature on, with an annotation.
    OptIn,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// Not written, and with no default.
    Unset,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Duration(SignedDuration),
    /// As the table spells it.
    Word(&'static str),
    Text(&'a str),
}

/// Why a text is not a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// What it is not, and how that is written.
    Malformed(&'static str, &'static str),
    OutOfBounds(&'static str),
    NotAmong(&'static [&'static str]),
    NoTemplate(String),
    /// Nor is it the one word that the key takes besides.
    Nor(Box<Self>, &'static str),
}

impl Form {
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Word(words) | Self::Keyword(words) => words,
            Self::Flag(_) => &["enabled", "allowed", "disabled"],
            _ => &[],
        }
    }

    /// Spaces around a value spoil it, as they do for Knative.
    pub fn parse(self, text: &str) -> Result<Value<'_>, Fault> {
        let word = |is_it: &dyn Fn(&str) -> bool| {
            let found = self.words().iter().find(|word| is_it(word));
            found.map(|word| Value::Word(word)).ok_or(Fault::NotAmong(self.words()))
        };
        match self {
            Self::Text | Self::List | Self::Yaml(_) => Ok(Value::Text(text)),
            Self::Bool => well_formed(boolean::parse(text), "a boolean, such as true or false").map(Value::Bool),
            Self::Int32(bound) => within(text.parse().ok(), INT32, bound).map(|number| Value::Integer(number.into())),
            Self::Int64(bound) => within(text.parse().ok(), INT64, bound).map(Value::Integer),
            Self::Unsigned(bound) => within(number::unsigned(text), UNSIGNED, bound).map(Value::Integer),
            Self::Float(bound) => within(number::float(text), "a number", bound).map(Value::Float),
            Self::Duration(bound) => within(duration::parse(text), duration::EXPECTED, bound).map(Value::Duration),
            Self::Quantity => well_formed(Quantity::parse(text), quantity::EXPECTED).map(|_| Value::Text(text)),
            Self::Word(_) => word(&|word| word == text),
            Self::Keyword(_) | Self::Flag(_) => word(&|word| text.eq_ignore_ascii_case(word) || lowers_to(text, word)),
            Self::NamespacedName => match text.split_once('/') {
                Some((namespace, name)) if Format::Label.accepts(namespace) && Format::Label.accepts(name) => {
                    Ok(Value::Text(text))
                }
                _ => Err(Fault::Malformed("a namespace and a name", "Use namespace/name, without dots")),
            },
            Self::GoTemplate => match Template::parse(text) {
                Ok(_) => Ok(Value::Text(text)),
                Err(error) => Err(Fault::NoTemplate(error.to_string())),
            },
        }
    }

    /// The field's value, unless it is reported as a fault.
    pub fn read<'a>(self, field: Field<'a>, report: &mut Report) -> Option<Value<'a>> {
        self.parse(field.text()).inspect_err(|fault| report.error(field, fault.about(field))).ok()
    }
}

fn well_formed<T>(parsed: Option<T>, expected: &'static str) -> Result<T, Fault> {
    parsed.ok_or(Fault::Malformed(expected, ""))
}

fn within<T: Copy>(parsed: Option<T>, expected: &'static str, bound: Bound<T>) -> Result<T, Fault> {
    let value = well_formed(parsed, expected)?;
    if (bound.excludes)(value) { Err(Fault::OutOfBounds(bound.allowed)) } else { Ok(value) }
}

impl Fault {
    pub fn about(&self, field: Field) -> Message {
        match self {
            Self::Malformed(expected, advice) => say!("{field} is not {expected}", "{advice}"),
            Self::OutOfBounds(allowed) => say!("{field} is not allowed", "Use {allowed}"),
            Self::NotAmong(words) => say!("{field} is not allowed", ("Use one of {}", Listed(words))),
            Self::NoTemplate(error) => say!("{field} is not a Go template: {error}", ""),
            Self::Nor(fault, word) => match fault.about(field) {
                Message { consequence, advice } if advice.is_empty() => say!("{consequence}, or {word}", ""),
                Message { consequence, advice } => say!("{consequence}", "{advice}, or {word}"),
            },
        }
    }
}
