//! Tries an object's fixes before they are offered. A key that Knative ignored may be refused once Knative reads it.

use std::collections::HashSet;

use serde_json::Value;

use super::creation::Cluster;
use super::patching;
use super::sift::sift;
use crate::document::{Edits, Path, yaml};
use crate::knative::Kind;
use crate::sources::rewrite::Change;

const NEW_ERROR: &str = "the object would then have a new error. Edit it by hand, and check again";
const NAMED_TEMPLATE: &str =
    "Knative refuses a change to a template that keeps its name. Edit it by hand, and change that name too";

/// A rule's id, and the field.
pub type Error = (&'static str, Path);

/// For each fix, why it must not be made. The others are safe together.
pub fn objections(cluster: &Cluster, kind: Kind, object: &yaml::Object, fixes: &[&Edits]) -> Vec<Option<&'static str>> {
    if fixes.is_empty() {
        return Vec::new();
    }
    let (written, errors) = (object.to_value(), errors_of(cluster, kind, object));
    // Also gives how many of the fixes could be applied at once.
    let apply = |chosen: &[usize]| {
        let mut change = Change { wanted: written.clone(), origins: Default::default() };
        let applied = patching::apply(chosen.iter().map(|at| fixes[*at]), "", &mut change).len();
        (change.wanted, applied)
    };
    let judge = |fixed: Value| {
        let [before, after] = [&written, &fixed].map(|object| &object["spec"]["template"]);
        if before != after && before["metadata"]["name"].as_str().is_some_and(|name| !name.is_empty()) {
            return Err(NAMED_TEMPLATE);
        }
        let text = fixed.to_string();
        let root = yaml::parse(&text, 0..text.len()).map_err(|_| NEW_ERROR)?;
        let is_safe = root.objects().iter().all(|it| errors_of(cluster, kind, it).is_subset(&errors));
        if is_safe { Ok(()) } else { Err(NEW_ERROR) }
    };
    let mut applied_so_far = 0;
    sift(Some(0..fixes.len()), |kept, new| {
        let (fixed, applied) = apply(kept);
        match kept {
            _ if applied == applied_so_far + new => judge(fixed)?,
            // One that waits for another is left out of their joint result, so it is tried alone.
            [.., last] if new == 1 => judge(apply(&[*last]).0)?,
            _ => return Err(NEW_ERROR),
        }
        applied_so_far = applied;
        Ok(())
    })
}

pub fn errors_of(cluster: &Cluster, kind: Kind, object: &yaml::Object) -> HashSet<Error> {
    let errors = cluster.create(kind, object).into_iter().filter(|finding| finding.is_error());
    errors.map(|finding| (finding.rule.id, finding.path)).collect()
}
