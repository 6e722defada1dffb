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
    let reach_objects = effects::reach_objects(&before.settings, &after.settings);
    let mut effects = effects::of_settings(&before.settings, &after.settings, after.lister());
    for kind in effects::KINDS {
        // What Knative has copied from a Service has no text, and follows that Service.
        let entries =
            [before, after].into_iter().flat_map(|it| it.store(kind).entries()).filter(|it| it.excerpt.is_some());
        let names = BTreeSet::from_iter(entries.map(|it| (&*it.meta.namespace, &*it.meta.name)));
        effects.par_extend(names.into_par_iter().flat_map_iter(|(namespace, name)| {
            let excerpts =
                [before, after].map(|it| it.store(kind).find(namespace, name).found().and_then(|it| it.excerpt));
            // A Route or a DomainMapping can lose its target while it stays as it is.
            if excerpts[0] == excerpts[1] && !reach_objects && [Kind::Service, Kind::Configuration].contains(&kind) {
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
        }));
    }
    hand_over(&mut effects);
    effects
}

/// A host that one object loses and another gets changes hands.
fn hand_over(effects: &mut [Effect]) {
    let hosts = |list: &Value| {
        Vec::from_iter(list.as_array().into_iter().flatten().filter_map(|it| it.as_str().map(String::from)))
    };
    let gains = effects.iter().filter(|it| matches!(it.what, What::Created | What::HostAdded | What::BecomesPublic));
    let heirs = HashMap::<_, Related>::from_iter(
        gains.flat_map(|it| hosts(&it.after).into_iter().map(|host| (host, it.object.clone()))),
    );
    for effect in effects.iter_mut().filter(|it| it.what == What::HostLost) {
        if let [host] = &hosts(&effect.before)[..]
            && let Some(Related { kind, namespace, name }) = heirs.get(host)
        {
            effect.what = What::HostChangesHands;
            effect.consequence =
                OneLine(&format!("hands the host {host} over to the {kind} {namespace}/{name}")).to_string();
        }
    }
}
