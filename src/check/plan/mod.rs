//! Builds both sides of a change as `check` does, compares their Worlds, and finds the line behind each effect.

mod cluster;
mod pairs;
mod places;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};

pub use self::cluster::against_cluster;
use self::places::Places;
use super::input::Input;
use super::surroundings::Surroundings;
use super::{Options, Run};
use crate::diagnose::plan::compare;
use crate::finding::{Related, Severity};
use crate::report::plan::Plan;
use crate::report::{Diagnostic, Outcome};
use crate::sources::deployment::{Deployment, Environment};
use crate::world::World;

impl Run<'_> {
    fn name_of(&self, position: usize) -> String {
        self.inputs[position].source.name()
    }

    /// The files with an object whose name a later file has too, each with its text and with those objects.
    fn shadowed(&self, environment: Option<&Environment>) -> BTreeMap<String, (&str, Vec<[&str; 2]>)> {
        let (mut last, mut files) = (HashMap::new(), BTreeMap::<_, (_, Vec<_>)>::new());
        // kustomize refuses two objects of one name, so only plain files have them.
        for position in environment.filter(|it| it.name.is_empty()).iter().flat_map(|it| &it.members) {
            let objects =
                self.inputs[*position].residents().map(|it| it.object).filter(|it| self.identity(it).is_some());
            for object in objects {
                let [namespace, name] =
                    ["namespace", "name"].map(|key| object.node.at(&["metadata"]).map_or("", |it| it.text_of(key)));
                if let Some(earlier) =
                    last.insert([object.kind, namespace, name], *position).filter(|it| it != position)
                {
                    let text = &*self.inputs[earlier].source.text;
                    files.entry(self.name_of(earlier)).or_insert((text, Vec::new())).1.push([object.kind, name]);
                }
            }
        }
        files
    }
}

pub fn between(before: (&Deployment, &Options), after: (&Deployment, &Options)) -> Result<Plan> {
    let [earlier, later] = [before, after].map(|(deployment, _)| Input::parse_all(&deployment.sources));
    let (before, after) = (&Run::new(before.0, &earlier, before.1), &Run::new(after.0, &later, after.1));
    let mut plan = Plan::of(only_new(after, || before.judge().0));
    // The objects of a file that does not parse would look deleted, or new.
    let broken =
        BTreeSet::from_iter(earlier.iter().chain(&later).filter(|it| is_broken(it)).map(|it| it.source.name()));
    let cause = "it is not compared, as one side is not valid YAML";
    plan.outcome.unread.extend(broken.iter().map(|file| (file.clone(), cause.into())));
    for [mut old, mut new] in pairs::of(before, after) {
        old.iter_mut().for_each(|it| it.members.retain(|at| !broken.contains(&before.name_of(*at))));
        new.iter_mut().for_each(|it| it.members.retain(|at| !broken.contains(&after.name_of(*at))));
        if let Some(name) = old.as_ref().map(|it| &it.name).filter(|it| after.deployment.incomplete.contains(*it)) {
            bail!("{name:?} cannot be compared, as one of its resources does not exist after the change");
        }
        // Files that are judged as they are would differ from any build of them.
        if let (Some(old), Some(new)) = (&old, &new)
            && old.is_unbuilt != new.is_unbuilt
        {
            let (when, side) = if old.is_unbuilt { ("before", before) } else { ("after", after) };
            bail!("{:?} cannot be compared, as it is not built {when} the change\n{}", new.name, unread(side));
        }
        add_effects((before, old.as_ref()), (after, new.as_ref()), |_| true, &mut plan);

        // Of two objects with one name, a World has the last. So a changed file with the other is compared as the last.
        let earlier = before.shadowed(old.as_ref());
        let is_changed = |(file, (text, _)): &(String, (&str, _))| earlier.get(file).is_some_and(|it| it.0 != *text);
        for (file, (_, objects)) in after.shadowed(new.as_ref()).into_iter().filter(is_changed) {
            let [mut old, mut new] = [&old, &new].map(|it| it.clone().unwrap_or_default());
            old.members.sort_by_key(|at| before.name_of(*at) == file);
            new.members.sort_by_key(|at| after.name_of(*at) == file);
            add_effects(
                (before, Some(&old)),
                (after, Some(&new)),
                |it| objects.contains(&[it.kind, &it.name]),
                &mut plan,
            );
        }
    }
    Ok(plan)
}

/// Whether kubectl could not read the file.
fn is_broken(input: &Input) -> bool {
    !input.is_skipped() && !input.source.is_made() && input.faults.iter().any(|(_, it)| it.severity == Severity::Error)
}

/// What was not built or read, and why.
fn unread(side: &Run) -> String {
    Vec::from_iter(side.empty_outcome().unread_lines()).join("\n")
}

/// A side, with its environment if it has that one.
type Half<'a, 's> = (&'s Run<'s>, Option<&'a Environment>);

fn add_effects((before, old): Half, (after, new): Half, is_wanted: impl Fn(&Related) -> bool, plan: &mut Plan) {
    let (earlier, mut later) =
        rayon::join(|| old.map(|it| Surroundings::of(it, before)), || new.map(|it| Surroundings::of(it, after)));
    if let (Some(earlier), Some(later)) = (&earlier, &mut later) {
        later.keep_refused_settings_of(earlier);
    }
    let worlds = [earlier.map(|it| it.world), later.map(|it| it.world)];
    // An environment that comes or goes has no other settings to compare its own with.
    let world = |own: usize| {
        let mut empty = World::new(&after.options.knative_namespace, None);
        worlds[1 - own].iter().for_each(|other| empty.settings = other.settings.clone());
        worlds[own].clone().unwrap_or(empty)
    };
    let earlier = Places::new(before, old.cloned().unwrap_or_default());
    let later = Places::new(after, new.cloned().unwrap_or_default());
    let name = new.or(old).map_or("", |it| &it.name);
    for effect in compare(&world(0), &world(1)).into_iter().filter(|it| is_wanted(&it.object)) {
        let place = later.find(&effect.edit.site).or_else(|| earlier.file(&effect.edit.site));
        plan.add(effect, place, name);
    }
}

/// Leaves out the findings that were there before, in whichever file or line.
fn only_new<'r>(run: &'r Run<'r>, before: impl FnOnce() -> Outcome) -> Outcome {
    let (mut after, namespace) = (run.judge().0, run.options.namespace());
    let (mut known, weight) = (HashMap::<_, usize>::new(), |it: &Diagnostic| it.environments.len().max(1));
    for diagnostic in (!after.diagnostics.is_empty()).then(before).into_iter().flat_map(|it| it.diagnostics) {
        *known.entry(diagnostic.identity(namespace)).or_default() += weight(&diagnostic);
    }
    after.diagnostics.retain(|diagnostic| {
        let left = known.entry(diagnostic.identity(namespace)).or_default();
        let is_new = weight(diagnostic) > *left;
        *left = left.saturating_sub(weight(diagnostic));
        is_new
    });
    after
}
