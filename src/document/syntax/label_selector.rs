//! A label selector as `kubectl -l` takes it, such as `tier in (a, b),!legacy`.

use std::str::FromStr;

use super::Quoted;
use super::names::{is_label_value, is_qualified_name};

#[derive(Clone, Debug)]
pub struct LabelSelector(Vec<Requirement>);

#[derive(Clone, Debug)]
struct Requirement {
    key: String,
    /// `None` for any value.
    values: Option<Vec<String>>,
    is_negated: bool,
}

impl LabelSelector {
    pub fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.0.iter().all(|Requirement { key, values, is_negated }| {
            let is_listed = |value| values.as_ref().is_none_or(|values| values.iter().any(|it| it == value));
            label(key).is_some_and(is_listed) != *is_negated
        })
    }
}

impl FromStr for LabelSelector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut is_in_a_list = false;
        let parts = text.split(|letter| {
            is_in_a_list = letter == '(' || (is_in_a_list && letter != ')');
            letter == ',' && !is_in_a_list
        });
        let requirements = parts.map(|part| requirement(part.trim())).collect::<Option<_>>();
        requirements.map(Self).ok_or_else(|| {
            format!("{} is not a label selector. Write one such as tier=internal, or tier in (a, b)", Quoted(text))
        })
    }
}

fn requirement(text: &str) -> Option<Requirement> {
    let (key, values, is_negated) =
        if let Some((start, list)) = text.strip_suffix(')').and_then(|it| it.split_once('(')) {
            let (key, operator) = start.trim().split_once(' ')?;
            let is_negated = ["in", "notin"].iter().position(|word| *word == operator.trim())? == 1;
            (key, Some(list.split(',').collect()), is_negated)
        } else if let Some((key, value)) = text.split_once("!=") {
            (key, Some(vec![value]), true)
        } else if let Some((key, value)) = text.split_once("==").or_else(|| text.split_once('=')) {
            (key, Some(vec![value]), false)
        } else {
            (text.strip_prefix('!').unwrap_or(text), None, text.starts_with('!'))
        };
    let values = values.map(|values: Vec<&str>| Vec::from_iter(values.into_iter().map(|it| it.trim().to_owned())));
    let is_valid = is_qualified_name(key.trim()) && values.iter().flatten().all(|value| is_label_value(value));
    is_valid.then(|| Requirement { key: key.trim().into(), values, is_negated })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_selects_as_kubectl_does() {
        let matches =
            |text: &str| Some(text.parse::<LabelSelector>().ok()?.matches(|key| (key == "tier").then_some("a")));
        for text in ["tier", "tier=a", "tier == a", "tier!=b", "x!=a", "!x", "tier in (b, a),x notin (a)"] {
            assert_eq!(matches(text), Some(true), "{text}");
        }
        for text in ["x", "tier=", "x=", "tier!=a", "!tier", "tier notin(a)", "tier,x in (a)"] {
            assert_eq!(matches(text), Some(false), "{text}");
        }
        for text in ["", "tier: a", "tier=a,", "tier in a", "tier is (a)", "tier=a b", "!tier=a"] {
            assert_eq!(matches(text), None, "{text}");
        }
    }
}
