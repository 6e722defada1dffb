//! Builds both sides of a change as `check` does, compares their Worlds, and finds the line behind each effect.

mod cluster;
mod pairs;
mod places;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};

pub use self::cluster::against_cluster;
use self::places::Places;
use super::input::{Input, Resident};
use super::surroundings::Surroundings;
use super::{Options, Run};
use crate::diagnose::plan::{Heirs, compare, compare_only};
use crate::finding::Severity;
use crate::knative::Kind;
use crate::report::plan::Plan;
use crate::report::{Diagnostic, Outcome};
use crate::rules::effects::Effect;
use crate::sources::deployment::{Deployment, Environment};
use crate::sources::identity;

/// A kind, a namespace and a name.
type Key = (Kind, String, String);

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
        old.iter_mut().for_each(|it| it.members.retain(|at| !broken.contains(&earlier[*at].source.name())));
        new.iter_mut().for_each(|it| it.members.retain(|at| !broken.contains(&later[*at].source.name())));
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
        add_effects((before, old.as_ref()), (after, new.as_ref()), &mut plan);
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

fn add_effects(before: Half, after: Half, plan: &mut Plan) {
    let surroundings = |(run, environment): Half| Some(Surroundings::of(environment?, run));
    let (old, new) = match rayon::join(|| surroundings(before), || surroundings(after)) {
        (Some(old), Some(mut new)) => {
            new.keep_refused_settings_of(&old);
            (old, new)
        }
        // An environment that comes or goes has no other settings to compare its own with.
        (Some(old), None) => (old.clone(), old.emptied()),
        (None, Some(new)) => (new.emptied(), new),
        (None, None) => return,
    };
    let positions = |it: Option<&Environment>| it.iter().flat_map(|it| it.positions()).copied().collect();
    let places = (Places::new(before.0, positions(before.1)), Places::new(after.0, positions(after.1)));
    let mut add = |effects: Vec<Effect>, earlier: &Places, later: &Places| {
        for effect in effects {
            let place = later.find(&effect.edit.site).or_else(|| earlier.file(&effect.edit.site));
            plan.add(effect, place, after.1.or(before.1).map_or("", |it| &it.name));
        }
    };
    let effects = compare(&old.world, &new.world);
    let heirs = Heirs::among(&effects);
    add(effects, &places.0, &places.1);

    // Of two objects with one name, a World has the last. So a changed file with the other is laid over both Worlds.
    let earlier = LazyCell::new(|| shadowed(before));
    for (file, (is, objects)) in shadowed(after) {
        let Some((was, _)) = earlier.get(&file).filter(|(was, _)| was.source.text != is.source.text) else { continue };
        let (old, mut new) =
            (old.clone().adding([&was.position], before.0), new.clone().adding([&is.position], after.0));
        new.keep_refused_settings_of(&old);
        let effects = compare_only(&old.world, &new.world, &objects, &heirs);
        add(effects, &places.0.adding(was.position), &places.1.adding(is.position));
    }
}

/// By its name, each file with objects that a later file has too, and those objects.
fn shadowed<'s>((run, environment): Half<'_, 's>) -> BTreeMap<String, (&'s Input<'s>, BTreeSet<Key>)> {
    let (mut last, mut files) = (HashMap::new(), BTreeMap::<_, (_, BTreeSet<_>)>::new());
    // kustomize refuses two objects of one name, so only plain files have them.
    for resident in run.residents(environment.iter().filter(|it| it.name.is_empty()).flat_map(|it| &it.members)) {
        // A ConfigMap in the wrong namespace hides nothing.
        if identity::of(&resident.object, &run.options.knative_namespace).is_some()
            && let Some(key) = key_of(&resident, run)
            && let Some(earlier) = last.insert(key.clone(), resident.input)
            && earlier.position != resident.input.position
        {
            files.entry(earlier.source.name()).or_insert((earlier, BTreeSet::new())).1.insert(key);
        }
    }
    files
}

/// A cluster has one KnativeServing and one ConfigMap of each name, so their keys leave out the rest.
fn key_of(Resident { object, .. }: &Resident, run: &Run) -> Option<Key> {
    let kind = run.identity(object)?.ok()?;
    let (namespace, name) = match kind {
        Kind::KnativeServing => ("", ""),
        Kind::ConfigMap => ("", object.metadata("name")),
        _ => (run.options.namespace_of(object), object.metadata("name")),
    };
    Some((kind, namespace.into(), name.into()))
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
