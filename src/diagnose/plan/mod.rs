//! What a change will do: the effects between two Worlds.

pub mod apply;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;
use serde_json::Value;

use crate::document::syntax::OneLine;
use crate::document::{Document, Field};
use crate::finding::Related;
use crate::knative::Kind;
use crate::rules::effects::{self, Change, Effect, State, What};
use crate::world::World;

pub fn compare(before: &World, after: &World) -> Vec<Effect> {
    let objects = effects::KINDS.into_iter().flat_map(|kind| {
        let entries = [before, after].into_iter().flat_map(|it| it.store(kind).entries());
        BTreeSet::from_iter(entries.map(|it| (kind, &*it.meta.namespace, &*it.meta.name)))
    });
    let (mut effects, on_objects) = rayon::join(
        || effects::of_settings(&before.settings, &after.settings, after.lister()),
        || of_objects(before, after, objects.collect()),
    );
    effects.extend(on_objects);
    Heirs::among(&effects).hand_over(&mut effects);
    effects
}

/// Only the effects on those objects, each by its kind, namespace and name. A ConfigMap goes by its name alone.
/// `heirs` are those of the whole change.
pub fn compare_only(
    before: &World,
    after: &World,
    objects: &BTreeSet<(Kind, String, String)>,
    heirs: &Heirs,
) -> Vec<Effect> {
    let of_kind = |kind| objects.iter().filter(move |it| it.0 == kind).map(|it| (it.0, &*it.1, &*it.2));
    let mut effects = Vec::new();
    // To count what a setting reaches takes a pass over every Service.
    if objects.iter().any(|it| Kind::SETTINGS.contains(&it.0)) {
        effects = effects::of_settings(&before.settings, &after.settings, after.lister());
    }
    if of_kind(Kind::KnativeServing).next().is_none() {
        effects.retain(|effect| objects.contains(&(Kind::ConfigMap, String::new(), effect.object.name.clone())));
    }
    effects.extend(of_objects(before, after, effects::KINDS.into_iter().flat_map(of_kind).collect()));
    Heirs::among(&effects).hand_over(&mut effects);
    heirs.hand_over(&mut effects);
    effects
}

fn of_objects(before: &World, after: &World, objects: Vec<(Kind, &str, &str)>) -> Vec<Effect> {
    let reach_objects = effects::reach_objects(&before.settings, &after.settings);
    let effects = objects.into_par_iter().flat_map_iter(|(kind, namespace, name)| {
        let excerpts = [before, after].map(|it| it.store(kind).find(namespace, name).found().and_then(|it| it.excerpt));
        // A Route or a DomainMapping can lose its target while it stays as it is.
        let is_spared =
            excerpts[0] == excerpts[1] && !reach_objects && [Kind::Service, Kind::Configuration].contains(&kind);
        // What Knative has copied from a Service has no text, and follows that Service.
        if is_spared || excerpts == [None, None] {
            return Vec::new();
        }
        let [old, new] = excerpts.map(|it| it.map(|excerpt| excerpt.document()));
        let nothing = Document::default();
        let absent = Field::absent(nothing.root());
        let [old, new] = [(&old, before), (&new, after)].map(|(document, world)| State {
            object: document.as_ref().map_or(absent, Document::root),
            settings: &world.settings,
            world: world.lister(),
        });
        Change { kind, namespace, old, new }.effects()
    });
    effects.collect()
}

/// By host, the object that gets it in a change.
pub struct Heirs(HashMap<String, Related>);

fn hosts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Heirs {
    pub fn among(effects: &[Effect]) -> Self {
        let gains =
            effects.iter().filter(|it| matches!(it.what, What::Created | What::HostAdded | What::BecomesPublic));
        Self(gains.flat_map(|it| hosts(&it.after).map(|host| (host.into(), it.object.clone()))).collect())
    }

    /// A host that one object loses and another gets changes hands.
    fn hand_over(&self, effects: &mut [Effect]) {
        for effect in effects.iter_mut().filter(|it| it.what == What::HostLost) {
            if let [host] = Vec::from_iter(hosts(&effect.before))[..]
                && let Some(Related { kind, namespace, name }) = self.0.get(host)
            {
                effect.what = What::HostChangesHands;
                effect.consequence =
                    OneLine(&format!("hands the host {host} over to the {kind} {namespace}/{name}")).to_string();
            }
        }
    }
}
