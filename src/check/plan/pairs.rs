//! Matches each environment with what it was. A build is named after its folder, and a folder can move.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::check::Run;
use crate::sources::deployment::Environment;

struct Candidate<'s> {
    environment: Environment,
    /// The kind and the name of each of Knative's objects in it.
    objects: HashSet<(&'s str, String)>,
}

fn candidates<'s>(side: &Run<'s>) -> Vec<Candidate<'s>> {
    let candidate = |environment: &Environment| {
        let objects = environment.members.iter().flat_map(|at| side.inputs[*at].residents()).map(|it| it.object);
        let objects = objects.filter(|it| side.identity(it).is_some()).map(|it| (it.kind, it.metadata("name").into()));
        Candidate { environment: environment.clone(), objects: objects.collect() }
    };
    side.environments.iter().map(candidate).collect()
}

/// Each as before and after. One that comes or goes lacks the other.
pub(super) fn of(before: &Run, after: &Run) -> Vec<[Option<Environment>; 2]> {
    let (mut olds, mut news) = (candidates(before), candidates(after));
    let names = |all: &[Candidate]| HashSet::<_>::from_iter(all.iter().map(|it| it.environment.name.clone()));
    let (old_names, new_names) = (names(&olds), names(&news));
    let gone = Vec::from_iter(olds.extract_if(.., |it| !new_names.contains(&it.environment.name)));
    let come = Vec::from_iter(news.extract_if(.., |it| !old_names.contains(&it.environment.name)));
    olds.sort_by(|a, b| a.environment.name.cmp(&b.environment.name));
    news.sort_by(|a, b| a.environment.name.cmp(&b.environment.name));
    let mut pairs = Vec::from_iter(olds.into_iter().zip(news).map(|(old, new)| [Some(old), Some(new)]));

    // Overlays of one base have the same objects, and then the ends of their names tell them apart.
    let likeness = |old: &Candidate, new: &Candidate| {
        let ends = old.environment.name.chars().rev().zip(new.environment.name.chars().rev());
        (old.objects.intersection(&new.objects).count(), ends.take_while(|(a, b)| a == b).count())
    };
    let all = (0..gone.len()).flat_map(|i| (0..come.len()).map(move |j| (i, j)));
    let all = all.map(|(i, j)| (likeness(&gone[i], &come[j]), i, j));
    let mut matches = Vec::from_iter(all.filter(|((shared, _), ..)| *shared > 0));
    matches.sort_by_key(|(likeness, ..)| Reverse(*likeness));
    let mut left = [Vec::from_iter(gone.into_iter().map(Some)), Vec::from_iter(come.into_iter().map(Some))];
    for (_, i, j) in matches {
        if left[0][i].is_some() && left[1][j].is_some() {
            pairs.push([left[0][i].take(), left[1][j].take()]);
        }
    }
    for (own, unmatched) in left.into_iter().enumerate() {
        for candidate in unmatched.into_iter().flatten() {
            // It may be a part that another environment has lost or taken in.
            let has_moved = |pair: &&mut [Option<Candidate>; 2]| match [&pair[own], &pair[1 - own]] {
                [Some(here), Some(there)] => {
                    candidate.objects.iter().any(|it| there.objects.contains(it) && !here.objects.contains(it))
                }
                _ => false,
            };
            match pairs.iter_mut().find(has_moved).and_then(|pair| pair[own].as_mut()) {
                Some(whole) => whole.environment.members.extend(candidate.environment.members),
                None => pairs.push(if own == 0 { [Some(candidate), None] } else { [None, Some(candidate)] }),
            }
        }
    }
    pairs.into_iter().map(|pair| pair.map(|it| it.map(|it| it.environment))).collect()
}
