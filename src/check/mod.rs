//! Says what `kubectl create` would meet, for every Knative object in some files, and mends what it can.
//!
//! ```text
//! sources ──▶ inputs ──▶ environments ──▶ in each: surroundings ──▶ creation ──▶ findings, traced to their files
//!    ▲                                                                             │ merged
//!    └──────────────────── with --fix, until nothing changes ◀── fix ◀─────────────┘
//! ```

pub mod audit;
mod caution;
mod creation;
mod fix;
mod input;
mod judge;
mod merge;
pub mod migrate;
mod neighbours;
mod patching;
mod placeholder;
pub mod plan;
mod rehearsal;
mod relocation;
mod repeats;
mod sift;
mod surroundings;
#[cfg(test)]
mod tests;
mod trace;
mod worlds;

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde_json::Value;

use self::input::Input;
use self::judge::{Fixing, Judge, Resident};
use self::surroundings::Surroundings;
use self::trace::Tracer;
use self::worlds::Worlds;
use crate::document::yaml::Span;
use crate::knative::Kind;
use crate::knative::release::Release;
use crate::report::{Diagnostic, Outcome, Skipped};
use crate::rules::guards::Policy;
use crate::sources::Builds;
use crate::sources::deployment::{Deployment, Environment};
use crate::sources::files::{Role, Source};
use crate::world::World;

/// A fix can make way for another: an old version, then a missing parent, then its members.
const MAX_ROUNDS: usize = 12;

#[derive(Clone)]
pub struct Options {
    pub policy: Policy,
    pub knative_namespace: String,
    pub stock_only: bool,
    /// For environments that name none. `None` finds it among the objects.
    pub release: Option<Release>,
    /// For objects that name none, if the user has said.
    pub namespace: Option<String>,
    /// Objects that stand for the cluster. They are not judged, and their settings win.
    pub config: Vec<Value>,
    /// Stands for every environment, with the inputs already laid over it.
    pub cluster: Option<World>,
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

pub fn check(deployment: &Deployment, options: &Options) -> Outcome {
    let fixing = if options.describes_fixes { Fixing::Describe } else { Fixing::Off };
    round(deployment, &deployment.sources, &builds_of(deployment), options, fixing).outcome
}

fn builds_of(deployment: &Deployment) -> Builds {
    Builds::around(deployment.sources.iter().map(|source| &source.entry))
}

/// What fixing has made of one source.
#[derive(Default)]
pub struct Mended {
    /// Absent if it stays as it is.
    pub text: Option<String>,
    pub count: usize,
    pub remarks: Vec<Diagnostic>,
}

/// Gives the findings that are left, and what is to become of each source, by its position. Writes nothing.
pub fn fix(deployment: &Deployment, options: &Options) -> (Outcome, BTreeMap<usize, Mended>) {
    let (builds, mut drafts) = (builds_of(deployment), deployment.sources.clone());
    let mut totals = BTreeMap::<_, Mended>::new();
    for _ in 0..MAX_ROUNDS {
        let Round { outcome, mended, rebuilt } = round(deployment, &drafts, &builds, options, Fixing::Make);
        if mended.is_empty() {
            return (outcome, totals);
        }
        for (position, file) in mended {
            let total = totals.entry(position).or_default();
            drafts[position].text = file.text.clone().unwrap_or_default();
            (total.text, total.count) = (file.text, total.count + file.count);
            total.remarks.extend(file.remarks);
        }
        rebuilt.into_iter().for_each(|(position, text)| drafts[position].text = text);
    }
    // Each fix so far was safe, and the report says what another run can mend.
    (round(deployment, &drafts, &builds, options, Fixing::Off).outcome, totals)
}

/// What all environments share.
struct Run<'r> {
    deployment: &'r Deployment,
    options: &'r Options,
    tracer: Tracer<'r>,
    builds: &'r Builds,
    fixing: Fixing,
    installs_knative: bool,
    /// The inputs that Helm has made, or kustomize beside Kubernetes' own kinds. Cloud Run takes neither.
    bound_for_kubernetes: HashSet<usize>,
}

struct Round {
    outcome: Outcome,
    mended: HashMap<usize, Mended>,
    /// What kustomize would make of the mended files.
    rebuilt: Vec<(usize, String)>,
}

fn round(deployment: &Deployment, sources: &[Source], builds: &Builds, options: &Options, fixing: Fixing) -> Round {
    let inputs = Vec::from_par_iter(sources.par_iter().map(Input::parse));
    let worlds = Worlds::new(&inputs, options);
    let run = Run::new(deployment, &inputs, &worlds, builds, options, fixing);
    let (outcome, mended) = run.judge(&worlds, &worlds.arrange(&deployment.environments));
    let rebuilt = run.rebuilt(&mended);
    Round { outcome, mended, rebuilt }
}

