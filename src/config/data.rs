//! Reads typed values from a ConfigMap's `data`.

use std::fmt::Display;

use jiff::SignedDuration;

use super::bound::Bound;
use crate::finding::Report;
use crate::json::Field;
use crate::syntax::names::lowers_to;
use crate::syntax::quantity::{self, Quantity};
use crate::syntax::template::Template;
use crate::syntax::{Listed, boolean, duration, number};

/// How one type of value is written. Spaces around a value spoil it, as they do for Knative.
pub struct Syntax<T> {
    pub expected: &'static str,
    pub parse: fn(&str) -> Option<T>,
}

pub const BOOLEAN: Syntax<bool> = Syntax { expected: "a boolean. Use true or false", parse: boolean::parse };
pub const INT32: Syntax<i32> =
    Syntax { expected: "a whole number of at most 32 bits", parse: |text| text.parse().ok() };
pub const INT64: Syntax<i64> =
    Syntax { expected: "a whole number of at most 64 bits", parse: |text| text.parse().ok() };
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

/// A key is a list of its spellings, with the one that wins first.
pub struct Data<'a, 'r> {
    pub fields: Field<'a>,
    pub report: &'r mut Report,
}

impl<'a> Data<'a, '_> {
    /// The winning spelling, or where it would be.
    pub fn field(&self, key: &[&str]) -> Field<'a> {
        self.fields.first_of(key).unwrap_or_else(|| self.fields.entry(key[0]))
    }

    pub fn text(&self, key: &[&str]) -> Option<&'a str> {
        self.fields.first_of(key).map(|field| field.text().trim())
    }

    /// The value of the winning spelling. Knative parses the losers too, so their faults count.
    pub fn read<T>(&mut self, key: &[&str], syntax: &Syntax<T>) -> Option<T> {
        let mut winner = None;
        for field in key.iter().rev().filter_map(|spelling| self.fields.find(spelling)) {
            winner = syntax.read(field, self.report);
        }
        winner
    }

    /// As [`read`](Self::read), where the winner must be within a bound.
    pub fn check<T: Copy>(&mut self, key: &[&str], syntax: &Syntax<T>, bound: &Bound<T>) -> Option<T> {
        self.read(key, syntax).filter(|value| bound.check(self.field(key), *value, self.report))
    }

    /// For a bound that depends on other keys, so that the default can break it too.
    /// The value or the default. `None` after a fault, so that no rule which builds on it reports a second one.
    pub fn bounded<T: Copy + Display>(
        &mut self,
        key: &[&str],
        syntax: &Syntax<T>,
        default: T,
        is_wrong: impl Fn(T) -> bool,
        allowed: impl Display,
    ) -> Option<T> {
        let written = self.fields.first_of(key);
        let value = if written.is_some() { self.read(key, syntax)? } else { default };
        match written {
            _ if !is_wrong(value) => return Some(value),
            Some(field) => self.report.error(field, format_args!("{field} is not allowed. Use {allowed}")),
            None => self
                .report
                .error(self.field(key), format_args!("the default, {default}, is not allowed. Set it to {allowed}")),
        }
        None
    }

    /// One of `words` in any letter case, or empty.
    pub fn keyword(&mut self, field: Field, words: &[&str]) {
        if !field.text().is_empty() && !words.iter().any(|word| lowers_to(field.text(), word)) {
            self.not_among(field, words);
        }
    }

    /// Exactly one of `words`, of which the first is the default.
    pub fn choice(&mut self, key: &str, words: &[&'a str]) -> Option<&'a str> {
        let word = Some(self.text(&[key]).unwrap_or(words[0])).filter(|word| words.contains(word));
        if word.is_none() {
            self.not_among(self.field(&[key]), words);
        }
        word
    }

    pub fn not_among(&mut self, field: Field, words: &[&str]) {
        self.report.error(field, format_args!("{field} is not allowed. Use one of {}", Listed(words)));
    }

    pub fn template(&mut self, field: Field, source: &str) -> Option<Template> {
        Template::parse(source)
            .inspect_err(|error| self.report.error(field, format_args!("{field} is not a Go template: {error}")))
            .ok()
    }
}
