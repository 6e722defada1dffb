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

use self::input::{Input, Resident};
use self::judge::{Fixing, Judge};
use self::neighbours::Vetoes;
use self::trace::Tracer;
use self::worlds::Worlds;
use crate::document::yaml::{self, Span};
use crate::knative::Kind;
use crate::knative::release::Release;
use crate::report::{Diagnostic, Outcome, Skipped};
use crate::rules::guards::Policy;
use crate::sources::deployment::{Deployment, Environment};
use crate::sources::files::{Role, Source};
use crate::sources::identity;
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

    fn namespace_of<'a>(&'a self, object: &'a yaml::Object) -> &'a str {
        Some(object.metadata("namespace")).filter(|it| !it.is_empty()).unwrap_or(self.namespace())
    }

    /// Whether Knative takes its settings from the object.
    fn is_configured_by(&self, object: &yaml::Object) -> bool {
        is_a_setting(object.kind) && matches!(identity::of(object, &self.knative_namespace), Some(Ok(_)))
    }
}

fn is_a_setting(kind: &str) -> bool {
    Kind::SETTINGS.iter().any(|it| it.name() == kind)
}

type Found = Vec<(Span, Diagnostic)>;

pub fn check(deployment: &Deployment, options: &Options) -> Outcome {
    Run::new(deployment, &Input::parse_all(&deployment.sources), options).judge().0
}

/// What fixing has made of one source.
#[derive(Default)]
pub struct Mended {
    pub text: String,
    pub count: usize,
    pub remarks: Vec<Diagnostic>,
}

/// Gives the findings that are left, and each source that is to change, by its position. Writes nothing.
pub fn fix(deployment: &Deployment, options: &Options) -> (Outcome, BTreeMap<usize, Mended>) {
    let (mut drafts, mut totals) = (deployment.sources.clone(), BTreeMap::<_, Mended>::new());
    for _ in 0..MAX_ROUNDS {
        let (outcome, mended, rebuilt) = {
            let inputs = Input::parse_all(&drafts);
            let run = Run { fixing: Fixing::Make, ..Run::new(deployment, &inputs, options) };
            let (outcome, mended) = run.judge();
            let rebuilt = run.rebuilt(&mended);
            (outcome, mended, rebuilt)
        };
        if mended.is_empty() {
            return (outcome, totals);
        }
        for (position, file) in mended {
            let total = totals.entry(position).or_default();
            drafts[position].text.clone_from(&file.text);
            (total.text, total.count) = (file.text, total.count + file.count);
            total.remarks.extend(file.remarks);
        }
        rebuilt.into_iter().for_each(|(position, text)| drafts[position].text = text);
    }
    // Each fix so far was safe, and the report says what another run can mend.
    (Run { fixing: Fixing::Off, ..Run::new(deployment, &Input::parse_all(&drafts), options) }.judge().0, totals)
}

/// What all environments share.
struct Run<'r> {
    deployment: &'r Deployment,
    options: &'r Options,
    inputs: &'r [Input<'r>],
    tracer: Tracer<'r>,
    worlds: Worlds<'r>,
    /// The deployment's, as [`Worlds::arrange`] leaves them.
    environments: Vec<Environment>,
    fixing: Fixing,
    installs_knative: bool,
    /// The inputs that Helm has made, or kustomize beside Kubernetes' own kinds. Cloud Run takes neither.
    bound_for_kubernetes: HashSet<usize>,
}

