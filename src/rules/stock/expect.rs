//! Demands that many fields share, each with its message.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::document::Field;
use crate::document::syntax::Listed;
use crate::document::syntax::names::Format;
use crate::document::syntax::quantity::Quantity;
use crate::finding::{Details, Report, Severity};
use crate::knative::config::Key;
use crate::knative::config::features::Features;
use crate::knative::schema::{Empty, Mark, Shape, quantity_text};

/// A field, and the feature flag that allows it.
pub type Gate = (&'static str, &'static Key);

/// The text, unless it is reported as missing.
pub fn text<'a>(field: Field<'a>, report: &mut Report) -> Option<&'a str> {
    if field.text().is_empty() {
        report.error(field, format_args!("{} is required", field.leaf()));
    }
    Some(field.text()).filter(|text| !text.is_empty())
}

pub fn not_empty(list: Field, report: &mut Report) {
    if list.is_empty() {
        report.error(list, format_args!("{} is required, with at least one item", list.leaf()));
    }
}

pub fn items<'a>(list: Field<'a>, report: &mut Report) -> impl Iterator<Item = Field<'a>> + use<'a> {
    not_empty(list, report);
    list.items()
}

pub fn name(field: Field, format: Format, report: &mut Report) {
    if text(field, report).is_some() {
        name_if_any(field, format, report);
    }
}

pub fn name_if_any(field: Field, format: Format, report: &mut Report) {
    if !field.text().is_empty() && !format.accepts(field.text()) {
        report.error(field, say!("{field} is not a valid name", "Use {format}"));
    }
}

pub fn word(field: Field, words: &[&str], report: &mut Report) {
    if !words.contains(&field.text()) {
        let fault = std::fmt::from_fn(|f| {
            if field.exists() { write!(f, "{field} is not allowed") } else { write!(f, "{} is required", field.leaf()) }
        });
        report.error(field, say!("{fault}", ("Use {}{}", if words.len() > 1 { "one of " } else { "" }, Listed(words))));
    }
}

pub fn word_if_any(field: Field, words: &[&str], report: &mut Report) {
    if !field.text().is_empty() {
        word(field, words, report);
    }
}

/// An absent number is zero.
pub fn within(field: Field, range: RangeInclusive<i64>, report: &mut Report) {
    within_because(field, range, "", report);
}

/// As [`within`], where `source` goes on to say what sets the range.
pub fn within_because<'r>(
    field: Field,
    range: RangeInclusive<i64>,
    source: impl Display,
    report: &'r mut Report,
) -> Option<Details<'r>> {
    let (number, (least, most)) = (field.as_i64().unwrap_or(0), (range.start(), range.end()));
    (!range.contains(&number))
        .then(|| report.add(Severity::Error, field, say!("{number} is out of range", "Use {least} to {most}{source}")))
}

/// Up to the largest number of 32 bits.
pub fn at_least(field: Field, least: i64, report: &mut Report) {
    within(field, least..=i32::MAX.into(), report);
}

pub fn not_negative(quantity: Field, report: &mut Report) {
    if Quantity::parse(&quantity_text(quantity)).is_some_and(Quantity::is_negative) {
        report.error(quantity, say!("{quantity} is negative", "Use 0 or more"));
    }
}

pub fn pull_policy(field: Field, report: &mut Report) {
    word_if_any(field, &["Always", "IfNotPresent", "Never"], report);
}

pub fn exactly_one(parent: Field, names: &[&str], report: &mut Report) {
    let set = names.iter().filter(|name| parent.find(name).is_some_and(Field::exists));
    match set.clone().count() {
        0 => report.error(parent, format_args!("{} needs one of {}", parent.leaf(), Listed(names))),
        1 => {}
        _ => report.error(
            parent,
            say!(("{} has more than one of {}", parent.leaf(), Listed(&set.collect::<Vec<_>>())), "Keep one"),
        ),
    }
}

/// `what` is the subject of the message, such as the field's name.
pub fn feature(field: Field, what: impl Display, flag: &Key, features: &Features, report: &mut Report) {
    if !features.is_on(flag) {
        let (name, first, release) = (flag.name(), flag.releases.first, features.release);
        let message = match release < first {
            true => say!(
                "{what} needs Knative {first}, and this is {release}",
                "Upgrade, and set {name}: enabled in config-features"
            ),
            false => say!("{what} needs a feature that is off", "Set {name}: enabled in config-features"),
        };
        let denial = report.forbid(field, message);
        (release >= first).then(|| denial.rests_on(flag.map.name()));
    }
}

/// Reports the fields of Kubernetes that Knative never allows. Fields that neither knows pass.
pub fn supported(parent: Field, shape: Shape, report: &mut Report) {
    for (key, value) in parent.members() {
        if shape.member(key).is_some_and(|member| member.is(Mark::Unlisted) && member.is_set(value, Empty::Set)) {
            report.forbid(value, say!(("Knative does not support {}", value.leaf()), "Remove it"));
        }
    }
}

/// As [`supported`], where some fields are allowed only by a feature flag.
pub fn supported_with(parent: Field, shape: Shape, gates: &[Gate], features: &Features, report: &mut Report) {
    supported(parent, shape, report);
    for (key, value) in parent.members() {
        let Some((_, flag)) = gates.iter().find(|(name, flag)| *name == key && !features.is_on(flag)) else { continue };
        let empty = if features.is_allowed(flag) { Empty::Absent } else { Empty::Set };
        if shape.member(key).is_some_and(|member| member.is_set(value, empty)) {
            feature(value, value.leaf(), flag, features, report);
        }
    }
}
