//! What a row of the table of keys can say.

use std::fmt;

use super::form::{Fault, Form, Value};
use super::{ConfigMap, EXAMPLE};
use crate::document::syntax::{Quoted, boolean};
use crate::knative::keys::Spellings;
use crate::knative::release::{Release, Releases, V1_19};

#[derive(Clone, Copy)]
pub struct Key {
    pub map: ConfigMap,
    /// The winner first. One that ends in `*` is a prefix, which stands for many keys.
    pub spellings: Spellings,
    /// Those that read it.
    pub releases: Releases,
    pub if_invalid: IfInvalid,
    /// It is read only while this other key has a value.
    pub companion: Option<&'static Key>,
    /// Its default is the value of this other key.
    pub leader: Option<&'static Key>,
    /// What took its place when it was retired.
    pub successor: Option<Successor>,
    /// A sentence for whoever still has the retired key. Empty if the successor says it all.
    pub advice: &'static str,
    /// A word that it takes beside the values of its form, and whether in any letter case.
    other_word: Option<(&'static str, bool)>,
    form: Form,
    earlier_form: Option<(Release, Form)>,
    default: Option<&'static str>,
    earlier_default: Option<(Release, &'static str)>,
    validated_until: Option<Release>,
    is_trimmed: bool,
    empty_is_unset: bool,
}

/// What becomes of a text that is not of the key's form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfInvalid {
    /// The whole ConfigMap does not parse. A webhook refuses it, or else its readers keep the last one until they
    /// restart, and then exit.
    Refused,
    /// Silently read as the default.
    Default,
    /// Silently read as this.
    ReadAs(&'static str),
    /// Accepted, and whatever uses it fails.
    FailsLater,
}

#[derive(Clone, Copy)]
pub struct Successor {
    pub map: ConfigMap,
    pub name: &'static str,
    carry: Carry,
}

/// How a retired key's value becomes its successor's.
#[derive(Clone, Copy)]
pub enum Carry {
    Same,
    /// A number becomes a duration.
    Seconds,
    /// A boolean becomes `enabled` or `disabled`.
    Switch,
    Never,
}

/// What a row of the table can add after its form.
impl Key {
    pub(super) const fn new(map: ConfigMap, spellings: Spellings, form: Form) -> Self {
        Self {
            map,
            spellings,
            releases: Releases::ALL,
            if_invalid: if matches!(form, Form::Flag(_)) { IfInvalid::Default } else { IfInvalid::Refused },
            companion: None,
            leader: None,
            successor: None,
            advice: "",
            other_word: None,
            form,
            earlier_form: None,
            default: None,
            earlier_default: None,
            validated_until: None,
            is_trimmed: matches!(form, Form::Text),
            empty_is_unset: false,
        }
    }

    pub(super) const fn default(self, text: &'static str) -> Self {
        Self { default: Some(text), ..self }
    }

    pub(super) const fn default_until(self, last: Release, text: &'static str) -> Self {
        Self { earlier_default: Some((last, text)), ..self }
    }

    pub(super) const fn default_from(self, leader: &'static Key) -> Self {
        Self { leader: Some(leader), ..self }
    }

    pub(super) const fn form_until(self, last: Release, form: Form) -> Self {
        Self { earlier_form: Some((last, form)), ..self }
    }

    pub(super) const fn since(self, first: Release) -> Self {
        Self { releases: self.releases.since(first), ..self }
    }

    pub(super) const fn until(self, last: Release) -> Self {
        Self { releases: self.releases.until(last), ..self }
    }

    /// For a key that the webhook went on checking when nothing read it.
    pub(super) const fn validated_until(self, last: Release) -> Self {
        Self { validated_until: Some(last), ..self }
    }

    /// Knative drops the spaces around the value, as it does for a `Text`. It has done so since 1.19.
    pub(super) const fn trimmed(self) -> Self {
        Self { is_trimmed: true, ..self }
    }

    pub(super) const fn verbatim(self) -> Self {
        Self { is_trimmed: false, ..self }
    }

    pub(super) const fn or_empty(self) -> Self {
        Self { empty_is_unset: true, ..self }
    }

    pub(super) const fn or_word(self, word: &'static str) -> Self {
        Self { other_word: Some((word, false)), ..self }
    }

    pub(super) const fn or_keyword(self, word: &'static str) -> Self {
        Self { other_word: Some((word, true)), ..self }
    }

    pub(super) const fn invalid(self, if_invalid: IfInvalid) -> Self {
        Self { if_invalid, ..self }
    }

    pub(super) const fn needs(self, companion: &'static Key) -> Self {
        Self { companion: Some(companion), ..self }
    }

    pub(super) const fn replaced_by(self, key: &'static Key, carry: Carry) -> Self {
        Self { successor: Some(Successor { map: key.map, name: key.spellings[0], carry }), ..self }
    }

    pub(super) const fn renamed(self, name: &'static str) -> Self {
        Self { successor: Some(Successor { map: self.map, name, carry: Carry::Same }), ..self }
    }

    pub(super) const fn advice(self, advice: &'static str) -> Self {
        Self { advice, ..self }
    }
}

impl Key {
    /// The keys of every ConfigMap that are spelt so, in any release. Any text could be a domain, so none is found.
    pub fn anywhere(spelling: &str) -> impl Iterator<Item = &'static Self> {
        ConfigMap::ALL.iter().filter(|map| map.is_closed()).filter_map(move |map| map.key(spelling))
    }

    pub fn name(&self) -> &'static str {
        self.spellings[0]
    }

