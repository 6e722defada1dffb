//! The one denial of Knative's own that has a certain fix: an autoscaling annotation outside the template.

use crate::document::syntax::resemblance::squash;
use crate::document::{Edits, Field, Step};
use crate::finding::Finding;
use crate::knative::Object;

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
