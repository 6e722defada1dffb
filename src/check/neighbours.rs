//! Tries the fixes of Knative's settings on the other objects, which those settings govern.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde_json::Value;

use super::creation::Cluster;
use super::input::{Resident, ResidentId};
use super::judge::Judge;
use super::sift::{TOO_MANY, sift};
use super::{patching, rehearsal};
use crate::document::Edits;
use crate::knative::Kind;
use crate::rules::guards::Policy;
use crate::sources::rewrite::Change;

/// Each trial judges every object, so a fixed number of them keeps time linear.
const MAX_TRIALS: usize = 100;

const BREAKS_ANOTHER: &str = "another object would then have a new error. Edit it by hand, and check again";

/// The fixes that must not be made, each with the cause.
pub type Vetoes = HashMap<(ResidentId, Edits), &'static str>;

pub fn vetoes(judge: &Judge) -> Vetoes {
    let residents = |is_wanted: fn(&str) -> bool| {
        let wanted = judge.run.residents(judge.environment.positions()).filter(|it| is_wanted(it.object.kind));
        Vec::from_iter(wanted.filter_map(|it| Some((judge.run.identity(&it.object)?.ok()?, it))))
    };
    let settings = residents(super::is_a_setting).into_par_iter();
    let settings = settings.map(|(kind, it)| (judge.fixes_safe_alone(kind, &it), kind, it));
    let settings = Vec::from_par_iter(settings.filter(|(fixes, ..)| !fixes.is_empty()));
    let everyone = if settings.is_empty() { Vec::new() } else { residents(|_| true) };

    let (mut vetoes, mut mended, mut trials) = (Vetoes::new(), Vec::<Value>::new(), 0);
    for (fixes, kind, setting) in settings {
        // Two of one name belong to different clusters.
        let is_a_namesake = |it: &Resident| {
            kind == Kind::KnativeServing || it.object.metadata("name") == setting.object.metadata("name")
        };
        let neighbours = Vec::from_iter(everyone.iter().filter(|(other, it)| *other != kind || !is_a_namesake(it)));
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
        vetoes.extend(fixes.into_iter().zip(objections).filter_map(|(fix, cause)| Some(((setting.id(), fix), cause?))));
    }
    vetoes
}

fn errors_under<'v>(
    judge: &Judge,
    settings: impl Iterator<Item = &'v Value>,
    neighbours: &[&(Kind, Resident)],
) -> HashSet<(ResidentId, rehearsal::Error)> {
    let (surroundings, policy) = (judge.surroundings.with(settings, judge.run.options), Policy::default());
    let cluster = Cluster::new(&surroundings, &policy, judge.run.options);
    let errors = neighbours.par_iter().flat_map_iter(|(kind, it)| {
        rehearsal::errors_of(&cluster, *kind, &it.object).into_iter().map(|error| (it.id(), error))
    });
    errors.collect()
}
