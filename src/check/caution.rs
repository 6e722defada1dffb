//! Decides which of the guards' fixes are certain. The others stay advice.

use std::collections::{HashMap, HashSet};

use json_patch::PatchOperation;

use super::creation::Cluster;
use super::judge::{Judge, Resident};
use super::rehearsal;
use super::surroundings::Surroundings;
use crate::document::{Edits, yaml};
use crate::finding::Finding;
use crate::knative::Kind;
use crate::knative::config::detection::Source;
use crate::knative::release::Release;
use crate::rules::guards::Policy;
use crate::sources::files::{Entry, Role};

const IS_A_PATCH: &str = "a kustomization uses this file as a patch. Edit it by hand";
const OTHER_ENVIRONMENT: &str = "the fix rests on other objects, which may be another environment's. Check one \
                                 environment at a time, and edit by hand what several share";
const GUESSED_RELEASE: &str =
    "an older release of Knative may read this as it is written. Name yours with --knative-version";
const UNKNOWN_RELEASE: &str = "this release of Knative is older than those that kn-usher knows. Edit it by hand";

type Findings = Vec<Finding>;

impl Judge<'_> {
    pub fn findings(&self, surroundings: &Surroundings, kind: Kind, resident: Resident) -> Findings {
        let (options, role) = (self.run.options, &self.run.tracer.inputs[resident.position].source.role);
        let is_base = matches!(role, Role::Base | Role::Built { is_base: true, .. }) && !options.stock_only;
        let mut cluster = Cluster { is_base, ..surroundings.cluster(&options.policy, options) };
        // A plan lays a setting that names no namespace over Knative's own.
        if options.cluster.is_some() && super::is_a_setting(resident.object.kind) {
            cluster.namespace = &options.knative_namespace;
        }
        cluster.create(kind, resident.object)
    }

    /// The fixes that would be made if no other object could suffer from them.
    pub fn fixes_safe_alone(&self, kind: Kind, resident: Resident) -> Vec<Edits> {
        let mut findings = self.findings(&self.surroundings, kind, resident);
        self.withdraw_unsafe_fixes(kind, resident, &[], &mut findings);
        fixes_in_order(resident.object, &findings).into_iter().map(|(_, fix)| fix).collect()
    }

    fn file_of(&self, resident: Resident) -> &Entry {
        &self.run.tracer.inputs[resident.position].source.entry
    }

    /// Gives the cause for each, by the position of its finding.
    pub fn withdraw_unsafe_fixes(
        &self,
        kind: Kind,
        resident: Resident,
        vetoes: &[(Edits, &'static str)],
        findings: &mut Findings,
    ) -> HashMap<usize, String> {
        let (object, builds) = (resident.object, self.run.builds);
        let (mut fixes, mut withdrawn) = (fixes_in_order(object, findings), HashMap::new());
        let Some(written) = (!fixes.is_empty()).then(|| self.run.written(resident)).flatten() else {
            findings.iter_mut().for_each(|finding| finding.fix = None);
            return withdrawn;
        };
        let (file, opinions) = (self.file_of(written), self.second_opinions(kind, resident));
        let vetoes = HashMap::<_, _>::from_iter(vetoes.iter().map(|(fix, cause)| (fix, *cause)));
        let is_too_old =
            super::is_a_setting(object.kind) && self.surroundings.world.settings.detected().release < Release::OLDEST;
        fixes.retain(|(at, fix)| {
            let removes = fix.to_patch().iter().any(|operation| matches!(operation, PatchOperation::Remove(_)));
            let cause = (builds.is_patch(file).then_some(IS_A_PATCH))
                .or((is_too_old && removes).then_some(UNKNOWN_RELEASE))
                .or(opinions.iter().find(|(agreed, _)| !agreed.contains(fix)).map(|(_, cause)| *cause))
                .or(vetoes.get(fix).copied());
            let cause = cause.map(String::from).or_else(|| builds.objection_to_fix(file, written.object, fix));
            cause.map(|cause| withdrawn.insert(*at, cause)).is_none()
        });

        let policy = Policy::default();
        let patches = Vec::from_iter(fixes.iter().map(|(_, fix)| fix));
        let objections =
            rehearsal::objections(&self.surroundings.cluster(&policy, self.run.options), kind, object, &patches);
        withdrawn.extend(fixes.iter().zip(objections).filter_map(|((at, _), cause)| Some((*at, cause?.into()))));
        withdrawn.keys().for_each(|at| findings[*at].fix = None);
        withdrawn
    }

    pub fn objection_to_migration(&self, written: Resident) -> Option<String> {
        let (file, builds) = (self.file_of(written), self.run.builds);
        builds.is_patch(file).then(|| IS_A_PATCH.into()).or_else(|| builds.objection_to_migration(file, written.object))
    }

    /// Where the surroundings are in doubt, a fix must hold in others too. Gives the fixes of each, and the doubt.
    fn second_opinions(&self, kind: Kind, resident: Resident) -> Vec<(HashSet<Edits>, &'static str)> {
        let (object, options, deployment) = (resident.object, self.run.options, self.run.deployment);
        let overlays = Vec::from_iter(self.run.builds.outermost(self.file_of(resident)));
        let is_mixed = self.has_rival_settings
            || deployment.is_partial
            || overlays.iter().any(|folder| !deployment.roots.contains(*folder))
            // One `--config` cannot stand for several clusters.
            || overlays.len() > 1 && !options.config.is_empty();
        let alone = is_mixed.then(|| Surroundings::alone(object, options.release, options));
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

/// In the order in which they are made, each with the position of its finding.
fn fixes_in_order(object: &yaml::Object, findings: &Findings) -> Vec<(usize, Edits)> {
    let fixes = findings.iter().enumerate().filter_map(|(at, it)| Some((at, it.fix.clone()?)));
    let mut fixes = Vec::from_iter(fixes);
    fixes.sort_by_cached_key(|(at, _)| object.node.span_of(&findings[*at].path).start);
    fixes
}
