//! Keys that a map has twice. They are gone by the time a cluster sees the object.

use crate::document::syntax::Quoted;
use crate::document::yaml::Node;
use crate::document::{Path, Step};
use crate::finding::{Finding, MAX_KEPT, Severity};
use crate::rules::guards::files::duplicate_key::GUARD;

pub fn repeated_keys(object: &Node) -> Vec<Finding> {
    let mut findings = Vec::new();
    collect(object, &mut Vec::new(), &mut findings);
    findings
}

/// `at` has a name for each map on the way, and an index for each list.
fn collect<'n>(node: &'n Node, at: &mut Vec<Result<&'n str, usize>>, findings: &mut Vec<Finding>) {
    for (index, item) in node.items().iter().enumerate() {
        at.push(Err(index));
        collect(item, at, findings);
        at.pop();
    }
    for member in node.members().iter().filter(|member| !member.is_merged) {
        at.push(Ok(&member.name));
        if member.is_repeated && findings.len() < MAX_KEPT {
            let steps = at.iter().map(|step| step.map_or_else(Step::Index, |key| Step::Key(Quoted(key).cut().into())));
            let message = say!(
                ("{} is in this map twice, and kubectl drops the earlier value", Quoted(&member.name)),
                "Merge the two, or remove one"
            );
            findings.push(Finding::new(GUARD.rule(), Severity::Warning, Path(steps.collect()), message));
        }
        collect(&member.value, at, findings);
        at.pop();
    }
}
