//! Judges the objects of one file, and says what the file's reader needs to know of each finding.

use rayon::prelude::*;

use super::fix::{Fix, Fixed, Fixer};
use super::input::{Input, Parsed};
use super::neighbours::Vetoes;
use super::surroundings::Surroundings;
use super::{Found, Mended, Options};
use crate::document::Path;
use crate::document::yaml;
use crate::finding::Rule;
use crate::finding::Severity;
use crate::knative::Kind;
use crate::knative::config::ConfigMap;
use crate::knative::convert::upgrade::{kind_meant, upgrade};
use crate::report::{Diagnostic, Skipped, Subject, locate};
use crate::rules::guards::settings::sections::Section;
use crate::sources::{Builds, identity, triage};

#[derive(Clone, Copy, PartialEq)]
pub enum Fixing {
    Off,
    Describe,
    Make,
}

pub struct Judge<'j> {
    pub options: &'j Options,
    pub surroundings: &'j Surroundings,
    pub builds: &'j Builds,
    /// Whether two of the inputs contradict each other, so that they must be for different clusters.
    pub has_rival_settings: bool,
    pub vetoes: Vetoes,
    pub fixing: Fixing,
}

#[derive(Default)]
pub struct Judged {
    pub objects: usize,
    pub skipped: Option<(Skipped, usize)>,
    pub diagnostics: Vec<Diagnostic>,
    pub mended: Mended,
}

/// What is known of an object, a document or a file.
#[derive(Default)]
struct Tally {
    objects: usize,
    cloud_run_services: usize,
    found: Found,
    /// Each with the position of its finding.
    fixes: Vec<(usize, Fix)>,
}

impl Tally {
    fn and(mut self, other: Self) -> Self {
        self.objects += other.objects;
        self.cloud_run_services += other.cloud_run_services;
        self.fixes.extend(other.fixes.into_iter().map(|(position, fix)| (self.found.len() + position, fix)));
        self.found.extend(other.found);
        self
    }
}

