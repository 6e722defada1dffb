//! The value that a key has, and where it comes from.

use std::collections::BTreeMap;
use std::fmt;

use jiff::SignedDuration;

use super::form::{Allowed, Form, Value};
use super::key::IfInvalid;
use super::{EXAMPLE, Key, embedded};
use crate::document::Field;
use crate::document::syntax::template::Template;
use crate::knative::release::Release;

/// A ConfigMap's `data`, less its documentation.
pub(super) type Entries = BTreeMap<String, String>;

pub(super) fn entries<'a>(members: impl Iterator<Item = (&'a str, Field<'a>)>) -> Entries {
    let members = members.filter(|(key, _)| *key != EXAMPLE);
    members.map(|(key, value)| (key.to_owned(), value.text().to_owned())).collect()
}

/// One ConfigMap, as one release reads it.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    /// `None` if the ConfigMap was not seen.
    pub(super) entries: Option<&'a Entries>,
    pub(super) release: Release,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Written,
    /// Written, but not of the key's form, so the value is another.
    Misread,
    /// The ConfigMap leaves it to Knative.
    Default,
    /// Knative's default, but the ConfigMap was not seen, so the cluster may have any value.
    Assumed,
}

/// It prints its source, for a message such as "300s, from {setting}".
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub key: &'static Key,
    /// The spelling that is written, or else the key's name.
    pub spelling: &'static str,
    /// The text that the value is parsed from. Empty if it is unset.
    pub text: &'a str,
    pub value: Value<'a>,
    pub origin: Origin,
    form: Form,
}

impl<'a> Values<'a> {
    /// A key that the release does not read is unset.
    pub fn get(self, key: &'static Key) -> Setting<'a> {
        if key.releases.contains(self.release) { self.read(key) } else { self.unset(key) }
    }

    /// Whether or not the release reads it.
    pub(super) fn read(self, key: &'static Key) -> Setting<'a> {
        let Some((spelling, written)) = self.written(key) else { return self.default(key) };
        match (key.parse(written, self.release), key.if_invalid) {
            (Ok(Value::Unset), _) => self.default(key),
            (Ok(value), _) => {
                let text = key.text(written, self.release);
                Setting { spelling, text, value, origin: Origin::Written, ..self.unset(key) }
            }
            (Err(_), IfInvalid::ReadAs(text)) => Setting { spelling, origin: Origin::Misread, ..self.with(key, text) },
            (Err(_), _) => Setting { spelling, origin: Origin::Misread, ..self.default(key) },
        }
    }

    /// The winning spelling and its text, whether or not the release reads it.
    pub fn written(self, key: &Key) -> Option<(&'static str, &'a str)> {
        let entries = self.entries?;
        key.spellings.iter().find_map(|spelling| Some((*spelling, entries.get(*spelling)?.as_str())))
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.entries.into_iter().flatten().map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// For a key that is a prefix: what follows it in each entry, and the entry's text.
    pub fn all(self, key: &'static Key) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.entries().filter_map(|(name, text)| Some((key.suffix_of(name)?, text)))
    }

    fn default(self, key: &'static Key) -> Setting<'a> {
        match (key.leader, key.default_in(self.release)) {
            (Some(leader), _) => self.with(key, self.get(leader).text),
            (None, Some(text)) => self.with(key, text),
            (None, None) => self.unset(key),
        }
    }

    fn with(self, key: &'static Key, text: &'a str) -> Setting<'a> {
        Setting { text, value: key.parse(text, self.release).unwrap_or(Value::Unset), ..self.unset(key) }
    }

    fn unset(self, key: &'static Key) -> Setting<'a> {
        let origin = if self.entries.is_some() { Origin::Default } else { Origin::Assumed };
        Setting { key, spelling: key.name(), text: "", value: Value::Unset, origin, form: key.form(self.release) }
    }
}

impl<'a> Setting<'a> {
    pub fn is_written(self) -> bool {
        self.origin == Origin::Written
    }

    /// `None` if the ConfigMap was not seen.
    pub fn known(self) -> Option<Self> {
        (self.origin != Origin::Assumed).then_some(self)
    }

    /// True, `enabled`, or `allowed` where that is enough.
    pub fn is_on(self) -> bool {
        match self.value {
            Value::Bool(is_on) => is_on,
            Value::Word("allowed") => matches!(self.form, Form::Flag(Allowed::On)),
            value => value == Value::Word("enabled"),
        }
    }

    pub fn integer(self) -> Option<i64> {
        if let Value::Integer(number) = self.value { Some(number) } else { None }
    }

    pub fn float(self) -> Option<f64> {
        if let Value::Float(number) = self.value { Some(number) } else { None }
    }

    pub fn duration(self) -> Option<SignedDuration> {
        if let Value::Duration(time) = self.value { Some(time) } else { None }
    }

    /// Empty if the value is no word.
    pub fn word(self) -> &'static str {
        if let Value::Word(word) = self.value { word } else { "" }
    }

    pub fn list(self) -> impl Iterator<Item = &'a str> {
        self.text.split(',').map(str::trim).filter(|item| !item.is_empty())
    }

    /// With its keys in their proper case.
    pub fn yaml(self) -> Option<serde_json::Value> {
        if let Form::Yaml(shape) = self.form { embedded::value(self.text, shape) } else { None }
    }

    pub(super) fn template(self) -> Template {
        Template::parse(self.text).unwrap_or_else(|_| Template::built_in(""))
    }
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let source = if self.is_written() { "" } else { "the default of " };
        write!(f, "{source}{} in {}", self.spelling, self.key.map)
    }
}
