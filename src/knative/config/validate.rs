//! Finds every fault for which a ConfigMap does not parse: each key by its row, and then the keys together.

use std::fmt::Display;

use super::form::{Fault, Form};
use super::key::IfInvalid;
use super::setting::{Origin, Setting, entries};
use super::{ConfigMap, Key, Values, autoscaler, constraints, defaults, embedded, network, plugins};
use crate::document::Field;
use crate::document::syntax::template::Template;
use crate::finding::{Message, Report};
use crate::knative::release::Release;

pub fn validate(map: ConfigMap, fields: Field, release: Release, report: &mut Report) {
    let spellings = map.keys().flat_map(|key| key.spellings);
    let entries = entries(spellings.filter_map(|name| Some((*name, fields.find(name)?))));
    let data = &mut Data { fields, values: Values { entries: Some(&entries), release }, report };
    for key in map.keys().filter(|key| key.if_invalid == IfInvalid::Refused && key.is_validated(release)) {
        data.check(key);
    }
    match map {
        ConfigMap::Autoscaler => autoscaler::validate(data),
        ConfigMap::Defaults => defaults::validate(data),
        ConfigMap::Deployment => constraints::deployment(data),
        ConfigMap::Gc => constraints::gc(data),
        ConfigMap::Network => network::validate(data),
        ConfigMap::Observability => constraints::observability(data),
        ConfigMap::Tracing if map.is_validated(release) => constraints::tracing(data),
        ConfigMap::Istio => plugins::istio(data),
        ConfigMap::Gateway => plugins::gateway_api(data),
        ConfigMap::Contour => plugins::contour(data),
        ConfigMap::Kourier => plugins::kourier(data),
        _ => {}
    }
}

/// A ConfigMap's `data` while it is validated.
pub(super) struct Data<'a, 'r> {
    pub fields: Field<'a>,
    pub values: Values<'a>,
    pub report: &'r mut Report,
}

impl<'a> Data<'a, '_> {
    fn check(&mut self, key: &'static Key) {
        let fields = self.fields;
        if key.companion.is_some_and(|companion| self.values.get(companion).text.is_empty()) {
            return;
        }
        if key.prefix().is_some() {
            let members = fields.members().filter(|(name, _)| key.suffix_of(name).is_some());
            return members.for_each(|(_, field)| self.check_text(key, field, true));
        }
        for (rank, field) in key.spellings.iter().filter_map(|spelling| fields.find(spelling)).enumerate() {
            self.check_text(key, field, rank == 0);
        }
    }

    /// Knative parses the spellings that lose, too, but looks no further at them.
    fn check_text(&mut self, key: &Key, field: Field, wins: bool) {
        let release = self.values.release;
        match (key.parse(field.text(), release), key.form(release)) {
            (Ok(_), Form::Yaml(shape)) => {
                drop(embedded::read(field, key.text(field.text(), release), shape, self.report))
            }
            (Err(fault), _) if wins || matches!(fault, Fault::Malformed(..)) => {
                self.report.error(field, fault.about(field));
            }
            _ => {}
        }
    }

    /// The winning spelling, or where it would be.
    pub fn field(&self, key: &Key) -> Field<'a> {
        self.fields.first_of(key.spellings).unwrap_or_else(|| self.fields.get(key.name()))
    }

    pub fn error(&mut self, key: &Key, message: impl Into<Message>) {
        self.report.error(self.field(key), message);
    }

    /// `None` after a fault, so that no rule which builds on the key reports a second one.
    pub fn get(&self, key: &'static Key) -> Option<Setting<'a>> {
        let setting = key.is_validated(self.values.release).then(|| self.values.read(key));
        setting.filter(|setting| setting.origin != Origin::Misread)
    }

    /// The key's text, if it is written and has no fault.
    pub fn written(&self, key: &'static Key) -> Option<&'a str> {
        self.get(key).filter(|it| it.is_written()).map(|it| it.text)
    }

    pub fn integer(&self, key: &'static Key) -> Option<i64> {
        self.get(key)?.integer()
    }

    /// For a bound that depends on other keys, so that the default can break it too. Gives the value if it is within.
    pub fn bounded(&mut self, key: &'static Key, is_wrong: impl Fn(i64) -> bool, allowed: impl Display) -> Option<i64> {
        let value = self.integer(key)?;
        if is_wrong(value) {
            self.refuse(key, allowed);
        }
        Some(value).filter(|value| !is_wrong(*value))
    }

    pub fn refuse(&mut self, key: &'static Key, allowed: impl Display) {
        let (field, setting) = (self.field(key), self.values.read(key));
        if setting.is_written() {
            self.report.error(field, say!("{field} is not allowed", "Use {allowed}"));
        } else {
            let default = setting.text;
            self.report.error(field, say!("the default, {default}, is not allowed", "Set it to {allowed}"));
        }
    }

    pub fn try_template(&mut self, key: &'static Key, trial: impl Fn(Template) -> Result<(), Message>) {
        if let Some(Err(fault)) = self.get(key).filter(|it| it.is_written()).map(|it| trial(it.template())) {
            let field = self.field(key);
            self.report.error(field, fault.after(format_args!("{field} ")));
        }
    }
}
