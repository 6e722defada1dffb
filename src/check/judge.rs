//! Judges the objects of one input in one environment, and says what the reader needs to know of each finding.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Run;
use super::fix::Fix;
use super::neighbours::Vetoes;
use super::surroundings::Surroundings;
use super::trace::Place;
use crate::document::{Path, Step, yaml};
use crate::finding::{Rule, Severity};
use crate::knative::Kind;
use crate::knative::config::ConfigMap;
use crate::knative::convert::upgrade::{kind_meant, upgrade};
use crate::report::{Diagnostic, Skipped, Subject};
use crate::rules::Origin;
use crate::rules::guards::files::insecure_defaults;
use crate::rules::guards::settings::sections::Section;
use crate::sources::files::Role;
use crate::sources::{identity, triage};

#[derive(Clone, Copy, PartialEq)]
pub enum Fixing {
    Off,
    Describe,
    Make,
}

pub struct Judge<'j> {
    pub run: &'j Run<'j>,
    pub surroundings: Surroundings,
    /// Whether two of its settings contradict each other, so that they must be for different clusters.
    pub has_rival_settings: bool,
}

/// A finding in one environment.
pub struct Remark {
    pub place: Place,
    pub diagnostic: Diagnostic,
    /// With the place, the rule and the field, it tells one fault from another.
    pub subject: String,
    /// With the position of its document in the place's file.
    pub fix: Option<(usize, Fix)>,
}

impl Remark {
    pub fn new(place: Place, diagnostic: Diagnostic) -> Self {
        Self { place, diagnostic, subject: String::new(), fix: None }
    }
}

/// What is known of an object or an input.
#[derive(Default)]
pub struct Judged {
    pub objects: usize,
    /// Those that leave a securityContext to Kubernetes' defaults, where that is only counted.
    pub insecure: usize,
    pub skipped: BTreeMap<Skipped, usize>,
    pub remarks: Vec<Remark>,
}

impl Judged {
    fn skipping(what: Skipped, count: usize) -> Self {
        Self { skipped: [(what, count)].into(), ..Self::default() }
    }

    fn and(mut self, other: Self) -> Self {
        self.objects += other.objects;
        self.insecure += other.insecure;
        other.skipped.into_iter().for_each(|(what, count)| *self.skipped.entry(what).or_default() += count);
        self.remarks.extend(other.remarks);
        self
    }
}

/// An object, and where it is among the inputs.
#[derive(Clone, Copy)]
pub struct Resident<'r> {
    pub position: usize,
    pub document: usize,
    pub object: &'r yaml::Object<'r, 'r>,
}

impl Run<'_> {
    pub fn identity(&self, object: &yaml::Object) -> Option<Result<Kind, identity::Unserved>> {
        // Knative does not read it, and a guard says so.
        let is_astray = || {
            let map = ConfigMap::named(object.metadata("name")).filter(|_| object.kind == Kind::ConfigMap.name())?;
            let holds_settings = object.read(|it| Section { map, data: it.get("data") }.is_servings_alone()).ok()?;
            (holds_settings && !self.options.stock_only).then_some(Ok(Kind::ConfigMap))
        };
        identity::of(object, &self.options.knative_namespace).or_else(is_astray)
    }

    /// Why no one would apply the object to a Knative cluster.
    pub fn unfitness(&self, position: usize, object: &yaml::Object) -> Option<Skipped> {
        let owners = object.node.at(&["metadata", "ownerReferences"]).into_iter().flat_map(yaml::Node::items);
        let mut controllers = owners.filter_map(|owner| owner.at(&["controller"]));
        // Where the repository installs Knative, one key of Google's is a leftover.
        let is_cloud_runs = triage::signs_of_cloud_run(object) > usize::from(self.installs_knative)
            && !self.bound_for_kubernetes.contains(&position);
        let is_a_dump = !super::is_a_setting(object.kind) && controllers.any(|it| it.to_value() == true);
        is_cloud_runs.then_some(Skipped::CloudRunServices).or(is_a_dump.then_some(Skipped::OwnedObjects))
    }

    /// The object in the file that a fix would change.
    pub fn written<'r>(&'r self, resident: Resident<'r>) -> Option<Resident<'r>> {
        match self.tracer.inputs[resident.position].source.role {
            Role::Built { .. } => (self.tracer.original(resident.position, resident.object)).map(|it| Resident {
                position: it.file,
                document: it.document,
                object: &it.object,
            }),
            Role::Rendered => None,
            _ => Some(resident),
        }
    }
}

