//! Effects that take Knative's defaulting or validation to see: a new Revision, and an object that would be refused.

use serde_json::Value;

use super::settings::{READ_BY_VALIDATION, changed_keys, may_refuse};
use super::traffic::share_of_latest;
use super::{Change, Edit, Effect, What};
use crate::document::{Document, Edits, Field, Path};
use crate::finding::Report;
use crate::knative::config::{Key, Settings};
use crate::knative::schema::{Empty, kinds};
use crate::knative::{Kind, Object};
use crate::rules::guards::status::update_refused::refusals;
use crate::rules::{Request, stock};

/// How many of a template's changes are named.
const MAX_EDITS: usize = 4;

impl Change<'_> {
    /// The first places where the templates differ once both have their defaults, with the images if they are those.
    pub(super) fn template_edits(self, old: Field, new: Field, most: usize) -> Vec<(Path, [Option<String>; 2])> {
        if old.spec().get("template").equals(new.spec().get("template")) {
            return Vec::new();
        }
        let defaults = [old, new].map(|object| {
            let (request, mut edits) = (Request::create(Kind::Configuration, self.namespace, object), Edits::default());
            stock::apply_defaults(&request, self.new.settings, &mut edits, &mut Report::default());
            edits
        });
        let documents = [defaults[0].applied_to(old), defaults[1].applied_to(new)].map(|it| it.to_document());
        let [old, new] = documents.each_ref().map(|it| it.root().spec().get("template"));
        let mut edits = Vec::new();
        kinds::TEMPLATE.differs(new, old, Empty::Absent, &mut |new, old| {
            // Any other value may be a secret.
            let shown = [old, new].map(|it| it.as_str().filter(|_| it.key() == "image").map(String::from));
            edits.push((new.path(), shown));
            edits.len() >= most
        });
        edits
    }

    pub(super) fn of_template(self) -> Option<Effect> {
        let edits = self.template_edits(self.old.object, self.new.object, MAX_EDITS + 1);
        let ((path, images), [old, new]) = (edits.first()?.clone(), [self.old.object, self.new.object]);
        let edit = match images {
            [Some(_), Some(_)] => self.edit_of(old.at(&path), new.at(&path)),
            _ => self.edit_at(path, "changes"),
        };
        let names = [old, new].map(|it| it.spec().get("template").name());
        if !names[0].is_empty() && names[0] == names[1] {
            let words = "would be refused, as its template changes and keeps its name".into();
            return Some(self.effect(What::UpdateRefused, ["accepted", "refused"], words, edit));
        }
        let traffic = match share_of_latest(new) {
            _ if self.kind != Kind::Service => String::new(),
            100 => ", with all of its traffic".into(),
            0 => ", with none of its traffic".into(),
            percent => format!(", with {percent}% of its traffic"),
        };
        let mut fields = Vec::from_iter(edits.iter().take(MAX_EDITS).map(|(path, _)| new.at(path).leaf().to_string()));
        fields.dedup();
        let more = if edits.len() > MAX_EDITS { " and more" } else { "" };
        let words = format!("gets a new Revision{traffic}, for a change of {}{more}", fields.join(", "));
        let images = edits.into_iter().map(|(_, images)| images).find(|it| it[1].is_some()).unwrap_or_default();
        Some(self.effect(What::NewRevision, images.map(Value::from), words, edit))
    }

    /// What the new settings have against the object, and the old ones had not.
    pub fn refusal(self) -> Option<Effect> {
        let (before, after) = (self.old.settings, self.new.settings);
        if !may_refuse(before, after) {
            return None;
        }
        let request = Request::stored(self.kind, self.namespace, self.new.object);
        let faults = Some(refusals(&request, after)).filter(|faults| !faults.is_empty())?;
        let known = refusals(&request, before);
        let fault = faults.into_iter().find(|fault| !known.iter().any(|it| it.path == fault.path))?;
        // The key at fault is the one whose old value would lift the refusal.
        let maps = READ_BY_VALIDATION.into_iter().filter(|map| fault.config_map.is_none_or(|name| name == map.name()));
        let keys = Vec::from_iter(maps.flat_map(|map| changed_keys(map, before, after)));
        let lifts_it =
            |key| !refusals(&request, &with_old_value(key, before, after)).iter().any(|it| it.path == fault.path);
        let key = keys.iter().copied().find(|key| keys.len() == 1 || lifts_it(key)).or(keys.first().copied());
        let edit = key.map_or_else(|| super::settings::upgrade(before, after), |it| Edit::of_key(it, before, after));
        let words = format!("would be refused on its next update, at {}: {}", fault.path, fault.message.consequence);
        Some(self.effect(What::UpdateRefused, ["accepted", "refused"], words, edit))
    }
}

fn with_old_value(key: &Key, before: &Settings, after: &Settings) -> Settings {
    let others = after.values(key.map).entries().filter(|(name, _)| !key.spellings.contains(name));
    let entries = others.chain(before.values(key.map).written(key));
    let data = Document::build(|root| root.map(entries, |slot, text| slot.text(text)));
    after.with_data(key.map, data.root())
}