    pub fn prefix(&self) -> Option<&'static str> {
        self.name().strip_suffix('*')
    }

    /// What follows this key's prefix in `name`.
    pub fn suffix_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(self.prefix()?).filter(|suffix| !suffix.is_empty() && name != EXAMPLE)
    }

    pub fn is_retired(&self, release: Release) -> bool {
        self.releases.last < release
    }

    pub(super) fn is_validated(&self, release: Release) -> bool {
        self.releases.contains(release) || self.validated_until.is_some_and(|last| release <= last)
    }

    pub fn form(&self, release: Release) -> Form {
        self.earlier_form.filter(|(last, _)| release <= *last).map_or(self.form, |(_, form)| form)
    }

    pub fn default_in(&self, release: Release) -> Option<&'static str> {
        self.earlier_default.filter(|(last, _)| release <= *last).map(|(_, text)| text).or(self.default)
    }

    /// The part of what was written that Knative parses.
    pub fn text<'a>(&self, written: &'a str, release: Release) -> &'a str {
        if self.is_trimmed && release >= V1_19 { written.trim() } else { written }
    }

    /// `Unset` for an empty text that leaves the default. `if_invalid` says what a fault leads to.
    pub fn parse<'a>(&self, written: &'a str, release: Release) -> Result<Value<'a>, Fault> {
        let text = self.text(written, release);
        if self.empty_is_unset && text.is_empty() {
            return Ok(Value::Unset);
        }
        match self.other_word {
            Some((word, any_case)) if text == word || any_case && text.eq_ignore_ascii_case(word) => {
                Ok(Value::Word(word))
            }
            Some((word, _)) => self.form(release).parse(text).map_err(|fault| Fault::Nor(fault.into(), word)),
            None => self.form(release).parse(text),
        }
    }

    /// What whoever has this retired key should do, as sentences without the last full stop.
    pub fn remedy(&self, written: &str, release: Release) -> String {
        match (self.successor, self.carried(written, release), self.advice) {
            (Some(successor), Some(value), _) => format!("Set {successor} to {}", Quoted(&value)),
            (Some(successor), None, "") => format!("Its successor is {successor}, which takes other values"),
            (Some(successor), None, advice) => format!("Its successor is {successor}. {advice}"),
            (None, _, "") => "Nothing replaces it".into(),
            (None, _, advice) => advice.into(),
        }
    }

    /// What to write under the successor for the same effect, where that is certain.
    pub fn carried(&self, written: &str, release: Release) -> Option<String> {
        let successor = self.successor?;
        let text = match successor.carry {
            Carry::Same => written.to_owned(),
            Carry::Seconds => format!("{written}s"),
            Carry::Switch => if boolean::parse(written)? { "enabled" } else { "disabled" }.to_owned(),
            Carry::Never => return None,
        };
        let key = successor.key()?;
        [text.to_lowercase(), text].into_iter().rfind(|text| key.parse(text, release).is_ok())
    }
}

impl Successor {
    pub fn key(self) -> Option<&'static Key> {
        self.map.key(self.name)
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        (self.map, self.name()) == (other.map, other.name())
    }
}

/// As in "revision-timeout-seconds in config-defaults".
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}", self.name(), self.map)
    }
}

impl fmt::Display for Successor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}", self.name, self.map)
    }
}
