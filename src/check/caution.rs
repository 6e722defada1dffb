//! Decides which of the guards' fixes are certain. The others stay advice.

use std::collections::HashSet;

use json_patch::PatchOperation;

use super::creation::Cluster;
use super::fix::Fix;
use super::input::Resident;
use super::judge::Judge;
use super::neighbours::Vetoes;
use super::rehearsal;
use super::surroundings::Surroundings;
use crate::document::Edits;
use crate::finding::Finding;
use crate::knative::Kind;
use crate::knative::config::detection::Source;
use crate::knative::convert::upgrade::{kind_meant, upgrade};
use crate::knative::release::Release;
use crate::rules::guards::Policy;
use crate::sources::files::Role;

const IS_A_PATCH: &str = "a kustomization uses this file as a patch. Edit it by hand";
const OTHER_ENVIRONMENT: &str = "the fix rests on other objects, which may be another environment's. Check one \
                                 environment at a time, and edit by hand what several share";
const GUESSED_RELEASE: &str =
    "an older release of Knative may read this as it is written. Name yours with --knative-version";
const UNKNOWN_RELEASE: &str = "this release of Knative is older than those that kn-usher knows. Edit it by hand";

impl Judge<'_> {
    pub fn findings(&self, surroundings: &Surroundings, kind: Kind, resident: &Resident) -> Vec<Finding> {
        let (options, role) = (self.run.options, &resident.input.source.role);
        let is_base = matches!(role, Role::Base | Role::Built { is_base: true, .. }) && !options.stock_only;
        let mut cluster = Cluster { is_base, ..Cluster::new(surroundings, &options.policy, options) };
        // A plan lays a setting that names no namespace over Knative's own.
        if options.cluster.is_some() && super::is_a_setting(resident.object.kind) {
            cluster.namespace = &options.knative_namespace;
        }
        cluster.create(kind, &resident.object)
    }

    /// The fixes that would be made if no other object could suffer from them.
    pub fn fixes_safe_alone(&self, kind: Kind, resident: &Resident) -> Vec<Edits> {
        let findings = self.findings(&self.surroundings, kind, resident);
        let fixes = self.vetted_fixes(kind, resident, &Vetoes::new(), &findings);
        fixes.into_iter().filter_map(|(_, fix)| fix.ok().cloned()).collect()
    }

    /// The position of each finding that has a fix, with that fix or why it is not made, in the order of the text.
    pub fn vetted_fixes<'f>(
        &self,
        kind: Kind,
        resident: &Resident,
        vetoes: &Vetoes,
        findings: &'f [Finding],
    ) -> Vec<(usize, Result<&'f Edits, String>)> {
        let (object, builds) = (&resident.object, &self.run.deployment.builds);
        let mut fixes = Vec::from_iter(findings.iter().enumerate().filter_map(|(at, it)| Some((at, it.fix.as_ref()?))));
        let Some(written) = fixes.first().and_then(|_| self.run.tracer.written(resident)) else { return Vec::new() };
        fixes.sort_by_cached_key(|(at, _)| object.node.span_of(&findings[*at].path).start);
        let (file, opinions) = (&written.input.source.entry, self.second_opinions(kind, resident));
        let is_too_old =
            super::is_a_setting(object.kind) && self.surroundings.world.settings.detected().release < Release::OLDEST;
        let objection = |fix: &Edits| {
            let removes = fix.to_patch().iter().any(|operation| matches!(operation, PatchOperation::Remove(_)));
            let cause = (builds.is_patch(file).then_some(IS_A_PATCH))
                .or((is_too_old && removes).then_some(UNKNOWN_RELEASE))
                .or(opinions.iter().find(|(agreed, _)| !agreed.contains(fix)).map(|(_, cause)| *cause))
                .or(vetoes.get(&(resident.id(), fix.clone())).copied());
            cause.map(String::from).or_else(|| builds.objection_to_fix(file, &written.object, fix))
        };
        let mut vetted = Vec::from_iter(fixes.into_iter().map(|(at, fix)| (at, objection(fix).map_or(Ok(fix), Err))));

        let (policy, open) = (Policy::default(), Vec::from_iter(vetted.iter().flat_map(|(_, fix)| fix).copied()));
        let cluster = Cluster::new(&self.surroundings, &policy, self.run.options);
        let objections = rehearsal::objections(&cluster, kind, object, &open);
        for ((_, fix), cause) in vetted.iter_mut().filter(|(_, fix)| fix.is_ok()).zip(objections) {
            if let Some(cause) = cause {
                *fix = Err(cause.into());
            }
        }
        vetted
    }

    /// For an object whose version is not served: its migration if it has one, or why that is not made.
    pub fn migration(&self, resident: &Resident) -> Option<Result<Fix, String>> {
        let Resident { input, object, .. } = self.run.tracer.written(resident)?;
        kind_meant(object.api_version, object.kind).filter(|kind| !upgrade(*kind, object.to_value()).is_refused())?;
        let (file, builds) = (&input.source.entry, &self.run.deployment.builds);
        let objection =
            builds.is_patch(file).then(|| IS_A_PATCH.into()).or_else(|| builds.objection_to_migration(file, object));
        Some(objection.map_or(Ok(Fix::Migration(object.pointer.clone())), Err))
    }

    /// Where the surroundings are in doubt, a fix must hold in others too. Gives the fixes of each, and the doubt.
    fn second_opinions(&self, kind: Kind, resident: &Resident) -> Vec<(HashSet<Edits>, &'static str)> {
        let (object, options, deployment) = (&resident.object, self.run.options, self.run.deployment);
        let overlays = Vec::from_iter(deployment.builds.outermost(&resident.input.source.entry));
        let is_mixed = self.has_rival_settings
            || deployment.is_partial
            || overlays.iter().any(|folder| !deployment.roots.contains(*folder))
            // One `--config` cannot stand for several clusters.
            || overlays.len() > 1 && !options.config.is_empty();
        let alone = is_mixed.then(|| Surroundings::alone(object, options));
        let trusted = alone.as_ref().unwrap_or(&self.surroundings);
        let is_guessed =
            super::is_a_setting(object.kind) && trusted.world.settings.detected().source == Source::Default;
        let oldest = is_guessed.then(|| trusted.under(Release::OLDEST));
        let opinions =
            [(alone, OTHER_ENVIRONMENT), (oldest, GUESSED_RELEASE)].into_iter().filter_map(|(other, doubt)| {
                let fixes = self.findings(&other?, kind, resident).into_iter().filter_map(|finding| finding.fix);
                Some((fixes.collect(), doubt))
            });
        opinions.collect()
    }
}