impl Judge<'_> {
    pub fn file(&self, position: usize, mut input: Input, found: Found) -> Judged {
        if let Some(what) = input.unfinished.filter(|_| input.is_skipped()) {
            let is_ours = what != Skipped::KustomizePatches || input.objects().any(|it| self.identity(&it).is_some());
            return Judged { skipped: Some((what, usize::from(is_ours))), ..Judged::default() };
        }
        let (source, mut faults) = (input.source, std::mem::take(&mut input.faults));
        if let Some(what) = input.unfinished {
            faults.iter_mut().for_each(|(_, fault)| fault.note(&what.note()));
        }
        // By value, so that each document is freed on the thread that has just read it.
        let documents = std::mem::take(&mut input.documents).into_par_iter();
        let documents: Vec<_> =
            documents.map(|document| (self.document(&document, &input, position), document.span)).collect();

        let mut tally = Tally { found: faults.into_iter().chain(found).collect(), ..Tally::default() };
        let (mut text, mut done, mut count, mut remarks) = (String::new(), 0, 0, Vec::new());
        for ((own, fixed), span) in documents {
            tally = tally.and(own);
            if let Some(fixed) = fixed {
                text.extend([&source.text[done..span.start], &fixed.text]);
                (done, count) = (span.end, count + fixed.count);
                remarks.extend(fixed.remarks);
            }
        }
        Judged {
            objects: tally.objects,
            skipped: Some((Skipped::CloudRunServices, tally.cloud_run_services)),
            diagnostics: locate(source, tally.found),
            mended: Mended {
                text: (count > 0).then(|| text + &source.text[done..]),
                count,
                remarks: locate(source, remarks),
            },
        }
    }

    fn document(&self, document: &Parsed, input: &Input, file: usize) -> (Tally, Option<Fixed>) {
        let objects = document.root.objects().into_par_iter();
        let unfinished = input.unfinished.or(document.is_template.then_some(Skipped::OtherTemplates));
        let mut tally =
            objects.map(|object| self.object(&object, input, file, unfinished)).reduce(Tally::default, Tally::and);
        let mut fixes = std::mem::take(&mut tally.fixes);
        fixes.sort_by_key(|(position, _)| tally.found[*position].0.start);
        if fixes.is_empty() || self.fixing == Fixing::Off {
            return (tally, None);
        }
        let fixer = Fixer::new(input.source, document, &fixes);
        if self.fixing == Fixing::Describe {
            fixer.iter().for_each(|fixer| fixer.describe(&mut tally.found));
            return (tally, None);
        }
        let fixed = fixer.and_then(|fixer| fixer.fix()).inspect_err(|cause| {
            for (position, _) in &fixes {
                let diagnostic = &mut tally.found[*position].1;
                diagnostic.fixable = false;
                diagnostic.note(&format!("Not fixed: {cause}"));
            }
        });
        (tally, fixed.ok())
    }

    pub fn identity(&self, object: &yaml::Object) -> Option<Result<Kind, identity::Unserved>> {
        // Knative does not read it, and a guard says so.
        let is_astray = || {
            let map = ConfigMap::named(object.metadata("name")).filter(|_| object.kind == Kind::ConfigMap.name())?;
            let holds_settings = object.read(|it| Section { map, data: it.get("data") }.is_servings_alone()).ok()?;
            (holds_settings && !self.options.stock_only).then_some(Ok(Kind::ConfigMap))
        };
        identity::of(object, &self.options.knative_namespace).or_else(is_astray)
    }

    fn object(&self, object: &yaml::Object, input: &Input, file: usize, unfinished: Option<Skipped>) -> Tally {
        let is_named = input.source.entry.is_named;
        let Some(identity) = self.identity(object).filter(|_| is_named || triage::is_meant_for_knative(object)) else {
            return Tally::default();
        };
        let is_cloud_runs = triage::is_cloud_runs(object);
        if is_cloud_runs && !is_named {
            return Tally { cloud_run_services: 1, ..Tally::default() };
        }
        let unfit = unfinished.or(is_cloud_runs.then_some(Skipped::CloudRunServices));
        let (subject, mut tally) = (Subject::written(object), Tally { objects: 1, ..Tally::default() });
        let mut add = |mut diagnostic: Diagnostic, path: &Path, fix: Option<Fix>| {
            match unfit {
                Some(what) => diagnostic.note(&what.note()),
                None => {
                    diagnostic.fixable = fix.is_some();
                    tally.fixes.extend(fix.map(|fix| (tally.found.len(), fix)));
                }
            }
            tally.found.push((object.node.span_of(path), diagnostic.about(&subject, path)));
        };
        match identity {
            Ok(kind) => {
                let mut findings = self.findings(self.surroundings, kind, object);
                let vetoes = self.vetoes.get(&(file, object.node.span.start)).map_or(&[][..], Vec::as_slice);
                let mut withdrawn = self.withdraw_unsafe_fixes(kind, object, input, vetoes, &mut findings);
                withdrawn.retain(|_, _| self.fixing == Fixing::Make && unfit.is_none());
                for (position, finding) in findings.into_iter().enumerate() {
                    let mut diagnostic = Diagnostic::of(&finding);
                    withdrawn.get(&position).inspect(|cause| diagnostic.note(&format!("Not fixed: {cause}")));
                    if ![Kind::ConfigMap, Kind::KnativeServing].contains(&kind) {
                        self.surroundings.assumption_behind(&finding).inspect(|note| diagnostic.note(note));
                    }
                    let fix = finding.fix.map(|edits| Fix::Patch(object.pointer.clone(), edits.to_patch()));
                    add(diagnostic, &finding.path, fix);
                }
            }
            Err((path, message)) => {
                let kind = kind_meant(object.api_version, object.kind);
                let mut diagnostic = Diagnostic::new(Rule::API_VERSION, Severity::Error, message);
                let can_migrate = kind.is_some_and(|kind| !upgrade(kind, object.to_value()).is_refused());
                let objection = can_migrate.then(|| self.objection_to_migration(object, input)).flatten();
                if let Some(cause) = objection.as_ref().filter(|_| self.fixing == Fixing::Make && unfit.is_none()) {
                    diagnostic.note(&format!("Not fixed: {cause}"));
                }
                let fix = (can_migrate && objection.is_none()).then(|| Fix::Migration(object.pointer.clone()));
                add(diagnostic, &path, fix);
            }
        }
        tally
    }
}
