//! Labels and selectors, where some of the labels may not be known.

use std::ops::Not;

use compact_str::CompactString;

use crate::document::Field;

/// Ordered so that `min` is "and", and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    Maybe,
    Yes,
}

impl Answer {
    pub fn all(answers: impl IntoIterator<Item = Self>) -> Self {
        answers.into_iter().min().unwrap_or(Self::Yes)
    }

    pub fn any(answers: impl IntoIterator<Item = Self>) -> Self {
        answers.into_iter().max().unwrap_or(Self::No)
    }

    /// For the lists of a policy, in which no entry means any.
    pub fn any_or_empty<T>(list: &[T], answer: impl Fn(&T) -> Self) -> Self {
        list.iter().map(answer).max().unwrap_or(Self::Yes)
    }
}

impl From<bool> for Answer {
    fn from(is_so: bool) -> Self {
        if is_so { Self::Yes } else { Self::No }
    }
}

impl Not for Answer {
    type Output = Self;

    fn not(self) -> Self {
        [Self::Yes, Self::Maybe, Self::No][self as usize]
    }
}

/// What is known of one label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label<'a> {
    Is(&'a str),
    /// The label is set, and only this prefix of its value is known.
    StartsWith(&'a str),
    Absent,
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels(Box<[(CompactString, CompactString)]>);

impl Labels {
    pub fn read(labels: Field) -> Self {
        Self(labels.members().map(|(key, value)| (key.into(), value.text().into())).collect())
    }

    pub fn get(&self, key: &str) -> Label<'_> {
        self.0.iter().find(|(own, _)| own == key).map_or(Label::Absent, |(_, value)| Label::Is(value))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelSelector(Box<[Requirement]>);

#[derive(Clone, Debug, PartialEq)]
struct Requirement {
    key: CompactString,
    /// Empty for `Exists` and `DoesNotExist`.
    values: Box<[CompactString]>,
    is_negated: bool,
}

impl LabelSelector {
    pub fn read(selector: Field) -> Self {
        let expressions = selector.get("matchExpressions").items().map(|it| Requirement {
            key: it.get("key").text().into(),
            values: it.get("values").items().map(|value| value.text().into()).collect(),
            is_negated: matches!(it.get("operator").text(), "NotIn" | "DoesNotExist"),
        });
        Self(Self::of_map(selector.get("matchLabels")).0.into_iter().chain(expressions).collect())
    }

    /// As a core Service has it.
    pub fn of_map(labels: Field) -> Self {
        let equality = |(key, value): (&str, Field)| Requirement {
            key: key.into(),
            values: [value.text().into()].into(),
            is_negated: false,
        };
        Self(labels.members().map(equality).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches<'l>(&self, label: impl Fn(&str) -> Label<'l>) -> Answer {
        Answer::all(self.0.iter().map(|it| {
            let is_met = match label(&it.key) {
                Label::Absent => Answer::No,
                Label::Unknown => Answer::Maybe,
                Label::Is(own) => Answer::any_or_empty(&it.values, |value| (value == own).into()),
                Label::StartsWith(start) => Answer::any_or_empty(&it.values, |value| {
                    Answer::from(value.len() > start.len() && value.starts_with(start)).min(Answer::Maybe)
                }),
            };
            if it.is_negated { !is_met } else { is_met }
        }))
    }
}
