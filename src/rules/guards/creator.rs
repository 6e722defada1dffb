//! `creator-restore`.

use crate::api::{Object, keys};
use crate::finding::{Report, Rule};
use crate::json::Edits;
use crate::rules::Request;

pub fn restore(request: &Request, edits: &mut Edits, report: &mut Report) {
    for key in [keys::CREATOR, keys::LAST_MODIFIER] {
        let (stored, field) = (request.old.annotations().get(key), request.object.annotations().get(key));
        if stored.exists() && !field.exists() {
            edits.set(field, stored.text());
            let message = format_args!("set back to {stored}, as Knative refuses an update that drops it");
            report.flag(Rule::CreatorRestore, field, message);
        }
    }
}
