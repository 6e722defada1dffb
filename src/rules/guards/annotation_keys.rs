//! `annotation-unknown` and `annotation-misplaced`: annotations that Knative will not find.

use std::sync::LazyLock;

use crate::api::Object;
use crate::api::keys::{self, Spellings};
use crate::finding::{Report, Rule};
use crate::json::Field;
use crate::syntax::resemblance::{is_near, nearest, squash};

/// Words such as `class` and `target` turn up under many prefixes with meanings of their own.
const COMMON_WORD: usize = "target".len();
const STEM: usize = "autosc".len();

struct Known {
    key: &'static str,
    prefix: &'static str,
    squashed_name: String,
    /// The spelling to recommend.
    modern: &'static str,
}

static KNOWN: LazyLock<Vec<Known>> = LazyLock::new(|| {
    let spellings = keys::ROUTING.iter().chain(keys::autoscaling::ALL);
    let each = spellings.flat_map(|spellings| spellings.iter().map(|key| (*key, modern(spellings))));
    each.map(|(key, modern)| Known { key, prefix: split(key).0, squashed_name: squash(split(key).1), modern }).collect()
});

fn modern(spellings: Spellings) -> &'static str {
    spellings.iter().rfind(|key| !key.contains(char::is_uppercase)).unwrap_or(&spellings[0])
}

fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('/').unwrap_or(("", key))
}

pub fn unknown(object: Field, report: &mut Report) {
    for (key, field) in object.annotations().members().chain(object.spec().get("template").annotations().members()) {
        if let Some(meant) = key_meant_by(key) {
            report.flag(Rule::AnnotationUnknown, field, format_args!("Knative does not read this key. Use {meant}"));
        }
    }
}

fn key_meant_by(key: &str) -> Option<&'static str> {
    if [keys::CREATOR, keys::LAST_MODIFIER, keys::LAST_APPLIED].contains(&key)
        || KNOWN.iter().any(|known| known.key == key)
    {
        return None;
    }
    let (prefix, name) = split(key);
    let (prefix, name) = (prefix.to_ascii_lowercase(), squash(name));
    let meant_prefix = nearest(&prefix, ["serving.knative.dev", "networking.knative.dev", "autoscaling.knative.dev"]);
    let is_knatives = meant_prefix.is_some() || prefix.contains("knative");
    let candidates = KNOWN.iter().filter(|known| {
        let is_exact = known.squashed_name == name;
        if known.squashed_name.len() <= COMMON_WORD {
            let has_its_stem = is_knatives && prefix.starts_with(&known.prefix[..STEM]);
            meant_prefix.is_some_and(|meant| is_exact || meant == known.prefix) || (is_exact && has_its_stem)
        } else {
            is_knatives || (prefix.is_empty() && is_exact)
        }
    });
    let by_name = nearest(&name, candidates.map(|known| known.squashed_name.as_str()));
    // Without a prefix, the slash may be what was mistyped.
    let by_whole = |known: &&Known| prefix.is_empty() && is_near(key, known.key);
    let known = KNOWN
        .iter()
        .find(|known| Some(known.squashed_name.as_str()) == by_name)
        .or_else(|| KNOWN.iter().find(by_whole));
    known.map(|known| known.modern)
}

pub fn misplaced(object: Field, report: &mut Report) {
    let template = object.spec().get("template");
    let wrong_places = [template.annotations(), object.labels(), template.labels()];
    for spellings in keys::ROUTING {
        if let Some(field) = wrong_places.iter().find_map(|place| place.first_of(spellings))
            && object.annotations().first_of(spellings).is_none()
        {
            let message = "Knative does not look for this key here, so it has no effect. Move it to the top-level metadata.annotations";
            report.flag(Rule::AnnotationMisplaced, field, message);
        }
    }
}
