//! The edit that causes an effect.

use super::Change;
use crate::document::syntax::Quoted;
use crate::document::{Field, Path};
use crate::finding::Related;
use crate::knative::config::{ConfigMap, Key, Settings};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// The path is empty for the whole object.
    Object(Related, Path),
    /// A key of a ConfigMap, or of its section in a KnativeServing.
    Setting(ConfigMap, String),
    /// Whatever names the release of Knative.
    Release,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub site: Site,
    /// Such as `the label "tier" is removed`.
    pub words: String,
}

fn verb(old: Option<&str>, new: Option<&str>) -> String {
    match (old.map(Quoted), new.map(Quoted)) {
        (_, None) => "is removed".into(),
        (None, Some(Quoted(""))) => "is added".into(),
        (None, Some(new)) => format!("is set to {new}"),
        (Some(old), Some(new)) => format!("changes from {old} to {new}"),
    }
}

impl Edit {
    pub fn of_object(object: Related, verb: &str) -> Self {
        let words = format!("the {} {} {verb}", object.kind, Quoted(&object.name));
        Self { site: Site::Object(object, Path::default()), words }
    }

    /// Of a key as it is written.
    pub(super) fn of_entry(map: ConfigMap, key: &str, before: &Settings, after: &Settings) -> Self {
        let [old, new] = [before, after].map(|it| it.values(map).entries().find(|(own, _)| *own == key));
        let verb = verb(old.map(|(_, text)| text.trim()), new.map(|(_, text)| text.trim()));
        Self { site: Site::Setting(map, key.into()), words: format!("{} in {map} {verb}", Quoted(key)) }
    }

    pub(super) fn of_key(key: &'static Key, before: &Settings, after: &Settings) -> Self {
        let [old, new] = [before, after].map(|it| it.values(key.map).written(key));
        let verb = match (old, new) {
            (None, None) => "follows another setting".into(),
            _ => verb(old.map(|(_, text)| text), new.map(|(_, text)| text)),
        };
        let spelling = new.or(old).map_or(key.name(), |(spelling, _)| spelling);
        Self { site: Site::Setting(key.map, spelling.into()), words: format!("{spelling} in {} {verb}", key.map) }
    }
}

impl Change<'_> {
    /// Of a field whose text is no secret.
    pub(super) fn edit_of(self, old: Field, new: Field) -> Edit {
        let path = if new.exists() { new.path() } else { old.path() };
        match [old, new].iter().any(|it| it.is_map() || it.is_list()) {
            true => self.edit_at(path, if new.exists() { "changes" } else { "is removed" }),
            false => self.edit_at(path, &verb(old.as_str(), new.as_str())),
        }
    }

    pub(super) fn edit_at(self, path: Path, verb: &str) -> Edit {
        Edit { words: format!("{path} {verb}"), site: Site::Object(self.id(), path) }
    }
}
