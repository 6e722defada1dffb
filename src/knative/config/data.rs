//! How numbers, booleans, durations and quantities are written, in ConfigMaps and annotations alike.

use jiff::SignedDuration;

use crate::document::Field;
use crate::document::syntax::quantity::{self, Quantity};
use crate::document::syntax::{boolean, duration, number};
use crate::finding::Report;

/// How one type of value is written. Spaces around a value spoil it, as they do for Knative.
pub struct Syntax<T> {
    pub expected: &'static str,
    pub parse: fn(&str) -> Option<T>,
}

pub const BOOLEAN: Syntax<bool> = Syntax { expected: "a boolean, such as true or false", parse: boolean::parse };
pub const INT32: Syntax<i32> =
    Syntax { expected: "a whole number of at most 32 bits", parse: |text| text.parse().ok() };
pub const INT64: Syntax<i64> =
    Syntax { expected: "a whole number of at most 64 bits", parse: |text| text.parse().ok() };
pub const UNSIGNED: Syntax<i64> = Syntax { expected: "a whole number without a sign", parse: number::unsigned };
pub const FLOAT: Syntax<f64> = Syntax { expected: "a number", parse: number::float };
pub const DURATION: Syntax<SignedDuration> = Syntax { expected: duration::EXPECTED, parse: duration::parse };
pub const QUANTITY: Syntax<String> =
    Syntax { expected: quantity::EXPECTED, parse: |text| Some(Quantity::parse(text)?.stored().into()) };

impl<T> Syntax<T> {
    pub fn read(&self, field: Field, report: &mut Report) -> Option<T> {
        let value = (self.parse)(field.text());
        if value.is_none() {
            report.error(field, format_args!("{field} is not {}", self.expected));
        }
        value
    }
}