impl<'r> Run<'r> {
    fn new(deployment: &'r Deployment, inputs: &'r [Input<'r>], options: &'r Options) -> Self {
        let is_kubernetes = |at: &usize| match inputs[*at].source.role {
            Role::Built { .. } => {
                inputs[*at].residents().any(|it| !it.object.api_version.starts_with(Kind::Service.group()))
            }
            ref other => matches!(other, Role::Rendered),
        };
        let builds_for_kubernetes = deployment.environments.iter().filter(|it| it.members.iter().any(is_kubernetes));
        let worlds = Worlds::new(inputs, options);
        Self {
            deployment,
            options,
            inputs,
            tracer: Tracer::new(inputs),
            environments: worlds.arrange(&deployment.environments),
            fixing: if options.describes_fixes { Fixing::Describe } else { Fixing::Off },
            installs_knative: worlds.has_settings(&deployment.environments),
            bound_for_kubernetes: builds_for_kubernetes.flat_map(|it| it.members.clone()).collect(),
            worlds,
        }
    }

    /// The objects of those inputs that are not skipped.
    fn residents<'p>(&self, positions: impl IntoIterator<Item = &'p usize>) -> impl Iterator<Item = Resident<'r>> {
        positions.into_iter().map(|at| &self.inputs[*at]).filter(|it| !it.is_skipped()).flat_map(Input::residents)
    }

    fn judge(&'r self) -> (Outcome, HashMap<usize, Mended>) {
        let judges = Vec::from_par_iter(self.environments.par_iter().map(|it| Judge::new(self, it)));
        let vetoes = Vetoes::from_par_iter(judges.par_iter().flat_map_iter(neighbours::vetoes));
        let judged = judges.par_iter().map(|judge| {
            let members = judge.environment.members.par_iter();
            Vec::from_par_iter(members.map(|at| (*at, judge.input(&self.inputs[*at], &vetoes))))
        });

        // An input counts once, however many environments have it.
        let (mut outcome, mut counted, mut remarks) = (self.empty_outcome(), BTreeMap::new(), Vec::new());
        for (judge, mut inputs) in judges.iter().zip(Vec::from_par_iter(judged)) {
            if inputs.iter().any(|(_, judged)| judged.objects > 0) {
                outcome.add_release(judge.surroundings.world.settings.detected());
                outcome.environments += 1;
            }
            let own = inputs.iter_mut().flat_map(|(_, judged)| std::mem::take(&mut judged.remarks));
            remarks.push((Some(judge.environment), own.collect()));
            counted.extend(inputs);
        }
        let unparted = self.deployment.environments.iter().filter(|it| !it.only_lends);
        remarks.extend(unparted.map(|it| (None, self.worlds.duplicates(it, &self.tracer))));
        for (position, judged) in counted {
            outcome.objects += judged.objects;
            outcome.insecure += judged.insecure;
            judged.skipped.into_iter().for_each(|(what, count)| outcome.skip(what, count));
            let input = &self.inputs[position];
            input.skips_templates.then(|| outcome.skip_template(input.source.name()));
        }

        let files = self.merge(remarks).into_par_iter().map(|(file, remarks)| (file, self.finish(file, remarks)));
        let mut mended = HashMap::new();
        for (file, (diagnostics, own)) in Vec::from_par_iter(files) {
            outcome.diagnostics.extend(diagnostics);
            mended.extend(own.map(|own| (file, own)));
        }
        (outcome, mended)
    }

    fn empty_outcome(&self) -> Outcome {
        let mut outcome = Outcome { unread: self.deployment.unread.clone(), ..Outcome::default() };
        outcome.skip(Skipped::LinkedFolders, self.deployment.linked_folders);
        outcome.skip(Skipped::IdleTemplates, self.deployment.templates.values().filter(|is_used| !**is_used).count());
        outcome
    }

    /// What kustomize would make of the mended files. No fix is made where a kustomization has an edit, so a built
    /// object changes just as the written one does.
    fn rebuilt(&self, mended: &HashMap<usize, Mended>) -> Vec<(usize, String)> {
        let documents = HashMap::<_, _>::from_iter(mended.iter().map(|(file, own)| {
            let source = Source { text: own.text.clone(), ..self.inputs[*file].source.clone() };
            (*file, Vec::from_iter(Input::parse(*file, &source).documents.iter().map(|it| it.root.to_value())))
        }));
        let rebuild = |input: &Input| {
            let (after, built) = (documents.get(&self.tracer.file_of(input))?, input.residents().next()?);
            let written = self.tracer.written(&built)?;
            let after = after.get(written.document)?.pointer(&written.object.pointer)?;
            let mut built = built.object.to_value();
            json_patch::patch(&mut built, &json_patch::diff(&written.object.node.to_value(), after)).ok()?;
            Some((input.position, built.to_string()))
        };
        self.inputs.iter().filter(|it| matches!(it.source.role, Role::Built { .. })).filter_map(rebuild).collect()
    }
}