impl Judge<'_> {
    pub fn input(&self, position: usize, vetoes: &Vetoes) -> Judged {
        let (run, input) = (self.run, &self.run.tracer.inputs[position]);
        if let Some(what) = input.unfinished.filter(|_| input.is_skipped()) {
            let is_ours = match what {
                Skipped::KustomizePatches => input.objects().any(|it| run.identity(&it).is_some()),
                _ => triage::can_hold_knative(&input.source.text),
            };
            return Judged::skipping(what, usize::from(is_ours));
        }
        let faults = input.faults.iter().cloned().map(|(span, mut fault)| {
            input.unfinished.inspect(|what| fault.note(&what.note()));
            let span = (!input.source.is_made()).then_some(span);
            Remark::new(Place { file: run.tracer.file_of(position), span }, fault)
        });
        let objects = input.documents.par_iter().enumerate().flat_map(|(document, parsed)| {
            let unfinished = input.unfinished.or(parsed.is_template.then_some(Skipped::OtherTemplates));
            let objects = parsed.root.objects().into_par_iter();
            objects.map(move |object| self.object(Resident { position, document, object: &object }, unfinished, vetoes))
        });
        Judged { remarks: faults.collect(), ..Judged::default() }.and(objects.reduce(Judged::default, Judged::and))
    }

    /// Knative warns of nearly every container, so that is one line of the summary unless the rule has a level.
    fn only_counts_insecurity(&self, object: &yaml::Object) -> bool {
        let (options, guard) = (self.run.options, &insecure_defaults::GUARD);
        let namespace = Some(object.metadata("namespace")).filter(|it| !it.is_empty()).unwrap_or(options.namespace());
        options
            .policy
            .in_namespace(self.surroundings.world.lister(), namespace, Origin::File)
            .chosen_for(guard)
            .is_none()
    }

    fn object(&self, resident: Resident, unfinished: Option<Skipped>, vetoes: &Vetoes) -> Judged {
        let (run, Resident { position, object, .. }) = (self.run, resident);
        let is_named = run.tracer.inputs[position].source.entry.is_named;
        let Some(identity) = run.identity(object).filter(|_| is_named || triage::is_meant_for_knative(object)) else {
            return Judged::default();
        };
        let unfit = match run.unfitness(position, object) {
            Some(what) if !is_named => return Judged::skipping(what, 1),
            own => unfinished.or(own.filter(|what| *what != Skipped::OwnedObjects)),
        };
        let (subject, mut judged) = (Subject::written(object), Judged { objects: 1, ..Judged::default() });
        let mut add = |mut diagnostic: Diagnostic, path: &Path, about: String, fix: Option<Result<_, String>>| {
            let place = run.tracer.place(position, object, path);
            unfit.inspect(|what| diagnostic.note(&what.note()));
            let fix = fix.filter(|_| unfit.is_none()).and_then(|fix| {
                let fix = fix.and_then(|(written, fix): (Resident, Fix)| match place.span {
                    Some(_) if written.position == place.file => Ok((written.document, fix)),
                    _ => Err("a kustomization writes this. Edit it by hand".into()),
                });
                fix.inspect_err(|cause| run.explain_no_fix(&mut diagnostic, cause)).ok()
            });
            judged.remarks.push(Remark { place, diagnostic: diagnostic.about(&subject, path), subject: about, fix });
        };
        match identity {
            Ok(kind) => {
                let mut findings = self.findings(&self.surroundings, kind, resident);
                let is_counted = |rule| rule == insecure_defaults::GUARD.rule() && self.only_counts_insecurity(object);
                let insecure = findings.extract_if(.., |it| is_counted(it.rule)).count().min(1);
                // A level is kn-usher's, and Knative alone only warns.
                let warnings = findings
                    .iter_mut()
                    .filter(|it| run.options.stock_only && it.rule == insecure_defaults::GUARD.rule());
                warnings.for_each(|finding| finding.severity = Severity::Warning);
                let vetoes = vetoes.get(&(position, object.node.span.start)).map_or(&[][..], Vec::as_slice);
                let mut withdrawn = self.withdraw_unsafe_fixes(kind, resident, vetoes, &mut findings);
                for (at, finding) in findings.into_iter().enumerate() {
                    let mut diagnostic = Diagnostic::of(&finding);
                    if matches!(run.tracer.inputs[position].source.role, Role::Rendered)
                        && is_a_blank_image(object, &finding.path)
                    {
                        diagnostic.severity = Severity::Warning;
                        diagnostic
                            .note("If other values are deployed, name their file in [[environments]] of kn-usher.toml");
                    }
                    if ![Kind::ConfigMap, Kind::KnativeServing].contains(&kind) {
                        self.surroundings.assumption_behind(&finding).inspect(|note| diagnostic.note(note));
                    }
                    let fix = finding.fix.and_then(|edits| {
                        run.written(resident).map(|it| Ok((it, Fix::Patch(it.object.pointer.clone(), edits))))
                    });
                    add(diagnostic, &finding.path, finding.subject, withdrawn.remove(&at).map(Err).or(fix));
                }
                judged.insecure = insecure;
            }
            Err((path, message)) => {
                let can_migrate = |Resident { object, .. }: &Resident| {
                    kind_meant(object.api_version, object.kind)
                        .is_some_and(|it| !upgrade(it, object.to_value()).is_refused())
                };
                let fix = run.written(resident).filter(can_migrate).map(|it| {
                    self.objection_to_migration(it).map_or(Ok((it, Fix::Migration(it.object.pointer.clone()))), Err)
                });
                add(Diagnostic::new(Rule::API_VERSION, Severity::Error, message), &path, String::new(), fix);
            }
        }
        judged
    }
}

/// What a chart's default values make, where they leave the image to whoever installs it.
fn is_a_blank_image(object: &yaml::Object, path: &Path) -> bool {
    let Some((Step::Key(key), parents)) = path.0.split_last() else { return false };
    let image = parents.iter().try_fold(object.node, super::trace::child).map_or("", |it| it.text_of(key));
    key == "image" && (image.is_empty() || image.starts_with([':', '/', '@']) || image.ends_with([':', '/']))
}
