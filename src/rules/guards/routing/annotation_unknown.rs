use std::sync::LazyLock;

use crate::document::syntax::resemblance::{is_near, nearest, squash};
use crate::document::{Edits, Field};
use crate::knative::keys::{self, Spellings};
use crate::rules::guards::{Findings, Subject};

guard! {
    /// A key resembles a routing or autoscaling annotation
    ///
    /// Knative does not read a key with the wrong prefix, the wrong letter case or a typo. The finding suggests the
    /// right key. Keys that resemble none, and keys under other projects' domains, pass.
    id: "annotation-unknown",
    judges: &[Service, Route, DomainMapping],
    fixable: true,
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     metadata:
       annotations:
-        autoscaling.knative.dev/maxscale: "10"
+        autoscaling.knative.dev/max-scale: "10"
     spec:
       containers: [{image: example.com/cart}]
"#,
}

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

fn check(subject: &Subject, findings: &mut Findings) {
    for (key, field) in subject.annotations.members().chain(subject.template_annotations.members()) {
        if let Some(meant) = key_meant_by(key) {
            findings
                .flag(field, format_args!("Knative does not read this key. Use {meant}"))
                .fix(|edits| rename(field, meant, edits));
        }
    }
}

/// Only where the letters are right and the place is too, since `mix-scale` could be either bound.
fn rename(field: Field, meant: &'static str, edits: &mut Edits) {
    let Some((map, spellings)) = field.parent().zip(keys::annotations().find(|it| it.contains(&meant))) else { return };
    let is_on_template = map.path().0.len() > 2;
    let belongs_there = is_on_template != keys::ROUTING.iter().chain(keys::PLUGINS).any(|it| *it == spellings);
    let has_its_letters = spellings.iter().any(|it| squash(split(it).1) == squash(split(field.key()).1));
    if has_its_letters && belongs_there && map.key() == "annotations" && map.first_of(spellings).is_none() {
        edits.relocate(field, map.get(meant));
    }
}

pub fn key_meant_by(key: &str) -> Option<&'static str> {
    let (prefix, name) = split(key);
    // Most keys end here, before anything is copied or compared by edits.
    let could_be_knatives = prefix.is_empty()
        || prefix.contains(char::is_uppercase)
        || ["kn", "tive", "dev"].iter().any(|it| prefix.contains(it));
    if !could_be_knatives || keys::is_known(key) {
        return None;
    }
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
