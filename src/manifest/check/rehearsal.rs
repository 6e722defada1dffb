//! Tries an object's fixes before they are offered. A key that Knative ignored may be refused once Knative reads it.

use std::collections::HashSet;

use json_patch::Patch;
use serde_json::Value;

use super::creation::Cluster;
use super::fix::MAX_BYTES_TRIED;
use super::patching;
use crate::api::Kind;
use crate::json::Path;
use crate::manifest::rewrite::Change;
use crate::yaml;

const NEW_ERROR: &str = "the object would then have a new error. Edit it by hand, and check again";
const NAMED_TEMPLATE: &str =
    "Knative refuses a change to a template that keeps its name. Edit it by hand, and change that name too";
const TOO_MANY: &str = "the object has too many fixes to try. Edit it by hand";

/// A guard's id if it has one, and the field.
type Error = (Option<&'static str>, Path);

struct Rehearsal<'r> {
    cluster: &'r Cluster<'r>,
    kind: Kind,
    written: Value,
    errors: HashSet<Error>,
}

/// For each fix, why it must not be made. The others are safe together.
pub fn objections(cluster: &Cluster, kind: Kind, object: &yaml::Object, fixes: &[&Patch]) -> Vec<Option<&'static str>> {
    let rehearsal = Rehearsal { cluster, kind, written: object.to_value(), errors: errors_of(cluster, kind, object) };
    if rehearsal.apply(fixes) == Ok(fixes.len()) {
        return vec![None; fixes.len()];
    }
    let tries = (MAX_BYTES_TRIED / rehearsal.written.to_string().len()).max(1);
    let (mut safe, mut objections) = (Vec::new(), vec![Some(TOO_MANY); fixes.len()]);
    for (fix, objection) in fixes.iter().zip(&mut objections).take(tries) {
        safe.push(*fix);
        // Alone too, as one that waits for another is left out of their joint result.
        *objection = rehearsal.apply(&[*fix]).and_then(|_| rehearsal.apply(&safe)).err();
        if objection.is_some() {
            safe.pop();
        }
    }
    objections
}

impl Rehearsal<'_> {
    /// Says how many of the fixes could be applied at once.
    fn apply(&self, fixes: &[&Patch]) -> Result<usize, &'static str> {
        let mut change = Change { wanted: self.written.clone(), origins: Default::default() };
        let applied = patching::apply(fixes.iter().copied(), "", &mut change).len();
        let [before, after] = [&self.written, &change.wanted].map(|object| &object["spec"]["template"]);
        if before != after && before["metadata"]["name"].as_str().is_some_and(|name| !name.is_empty()) {
            return Err(NAMED_TEMPLATE);
        }
        let text = change.wanted.to_string();
        let root = yaml::parse(&text, 0..text.len()).map_err(|_| NEW_ERROR)?;
        let is_safe = root.objects().iter().all(|it| errors_of(self.cluster, self.kind, it).is_subset(&self.errors));
        if is_safe { Ok(applied) } else { Err(NEW_ERROR) }
    }
}

fn errors_of(cluster: &Cluster, kind: Kind, object: &yaml::Object) -> HashSet<Error> {
    let errors = cluster.create(kind, object).into_iter().filter(|(_, finding)| finding.is_error());
    errors.map(|(_, finding)| (finding.rule.map(|rule| rule.id), finding.path)).collect()
}
