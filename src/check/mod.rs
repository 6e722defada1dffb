//! Says what `kubectl create` would meet, for every Knative object in some files, and mends what it can.
//!
//! ```text
//! sources ──▶ inputs ──first pass──▶ surroundings: settings and world
//!    ▲           └────second pass──▶ identity ──▶ creation ──▶ diagnostics, placed in their files
//!    └──────────── with --fix, until nothing changes ◀── fix ◀──┘
//! ```

pub mod audit;
mod caution;
mod creation;
mod fix;
mod input;
mod judge;
pub mod migrate;
mod neighbours;
mod patching;
mod placeholder;
mod rehearsal;
mod relocation;
mod repeats;
mod sift;
mod surroundings;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use serde_json::Value;

use self::input::Input;
use self::judge::{Fixing, Judge, Judged};
use self::surroundings::Surroundings;
use crate::document::yaml::Span;
use crate::knative::Kind;
use crate::knative::release::Release;
use crate::report::{Diagnostic, Outcome};
use crate::rules::guards::Policy;
use crate::sources::files::Source;
use crate::sources::kustomize::{Builds, Kustomized};

/// A fix can make way for another: an old version, then a missing parent, then its members.
const MAX_ROUNDS: usize = 12;

pub struct Options {
    pub policy: Policy,
    pub knative_namespace: String,
    pub stock_only: bool,
    /// `None` finds it among the objects.
    pub release: Option<Release>,
    /// For objects that name none, if the user has said.
    pub namespace: Option<String>,
    /// Objects that stand for the cluster. They are not judged, and their settings win.
    pub config: Vec<Value>,
    /// Whether each finding is to have its fix as text.
    pub describes_fixes: bool,
}

impl Options {
    fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }
}

fn is_a_setting(kind: &str) -> bool {
    [Kind::ConfigMap, Kind::KnativeServing].iter().any(|it| it.name() == kind)
}

type Found = Vec<(Span, Diagnostic)>;

pub fn check(sources: &[Source], options: &Options) -> Outcome {
    let fixing = if options.describes_fixes { Fixing::Describe } else { Fixing::Off };
    round(sources, &builds_of(sources), options, fixing).0
}

fn builds_of(sources: &[Source]) -> Builds {
    Builds::around(sources.iter().map(|source| &source.entry))
}

/// What fixing has made of one source.
#[derive(Default)]
pub struct Mended {
    /// Absent if it stays as it is.
    pub text: Option<String>,
    pub count: usize,
    pub remarks: Vec<Diagnostic>,
}

/// Gives the findings that are left, and what is to become of each source. Writes nothing.
pub fn fix(sources: &[Source], options: &Options) -> (Outcome, Vec<Mended>) {
    let builds = builds_of(sources);
    let (mut drafts, mut totals) = (sources.to_vec(), Vec::from_iter(sources.iter().map(|_| Mended::default())));
    for _ in 0..MAX_ROUNDS {
        let (outcome, mended) = round(&drafts, &builds, options, Fixing::Make);
        if mended.iter().all(|file| file.text.is_none()) {
            return (outcome, totals);
        }
        for ((draft, total), file) in drafts.iter_mut().zip(&mut totals).zip(mended) {
            if let Some(text) = file.text {
                draft.text.clone_from(&text);
                (total.text, total.count) = (Some(text), total.count + file.count);
                total.remarks.extend(file.remarks);
            }
        }
    }
    // Each fix so far was safe, and the report says what another run can mend.
    (round(&drafts, &builds, options, Fixing::Off).0, totals)
}

fn round(sources: &[Source], builds: &Builds, options: &Options, fixing: Fixing) -> (Outcome, Vec<Mended>) {
    let Kustomized { patches, images } = Kustomized::around(sources.iter());

    let inputs: Vec<Input> =
        sources.par_iter().map(|it| Input::parse(it, patches.contains(&it.entry.real_path))).collect();
    let (surroundings, duplicates) = Surroundings::of(&inputs, images, options);
    let mut outcome = Outcome { release: Some(surroundings.world.settings.detected()), ..Outcome::default() };
    inputs.iter().filter(|input| input.skips_templates).for_each(|input| outcome.skip_template(input.source.name()));
    let has_rival_settings = duplicates.iter().any(|found| !found.is_empty());
    let mut judge =
        Judge { options, surroundings: &surroundings, builds, has_rival_settings, vetoes: Default::default(), fixing };
    judge.vetoes = neighbours::vetoes(&judge, &inputs);
    let files = inputs.into_par_iter().zip(duplicates).enumerate();
    let files: Vec<Judged> = files.map(|(position, (input, found))| judge.file(position, input, found)).collect();

    let mut mended = Vec::new();
    for file in files {
        outcome.objects += file.objects;
        outcome.diagnostics.extend(file.diagnostics);
        file.skipped.into_iter().for_each(|(what, count)| outcome.skip(what, count));
        mended.push(file.mended);
    }
    (outcome, mended)
}
