//! What a release that is newer than those we know may have gained. We cannot tell that from a mistake, so we only warn.

use std::collections::HashSet;

use crate::document::{Field, Path, Step};
use crate::finding::{Finding, Report, Severity};
use crate::knative::config::{Annotation, Settings};
use crate::knative::release::Release;
use crate::knative::{Kind, schema};

/// Turns a refusal into a warning if a field or a key that we have not heard of could be its cause.
pub fn allow_for_newer_release(kind: Kind, object: Field, settings: &Settings, report: &mut Report) {
    let release = settings.detected().release;
    let Some(shape) = schema::kinds::of(kind).filter(|_| release > Release::NEWEST && report.has_errors()) else {
        return;
    };
    let mut unknown = Report::default();
    shape.unknown_fields(object, &mut unknown);
    let fields = HashSet::<_>::from_iter(unknown.findings.iter().map(|finding| &finding.path.0[..]));
    let parents = HashSet::<_>::from_iter(fields.iter().filter_map(|path| Some(path.split_last()?.1)));
    let may_be_new = |finding: &Finding| {
        let Path(path) = &finding.path;
        // As when a volume has a new type of source, and so none of those that we know.
        let lacks_an_old_field =
            path.split_last().is_some_and(|(_, parent)| parents.contains(parent)) && !object.at(&finding.path).exists();
        fields.contains(&path[..]) || parents.contains(&path[..]) || lacks_an_old_field || is_an_unknown_key(path)
    };
    for finding in report.findings.iter_mut().filter(|finding| finding.is_error() && may_be_new(finding)) {
        finding.severity = Severity::Warning;
        finding.message.add_advice(&format!("That holds for Knative {}, and {release} may allow it", Release::NEWEST));
    }
}

fn is_an_unknown_key(path: &[Step]) -> bool {
    matches!(path, [.., Step::Key(map), Step::Key(key)]
        if map == "annotations" && key.starts_with("networking.knative.dev/") && Annotation::spelt(key).is_none())
}
