//! Builds both sides of a change as `check` does, compares their Worlds, and finds the line behind each effect.

mod cluster;
mod pairs;
mod places;

use std::collections::HashMap;

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub use self::cluster::against_cluster;
use self::places::Places;
use super::input::Input;
use super::judge::Fixing;
use super::surroundings::Surroundings;
use super::worlds::Worlds;
use super::{Options, Run, builds_of};
use crate::diagnose::plan::compare;
use crate::report::plan::Plan;
use crate::report::{Diagnostic, Outcome};
use crate::sources::deployment::{Deployment, Environment};
use crate::world::World;

/// One side of a change.
struct Side<'s> {
    run: &'s Run<'s>,
    worlds: &'s Worlds<'s>,
    environments: Vec<Environment>,
}

fn with_side<T>(deployment: &Deployment, options: &Options, read: impl FnOnce(&Side) -> T) -> T {
    let (inputs, builds) = (Vec::from_par_iter(deployment.sources.par_iter().map(Input::parse)), builds_of(deployment));
    let worlds = Worlds::new(&inputs, options);
    let run = Run::new(deployment, &inputs, &worlds, &builds, options, Fixing::Off);
    read(&Side { run: &run, worlds: &worlds, environments: worlds.arrange(&deployment.environments) })
}

impl Side<'_> {
    fn world(&self, environment: Option<&Environment>) -> Option<World> {
        environment.map(|it| Surroundings::of(it, self.run).world)
    }

    fn outcome(&self) -> Outcome {
        self.run.judge(self.worlds, &self.environments).0
    }
}

pub fn between(before: (&Deployment, &Options), after: (&Deployment, &Options)) -> Result<Plan> {
    with_side(before.0, before.1, |before| with_side(after.0, after.1, |after| compare_sides(before, after)))
}

fn compare_sides(before: &Side, after: &Side) -> Result<Plan> {
    let mut plan = Plan::of(only_new(after.outcome(), || before.outcome(), after.run.options));
    for [old, new] in pairs::of(before, after) {
        if let (Some(old), Some(new)) = (&old, &new) {
            // Files that are judged as they are would differ from any build of them.
            let (when, outcome) = if old.is_unbuilt {
                ("before", before.run.empty_outcome())
            } else {
                ("after", after.run.empty_outcome())
            };
            let causes = || Vec::from_iter(outcome.unread_lines()).join("\n");
            ensure!(
                old.is_unbuilt == new.is_unbuilt,
                "{:?} cannot be compared, as it is not built {when} the change\n{}",
                new.name,
                causes()
            );
        }
        let worlds = <[_; 2]>::from(rayon::join(|| before.world(old.as_ref()), || after.world(new.as_ref())));
        // An environment that comes or goes has no other settings to compare its own with.
        let world = |own: usize| {
            let mut empty = World::new(&after.run.options.knative_namespace, None);
            worlds[1 - own].iter().for_each(|other| empty.settings = other.settings.clone());
            worlds[own].clone().unwrap_or(empty)
        };
        let (earlier, later) = (
            Places::new(before.run, old.clone().unwrap_or_default()),
            Places::new(after.run, new.clone().unwrap_or_default()),
        );
        let name = new.as_ref().or(old.as_ref()).map_or("", |it| &it.name);
        for effect in compare(&world(0), &world(1)) {
            let place = later.find(&effect.edit.site).or_else(|| earlier.file(&effect.edit.site));
            plan.add(effect, place, name);
        }
    }
    Ok(plan)
}

/// Leaves out the findings that were there before, in whichever file or line.
fn only_new(mut after: Outcome, before: impl FnOnce() -> Outcome, options: &Options) -> Outcome {
    let (mut known, weight) = (HashMap::<_, usize>::new(), |it: &Diagnostic| it.environments.len().max(1));
    for diagnostic in (!after.diagnostics.is_empty()).then(before).into_iter().flat_map(|it| it.diagnostics) {
        *known.entry(diagnostic.identity(options.namespace())).or_default() += weight(&diagnostic);
    }
    after.diagnostics.retain(|diagnostic| {
        let left = known.entry(diagnostic.identity(options.namespace())).or_default();
        let is_new = weight(diagnostic) > *left;
        *left = left.saturating_sub(weight(diagnostic));
        is_new
    });
    after
}
