//! One walk over an object's labels, annotations and settings, which gives each key one state by the table of keys.
//!
//! The guards on keys only put a state into words, so no two of them speak of the same key.

use std::sync::LazyLock;

use super::Subject;
use super::routing::visibility_public::means_visibility;
use super::settings::sections::Section;
use crate::document::Field;
use crate::document::syntax::resemblance::{is_near, nearest, squash};
use crate::finding::MAX_KEPT;
use crate::knative::config::annotation::{Place, Reader};
use crate::knative::config::key::IfInvalid;
use crate::knative::config::{Annotation, ConfigMap, Key};
use crate::knative::release::Release;
use crate::knative::{Kind, keys};

/// `R` is the key's row in the table.
pub enum State<'a, R: 'static> {
    Read(&'static R),
    /// Knative takes its value for something else.
    Misread(&'static R),
    /// Another spelling, in this field, wins.
    Shadowed(Field<'a>),
    /// Knative reads it from elsewhere, and it is not there too.
    Misplaced(&'static R),
    /// It resembles this key.
    Misspelt(&'static R),
    Retired(&'static R),
    /// Only a later release reads it.
    Early(&'static R),
    Unknown,
}

/// Each with its field and the map that it is in.
pub struct Keys<'a> {
    pub metadata: Vec<(Field<'a>, Place, State<'a, Annotation>)>,
    pub settings: Vec<(Field<'a>, ConfigMap, State<'a, Key>)>,
}

impl<'a> Subject<'a> {
    pub fn keys(&self) -> &Keys<'a> {
        self.keys.get_or_init(|| match self.kind {
            Kind::ConfigMap | Kind::KnativeServing => Keys { metadata: Vec::new(), settings: self.walk_settings() },
            _ => Keys { metadata: self.walk_metadata(), settings: Vec::new() },
        })
    }

    pub fn map_at(&self, place: Place) -> Field<'a> {
        [self.labels, self.annotations, self.template_labels, self.template_annotations][place as usize]
    }

    fn walk_metadata(&self) -> Vec<(Field<'a>, Place, State<'a, Annotation>)> {
        let (mut states, mut strangers) = (Vec::new(), 0);
        let mut seen: Vec<(&Annotation, &str)> = Vec::new();
        for place in [Place::TemplateAnnotations, Place::Annotations, Place::Labels, Place::TemplateLabels] {
            for (key, field) in self.map_at(place).members().filter(|(key, _)| could_be_knatives(key)) {
                let state = match Annotation::spelt(key) {
                    Some(row) if row.reader == Reader::Visibility => continue,
                    Some(row) => {
                        // A key that is misplaced twice is one mistake.
                        let mark = (row, if row.place() == place { key } else { "" });
                        if seen.contains(&mark) {
                            continue;
                        }
                        seen.push(mark);
                        match (row.place() == place, self.map_at(row.place()).first_of(row)) {
                            (false, Some(_)) => continue,
                            (false, None) => State::Misplaced(row),
                            (true, Some(winner)) if !winner.is(field) => State::Shadowed(winner),
                            _ if row.misreads(field.text()) => State::Misread(row),
                            _ => State::Read(row),
                        }
                    }
                    None if strangers == MAX_KEPT || keys::is_written_by_knative(key) => continue,
                    None => {
                        let is_annotation = matches!(place, Place::Annotations | Place::TemplateAnnotations);
                        let meant =
                            (is_annotation && self.kind != Kind::Configuration).then(|| row_meant_by(key)).flatten();
                        if meant.is_none() && (!key.contains("knative") || means_visibility(key)) {
                            continue;
                        }
                        strangers += 1;
                        meant.map_or(State::Unknown, State::Misspelt)
                    }
                };
                states.push((field, place, state));
            }
        }
        states
    }

    fn walk_settings(&self) -> Vec<(Field<'a>, ConfigMap, State<'a, Key>)> {
        let release = self.release();
        let of_section = |section: Section<'a>| {
            let entries = section.entries().take(MAX_SETTINGS);
            entries
                .filter_map(move |(name, field)| Some((field, section.map, state_of(name, field, section, release)?)))
        };
        self.sections().into_iter().flat_map(of_section).collect()
    }
}

/// The most keys that the walk looks at in one ConfigMap. Knative's largest ConfigMap has 40.
const MAX_SETTINGS: usize = 5 * MAX_KEPT;

/// `None` for a value that makes the ConfigMap invalid, and for a key of a release that we do not know.
fn state_of<'a>(name: &str, field: Field<'a>, section: Section<'a>, release: Release) -> Option<State<'a, Key>> {
    let (map, known) = (section.map, release.nearest_known());
    let own = map.key(name);
    // In config-domain any key is a domain, but no domain is spelt like a setting.
    let homes = (!map.is_closed() || own.is_none()).then(|| Key::anywhere(name)).into_iter().flatten();
    if let Some(home) =
        homes.filter(|key| map.is_closed() || key.prefix().is_none()).min_by_key(|key| !key.releases.contains(known))
    {
        return Some(State::Misplaced(home));
    }
    let Some(key) = own else { return Some(State::Unknown) };
    match (key.spellings.len() > 1).then(|| section.data.first_of(key.spellings)).flatten() {
        _ if key.is_retired(release) => Some(State::Retired(key)),
        _ if known < key.releases.first => Some(State::Early(key)),
        _ if !key.releases.contains(known) => None,
        Some(winner) if !winner.is(field) => Some(State::Shadowed(winner)),
        _ if key.parse(field.as_str()?, known).is_ok() => Some(State::Read(key)),
        _ => (key.if_invalid != IfInvalid::Refused).then_some(State::Misread(key)),
    }
}

/// Whether a key may be meant for Knative. This cheap test rejects most keys before any edit distance is computed.
fn could_be_knatives(key: &str) -> bool {
    let (prefix, _) = split(key);
    prefix.is_empty()
        || ["kn", "tive", "dev"].iter().any(|it| prefix.contains(it))
        || prefix.contains(char::is_uppercase)
}

/// The domain of a key, and its name.
pub fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('/').unwrap_or(("", key))
}

/// The routing or autoscaling annotation that a key resembles.
fn row_meant_by(key: &str) -> Option<&'static Annotation> {
    /// Words such as `class` and `target` turn up under many prefixes with meanings of their own.
    const COMMON_WORD: usize = "target".len();
    const STEM: usize = "autosc".len();
    /// Each spelling, with its name squashed.
    static KNOWN: LazyLock<Vec<(&str, String, &Annotation)>> = LazyLock::new(|| {
        let rows = Annotation::all().filter(|row| row.reader == Reader::Routing || row.is_for_autoscaling());
        rows.flat_map(|row| row.spellings.iter().map(move |key| (*key, squash(split(key).1), row))).collect()
    });

    let (prefix, name) = (split(key).0.to_ascii_lowercase(), squash(split(key).1));
    let meant_prefix = nearest(&prefix, ["serving.knative.dev", "networking.knative.dev", "autoscaling.knative.dev"]);
    let is_knatives = meant_prefix.is_some() || prefix.contains("knative");
    let candidates = KNOWN.iter().filter(|(known, squashed, _)| {
        let is_exact = *squashed == name;
        if squashed.len() <= COMMON_WORD {
            let has_its_stem = is_knatives && prefix.starts_with(&known[..STEM]);
            meant_prefix.is_some_and(|meant| is_exact || meant == split(known).0) || (is_exact && has_its_stem)
        } else {
            is_knatives || (prefix.is_empty() && is_exact)
        }
    });
    let by_name = nearest(&name, candidates.map(|(_, squashed, _)| squashed.as_str()));
    // Without a prefix, the slash may be what was mistyped.
    let by_whole = || KNOWN.iter().find(|(known, ..)| prefix.is_empty() && is_near(key, known));
    KNOWN.iter().find(|(_, squashed, _)| Some(squashed.as_str()) == by_name).or_else(by_whole).map(|known| known.2)
}
