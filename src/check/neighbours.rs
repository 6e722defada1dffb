//! Tries the fixes of Knative's settings on the other objects, which those settings govern.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde_json::Value;

use super::judge::{Judge, Resident};
use super::sift::{TOO_MANY, sift};
use super::{patching, rehearsal};
use crate::document::{Edits, yaml};
use crate::knative::Kind;
use crate::rules::guards::Policy;
use crate::sources::deployment::Environment;
use crate::sources::rewrite::Change;

/// Each trial judges every object, so a fixed number of them keeps time linear.
const MAX_TRIALS: usize = 100;

const BREAKS_ANOTHER: &str = "another object would then have a new error. Edit it by hand, and check again";

/// The fixes that must not be made, each with the cause, by the place of their object.
pub type Vetoes = HashMap<Place, Vec<(Edits, &'static str)>>;

/// The position of an input, and an offset in its text.
pub type Place = (usize, usize);

struct Neighbour<'n, 's> {
    place: Place,
    kind: Kind,
    object: yaml::Object<'n, 's>,
}

impl Neighbour<'_, '_> {
    /// Two of one name belong to different clusters.
    fn stands_in_for(&self, other: &Self) -> bool {
        self.kind == other.kind
            && (self.kind == Kind::KnativeServing || self.object.metadata("name") == other.object.metadata("name"))
    }
}

pub fn vetoes(judge: &Judge, environment: &Environment) -> Vetoes {
    let residents = |is_wanted: fn(&str) -> bool| {
        let inputs =
            environment.context.iter().chain(&environment.members).map(|at| (*at, &judge.run.tracer.inputs[*at]));
        let objects = inputs.filter(|(_, input)| !input.is_skipped());
        let objects = objects.flat_map(|(at, input)| input.objects().map(move |object| (at, object)));
        Vec::from_iter(objects.filter(|(_, object)| is_wanted(object.kind)).filter_map(|(at, object)| {
            Some(Neighbour { place: (at, object.node.span.start), kind: judge.run.identity(&object)?.ok()?, object })
        }))
    };
    let settings = residents(super::is_a_setting).into_par_iter().map(|it| {
        (judge.fixes_safe_alone(it.kind, Resident { position: it.place.0, document: 0, object: &it.object }), it)
    });
    let settings: Vec<_> = settings.filter(|(fixes, _)| !fixes.is_empty()).collect();
    let everyone = if settings.is_empty() { Vec::new() } else { residents(|_| true) };

    let (mut vetoes, mut mended, mut trials) = (Vetoes::new(), Vec::<Value>::new(), 0);
    for (fixes, setting) in settings {
        let neighbours = Vec::from_iter(everyone.iter().filter(|other| !setting.stands_in_for(other)));
        if neighbours.is_empty() {
            continue;
        }
        let with = |kept: &[usize]| {
            let mut change = Change::none(setting.object.node);
            patching::apply(kept.iter().map(|at| &fixes[*at]), "", &mut change);
            change.wanted
        };
        let mut errors = |kept: &[usize]| {
            trials += 1;
            (trials <= MAX_TRIALS).then(|| errors_under(judge, mended.iter().chain([&with(kept)]), &neighbours))
        };
        let before = errors(&[]).unwrap_or_default();
        let objections = sift(Some(0..fixes.len()), |kept, _| {
            errors(kept).ok_or(TOO_MANY)?.is_subset(&before).then_some(()).ok_or(BREAKS_ANOTHER)
        });
        mended.push(with(&Vec::from_iter((0..fixes.len()).filter(|at| objections[*at].is_none()))));
        let vetoed = fixes.into_iter().zip(objections).filter_map(|(fix, cause)| Some((fix, cause?)));
        vetoes.insert(setting.place, vetoed.collect());
    }
    vetoes
}

fn errors_under<'v>(
    judge: &Judge,
    settings: impl Iterator<Item = &'v Value>,
    neighbours: &[&Neighbour],
) -> HashSet<(Place, rehearsal::Error)> {
    let (surroundings, policy) = (judge.surroundings.with(settings, judge.run.options), Policy::default());
    let cluster = surroundings.cluster(&policy, judge.run.options);
    let errors = |it: &&Neighbour| {
        Vec::from_iter(rehearsal::errors_of(&cluster, it.kind, &it.object).into_iter().map(|error| (it.place, error)))
    };
    neighbours.par_iter().flat_map_iter(errors).collect()
}
