//! What the guards say of a stored object.

use super::{Fault, MAX_MESSAGE, Pass, Verdict};
use crate::finding::{Finding, Report, Severity};
use crate::knative::condition::Condition;
use crate::rules::Request;
use crate::rules::guards::{self, Flag, Weight};

/// The reason is the gravest rule's, and the message lists every finding.
pub fn verdict(pass: &Pass, stored: Option<&Condition>) -> Verdict {
    let (meta, document) = (pass.object.meta, pass.object.document());
    let flags =
        guards::assess(&Request::stored(meta.kind, &meta.namespace, document.root()), pass.context, pass.cluster);
    // One that is on the object already has had its grace, perhaps under another leader.
    let is_reported = |finding: &Finding| stored.is_some_and(|stored| stored.message.contains(&finding.message));
    let is_due = |flag: &Flag| flag.weight != Weight::Transient || is_reported(&flag.finding) || pass.is_past_grace();

    let mut report = Report::default();
    report.findings.extend(flags.into_iter().filter(is_due).map(|flag| flag.finding));
    report.findings.sort_by_key(|finding| !finding.is_error());
    let (has_errors, gravest) = (report.has_errors(), report.findings.first().and_then(|finding| finding.rule));
    report.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    let fault = gravest.map(|rule| Fault::new(&rule.reason(), report.lines(Severity::Warning, MAX_MESSAGE).join("; ")));
    match fault {
        Some(fault) if has_errors => Verdict::Bad(fault),
        Some(fault) => Verdict::Warning(fault),
        None => Verdict::Good,
    }
}

/// What we cannot see could be the very cause of a stored fault, so that stands until we can.
pub fn keep_stored_if_unsynced(verdict: Verdict, pass: &Pass, stored: Option<&Condition>) -> Verdict {
    let is_milder = |stored: &Condition| match verdict {
        Verdict::Bad(_) => false,
        Verdict::Warning(_) => !stored.is_true(),
        _ => !stored.is_true() || !stored.reason.is_empty(),
    };
    if pass.cluster.read_unsynced_kind() && stored.is_some_and(is_milder) { Verdict::KeepStored } else { verdict }
}
