//! Judges the objects of one input in one environment, and says what the reader needs to know of each finding.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::Run;
use super::fix::Fix;
use super::input::{Input, Resident};
use super::neighbours::Vetoes;
use super::surroundings::Surroundings;
use super::trace::Place;
use crate::document::{Path, Step, yaml};
use crate::finding::{Rule, Severity};
use crate::knative::Kind;
use crate::knative::config::ConfigMap;
use crate::report::{Diagnostic, Skipped, Subject};
use crate::rules::Origin;
use crate::rules::guards::files::insecure_defaults;
use crate::rules::guards::settings::sections::Section;
use crate::sources::deployment::Environment;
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
    pub environment: &'j Environment,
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
    pub fn unfitness(&self, Resident { input, object, .. }: &Resident) -> Option<Skipped> {
        let owners = object.node.at(&["metadata", "ownerReferences"]).into_iter().flat_map(yaml::Node::items);
        let mut controllers = owners.filter_map(|owner| owner.at(&["controller"]));
        // Where the repository installs Knative, one key of Google's is a leftover.
        let is_cloud_runs = triage::signs_of_cloud_run(object) > usize::from(self.installs_knative)
            && !self.bound_for_kubernetes.contains(&input.position);
        let is_a_dump = !super::is_a_setting(object.kind) && controllers.any(|it| it.to_value() == true);
        is_cloud_runs.then_some(Skipped::CloudRunServices).or(is_a_dump.then_some(Skipped::OwnedObjects))
    }
}

impl<'j> Judge<'j> {
    pub fn new(run: &'j Run<'j>, environment: &'j Environment) -> Self {
        let has_rival_settings = run.worlds.rivals(environment).next().is_some();
        Self { run, environment, surroundings: Surroundings::of(environment, run), has_rival_settings }
    }

    pub fn input(&self, input: &Input, vetoes: &Vetoes) -> Judged {
        if let Some(what) = input.unfinished.filter(|_| input.is_skipped()) {
            let is_ours = match what {
                Skipped::KustomizePatches => input.residents().any(|it| self.run.identity(&it.object).is_some()),
                _ => triage::can_hold_knative(&input.source.text),
            };
            return Judged::skipping(what, usize::from(is_ours));
        }
        let faults = input.faults.iter().cloned().map(|(span, mut fault)| {
            input.unfinished.inspect(|what| fault.note(&what.note()));
            let span = (!input.source.is_made()).then_some(span);
            Remark::new(Place { file: self.run.tracer.file_of(input), span }, fault)
        });
        let objects = Vec::from_iter(input.residents()).into_par_iter().map(|it| self.object(&it, vetoes));
        Judged { remarks: faults.collect(), ..Judged::default() }.and(objects.reduce(Judged::default, Judged::and))
    }

    /// Knative warns of nearly every container, so that is one line of the summary unless the rule has a level.
    fn only_counts_insecurity(&self, object: &yaml::Object) -> bool {
        let (options, world) = (self.run.options, self.surroundings.world.lister());
        let policy = options.policy.in_namespace(world, options.namespace_of(object), Origin::File);
        policy.chosen_for(&insecure_defaults::GUARD).is_none()
    }

    fn object(&self, resident: &Resident, vetoes: &Vetoes) -> Judged {
        let (run, Resident { input, document, object }) = (self.run, resident);
        let is_named = input.source.entry.is_named;
        let Some(identity) = run.identity(object).filter(|_| is_named || triage::is_meant_for_knative(object)) else {
            return Judged::default();
        };
        let is_template = input.documents[*document].is_template;
        let unfit = match run.unfitness(resident) {
            Some(what) if !is_named => return Judged::skipping(what, 1),
            own => (input.unfinished.or(is_template.then_some(Skipped::OtherTemplates)))
                .or(own.filter(|what| *what != Skipped::OwnedObjects)),
        };
        let (subject, mut judged) = (Subject::written(object), Judged { objects: 1, ..Judged::default() });
        let mut add = |mut diagnostic: Diagnostic, path: &Path, about: &str, fix: Option<Result<Fix, String>>| {
            let place = run.tracer.place(resident, path);
            unfit.inspect(|what| diagnostic.note(&what.note()));
            let fix = fix.filter(|_| unfit.is_none()).and_then(|fix| {
                let fix = fix.and_then(|fix| match run.tracer.written(resident) {
                    Some(it) if it.input.position == place.file && place.span.is_some() => Ok((it.document, fix)),
                    _ => Err("a kustomization writes this. Edit it by hand".into()),
                });
                fix.inspect_err(|cause| run.explain_no_fix(&mut diagnostic, cause)).ok()
            });
            let diagnostic = diagnostic.about(&subject, path);
            judged.remarks.push(Remark { place, diagnostic, subject: about.into(), fix });
        };
        let kind = match identity {
            Ok(kind) => kind,
            Err((path, message)) => {
                add(Diagnostic::new(Rule::API_VERSION, Severity::Error, message), &path, "", self.migration(resident));
                return judged;
            }
        };
        let (mut findings, insecurity) =
            (self.findings(&self.surroundings, kind, resident), insecure_defaults::GUARD.rule());
        let is_counted = |rule| rule == insecurity && self.only_counts_insecurity(object);
        let insecure = findings.extract_if(.., |it| is_counted(it.rule)).count().min(1);
        let mut fixes = HashMap::<_, _>::from_iter(self.vetted_fixes(kind, resident, vetoes, &findings));
        for (at, finding) in findings.iter().enumerate() {
            let mut diagnostic = Diagnostic::of(finding);
            // A level is kn-usher's, and Knative alone only warns.
            if run.options.stock_only && finding.rule == insecurity {
                diagnostic.severity = Severity::Warning;
            }
            if matches!(input.source.role, Role::Rendered) && is_a_blank_image(object, &finding.path) {
                diagnostic.severity = Severity::Warning;
                diagnostic.note("If other values are deployed, name their file in [[environments]] of kn-usher.toml");
            }
            if !Kind::SETTINGS.contains(&kind) {
                self.surroundings.assumption_behind(finding).inspect(|note| diagnostic.note(note));
            }
            let fix = fixes.remove(&at).and_then(|edits| {
                let pointer = run.tracer.written(resident)?.object.pointer.clone();
                Some(edits.map(|edits| Fix::Patch(pointer, edits.clone())))
            });
            add(diagnostic, &finding.path, &finding.subject, fix);
        }
        Judged { insecure, ..judged }
    }
}

/// What a chart's default values make, where they leave the image to whoever installs it.
fn is_a_blank_image(object: &yaml::Object, path: &Path) -> bool {
    let Some((Step::Key(key), parents)) = path.0.split_last() else { return false };
    let image = parents.iter().try_fold(object.node, super::trace::child).map_or("", |it| it.text_of(key));
    key == "image" && (image.is_empty() || image.starts_with([':', '/', '@']) || image.ends_with([':', '/']))
}