impl<'r> Run<'r> {
    fn new(
        deployment: &'r Deployment,
        inputs: &'r [Input<'r>],
        worlds: &Worlds,
        builds: &'r Builds,
        options: &'r Options,
        fixing: Fixing,
    ) -> Self {
        let (tracer, installs_knative) = (Tracer::new(inputs), worlds.has_settings(&deployment.environments));
        let is_kubernetes = |at: &usize| match inputs[*at].source.role {
            Role::Built { .. } => inputs[*at].objects().any(|it| !it.api_version.starts_with(Kind::Service.group())),
            ref other => matches!(other, Role::Rendered),
        };
        let builds_for_kubernetes = deployment.environments.iter().filter(|it| it.members.iter().any(is_kubernetes));
        let bound_for_kubernetes = builds_for_kubernetes.flat_map(|it| it.members.clone()).collect();
        Self { deployment, options, tracer, builds, fixing, installs_knative, bound_for_kubernetes }
    }

    fn judge(&'r self, worlds: &Worlds, environments: &[Environment]) -> (Outcome, HashMap<usize, Mended>) {
        let judge = |it| Judge {
            run: self,
            surroundings: Surroundings::of(it, self),
            has_rival_settings: worlds.has_rivals(it),
        };
        let judges = Vec::from_par_iter(environments.par_iter().map(|it| (it, judge(it))));
        let mut vetoes = neighbours::Vetoes::new();
        for (place, own) in
            Vec::from_par_iter(judges.par_iter().flat_map_iter(|(it, judge)| neighbours::vetoes(judge, it)))
        {
            vetoes.entry(place).or_default().extend(own);
        }
        let judged = judges.par_iter().map(|(environment, judge)| {
            Vec::from_par_iter(
                environment.members.par_iter().map(|position| (*position, judge.input(*position, &vetoes))),
            )
        });

        let (mut outcome, mut counted, mut remarks) = (self.empty_outcome(), HashMap::new(), Vec::new());
        for ((environment, judge), inputs) in judges.iter().zip(Vec::from_par_iter(judged)) {
            if inputs.iter().any(|(_, judged)| judged.objects > 0) {
                outcome.add_release(judge.surroundings.world.settings.detected());
                outcome.environments += 1;
            }
            let mut own = Vec::new();
            for (position, mut judged) in inputs {
                own.append(&mut judged.remarks);
                counted.insert(position, judged);
            }
            remarks.push((Some(*environment), own));
        }
        remarks.extend(
            self.deployment
                .environments
                .iter()
                .filter(|it| !it.only_lends)
                .map(|it| (None, worlds.duplicates(it, &self.tracer))),
        );
        for (position, judged) in BTreeMap::from_iter(counted) {
            outcome.objects += judged.objects;
            outcome.insecure += judged.insecure;
            judged.skipped.into_iter().for_each(|(what, count)| outcome.skip(what, count));
            let input = &self.tracer.inputs[position];
            input.skips_templates.then(|| outcome.skip_template(input.source.name()));
        }

        let files = self.merge(remarks).into_par_iter().map(|(file, remarks)| (file, self.finish(file, remarks)));
        let mut mended = HashMap::new();
        for (file, (diagnostics, own)) in Vec::from_par_iter(files) {
            outcome.diagnostics.extend(diagnostics);
            mended.extend(own.text.is_some().then_some((file, own)));
        }
        (outcome, mended)
    }

    fn empty_outcome(&self) -> Outcome {
        let mut outcome = Outcome { unread: self.deployment.unread.clone(), ..Outcome::default() };
        outcome.skip(Skipped::LinkedFolders, self.deployment.linked_folders);
        outcome.skip(Skipped::IdleTemplates, self.deployment.templates.values().filter(|is_used| !**is_used).count());
        outcome
    }

    /// No kustomization meets a fix that is made, so a built object changes just as its file's does.
    fn rebuilt(&self, mended: &HashMap<usize, Mended>) -> Vec<(usize, String)> {
        let documents = HashMap::<_, _>::from_iter(mended.iter().map(|(file, own)| {
            let source =
                Source { text: own.text.clone().unwrap_or_default(), ..self.tracer.inputs[*file].source.clone() };
            (*file, Vec::from_iter(Input::parse(&source).documents.iter().map(|it| it.root.to_value())))
        }));
        let rebuild = |(position, input): (usize, &Input)| {
            let after = documents.get(&self.tracer.file_of(position))?;
            let object = input.objects().next().filter(|_| matches!(input.source.role, Role::Built { .. }))?;
            let written = self.written(Resident { position, document: 0, object: &object })?;
            let after = after.get(written.document)?.pointer(&written.object.pointer)?;
            let mut built = object.to_value();
            json_patch::patch(&mut built, &json_patch::diff(&written.object.node.to_value(), after)).ok()?;
            Some((position, built.to_string()))
        };
        self.tracer.inputs.iter().enumerate().filter_map(rebuild).collect()
    }
}
