//! The one denial of Knative's own that has a certain fix: an autoscaling annotation outside the template.

use std::collections::HashMap;

use crate::document::syntax::resemblance::squash;
use crate::document::{Edits, Field, Step};
use crate::finding::Finding;
use crate::knative::Object;
use crate::report::Stage;
use crate::rules::guards::workload::template_key_misplaced;

pub fn offer(object: Field, denial: &mut Finding) {
    let [Step::Key(metadata), Step::Key(map), Step::Key(key)] = &denial.path.0[..] else { return };
    let template = object.spec().get("template");
    if [metadata, map] != ["metadata", "annotations"]
        || !key.starts_with("autoscaling.knative.dev/")
        || !template.is_map()
    {
        return;
    }
    let Some(misplaced) = object.annotations().find(key) else { return };
    let (mut edits, spelling) = (Edits::default(), squash(key));
    match template.annotations().members().find(|(other, _)| squash(other) == spelling) {
        None => edits.relocate(misplaced, template.annotations().entry(key)),
        Some((_, twin)) if twin.text() == misplaced.text() => edits.remove(misplaced),
        // Only the author knows which value is meant.
        Some(_) => return,
    }
    denial.fix = Some(edits);
}

/// Where Knative refuses the key, the guard would tell of the same mistake again. Only its fix is kept.
pub fn merge_with_guards(findings: &mut Vec<(Stage, Finding)>) {
    let is_a_denial = |stage: Stage, it: &Finding| stage == Stage::Knative && it.rule.is_none() && it.is_error();
    let denials = findings.iter().filter(|(stage, finding)| is_a_denial(*stage, finding));
    let mut fixes: HashMap<_, _> = denials.map(|(_, denial)| (denial.path.clone(), None)).collect();
    findings.retain_mut(|(_, finding)| {
        let is_the_guards = finding.rule == Some(template_key_misplaced::GUARD.rule());
        fixes.get_mut(&finding.path).filter(|_| is_the_guards).map(|fix| *fix = finding.fix.take()).is_none()
    });
    for (_, denial) in findings.iter_mut().filter(|(stage, it)| is_a_denial(*stage, it) && it.fix.is_none()) {
        denial.fix = fixes.remove(&denial.path).flatten();
    }
}
