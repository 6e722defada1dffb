//! Reads typed values from a ConfigMap's `data`.

use crate::api::keys::Spellings;
use crate::finding::Report;
use crate::json::Field;
use crate::syntax::boolean;

pub struct Data<'a, 'r> {
    pub fields: Field<'a>,
    pub report: &'r mut Report,
}

impl<'a> Data<'a, '_> {
    /// The value of the winning spelling. Knative parses the losers too, so their faults count.
    pub fn read<T>(&mut self, key: Spellings, expected: &str, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut winner = None;
        for field in key.iter().rev().filter_map(|spelling| self.fields.find(spelling)) {
            winner = parse(field.text().trim());
            if winner.is_none() {
                self.report.error(field, format_args!("{field} is not {expected}"));
            }
        }
        winner
    }

    pub fn text(&mut self, key: Spellings) -> Option<&'a str> {
        self.fields.first_of(key).map(|field| field.text().trim())
    }

    pub fn boolean(&mut self, key: Spellings) -> Option<bool> {
        self.read(key, "a boolean. Use true or false", boolean::parse)
    }
}
