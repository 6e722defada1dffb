//! Decides which of the guards' fixes are certain. The others stay advice.

use std::collections::{HashMap, HashSet};

use json_patch::{Patch, PatchOperation};

use super::input::Input;
use super::judge::Judge;
use super::rehearsal;
use super::surroundings::Surroundings;
use crate::document::yaml;
use crate::finding::Finding;
use crate::knative::Kind;
use crate::knative::config::detection::Source;
use crate::knative::release::Release;
use crate::rules::guards::Policy;

const IS_A_PATCH: &str = "a kustomization uses this file as a patch. Edit it by hand";
const OTHER_ENVIRONMENT: &str = "the fix rests on other objects, which may be another environment's. Check one \
                                 environment at a time, and edit by hand what several share";
const GUESSED_RELEASE: &str =
    "an older release of Knative may read this as it is written. Name yours with --knative-version";
const UNKNOWN_RELEASE: &str = "this release of Knative is older than those that kn-usher knows. Edit it by hand";

type Findings = Vec<Finding>;

impl Judge<'_> {
    pub fn findings(&self, surroundings: &Surroundings, kind: Kind, object: &yaml::Object) -> Findings {
        surroundings.cluster(&self.options.policy, self.options).create(kind, object)
    }

    /// The fixes that would be made if no other object could suffer from them.
    pub fn fixes_safe_alone(&self, kind: Kind, object: &yaml::Object, input: &Input) -> Vec<Patch> {
        let mut findings = self.findings(self.surroundings, kind, object);
        self.withdraw_unsafe_fixes(kind, object, input, &[], &mut findings);
        fixes_in_order(object, &findings).into_iter().map(|(_, fix)| fix).collect()
    }

    /// Gives the cause for each, by the position of its finding.
    pub fn withdraw_unsafe_fixes(
        &self,
        kind: Kind,
        object: &yaml::Object,
        input: &Input,
        vetoes: &[(Patch, &'static str)],
        findings: &mut Findings,
    ) -> HashMap<usize, String> {
        let (mut fixes, mut withdrawn) = (fixes_in_order(object, findings), HashMap::new());
        if fixes.is_empty() {
            return withdrawn;
        }
        let (file, opinions) = (&input.source.entry, self.second_opinions(kind, object, input));
        let vetoes = HashMap::<_, _>::from_iter(vetoes.iter().map(|(fix, cause)| (fix.to_string(), *cause)));
        let is_too_old =
            super::is_a_setting(object.kind) && self.surroundings.world.settings.detected().release < Release::OLDEST;
        fixes.retain(|(at, fix)| {
            let text = fix.to_string();
            let removes = fix.iter().any(|operation| matches!(operation, PatchOperation::Remove(_)));
            let cause = (self.builds.is_patch(file).then_some(IS_A_PATCH))
                .or((is_too_old && removes).then_some(UNKNOWN_RELEASE))
                .or(opinions.iter().find(|(agreed, _)| !agreed.contains(&text)).map(|(_, cause)| *cause))
                .or(vetoes.get(&text).copied());
            let cause = cause.map(String::from).or_else(|| self.builds.objection_to_fix(file, object, fix));
            cause.map(|cause| withdrawn.insert(*at, cause)).is_none()
        });

        let policy = Policy::default();
        let patches = Vec::from_iter(fixes.iter().map(|(_, fix)| fix));
        let objections =
            rehearsal::objections(&self.surroundings.cluster(&policy, self.options), kind, object, &patches);
        withdrawn.extend(fixes.iter().zip(objections).filter_map(|((at, _), cause)| Some((*at, cause?.into()))));
        withdrawn.keys().for_each(|at| findings[*at].fix = None);
        withdrawn
    }

    pub fn objection_to_migration(&self, object: &yaml::Object, input: &Input) -> Option<String> {
        let file = &input.source.entry;
        self.builds
            .is_patch(file)
            .then(|| IS_A_PATCH.into())
            .or_else(|| self.builds.objection_to_migration(file, object))
    }

    /// Where the surroundings are in doubt, a fix must hold in others too. Gives the fixes of each, and the doubt.
    fn second_opinions(
        &self,
        kind: Kind,
        object: &yaml::Object,
        input: &Input,
    ) -> Vec<(HashSet<String>, &'static str)> {
        let options = self.options;
        let is_mixed = self.has_rival_settings
            || self.builds.is_among_other_environments(&input.source.entry, !options.config.is_empty());
        let alone = is_mixed.then(|| Surroundings::alone(object, options.release, options));
        let trusted = alone.as_ref().unwrap_or(self.surroundings);
        let is_guessed =
            super::is_a_setting(object.kind) && trusted.world.settings.detected().source == Source::Default;
        let oldest = is_guessed.then(|| trusted.under(Release::OLDEST));
        let opinions =
            [(alone, OTHER_ENVIRONMENT), (oldest, GUESSED_RELEASE)].into_iter().filter_map(|(other, doubt)| {
                let fixes = self.findings(&other?, kind, object).into_iter().filter_map(|finding| finding.fix);
                Some((fixes.map(|fix| fix.to_patch().to_string()).collect(), doubt))
            });
        opinions.collect()
    }
}

/// In the order in which they are made, each with the position of its finding.
fn fixes_in_order(object: &yaml::Object, findings: &Findings) -> Vec<(usize, Patch)> {
    let fixes = findings.iter().enumerate().filter_map(|(at, it)| Some((at, it.fix.as_ref()?.to_patch())));
    let mut fixes = Vec::from_iter(fixes);
    fixes.sort_by_cached_key(|(at, _)| object.node.span_of(&findings[*at].path).start);
    fixes
}
