//! What the guards say of a stored object.

use super::{Fault, MAX_MESSAGE, Pass, Verdict};
use crate::finding::{Certainty, Finding, Severity};
use crate::knative::condition::Condition;
use crate::rules::{Request, Stage, judge};

/// The reason is the gravest rule's, and the message lists every finding.
pub fn verdict(pass: &Pass, stored: Option<&Condition>) -> Verdict {
    let (meta, document) = (pass.object.meta, pass.object.document());
    let request = Request::stored(meta.kind, &meta.namespace, document.root());
    let mut report = judge(pass.cluster, pass.context.policy, &request, Stage::GUARDS).report;
    report.findings.sort_by_key(|finding| !finding.is_error());
    // The stored reason has had its grace, perhaps under another leader. Milder findings only add to its message.
    let is_reported = |it: &Finding| stored.is_some_and(|stored| *stored.reason == it.rule.reason());
    if !report.findings.first().is_some_and(is_reported) {
        report.findings.retain(|it| it.certainty != Certainty::Transient || is_reported(it) || pass.is_past_grace());
    }
    pass.findings.replace(report.findings.iter().map(|finding| (finding.rule, finding.severity)).collect());
    let Some(gravest) = report.findings.first() else { return Verdict::Good };
    let (reason, is_bad) = (gravest.rule.reason(), gravest.is_error());
    report.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    let fault = Fault::new(&reason, report.lines(Severity::Warning, MAX_MESSAGE).join("; "));
    if is_bad { Verdict::Bad(fault) } else { Verdict::Warning(fault) }
}

/// What we cannot see could be the very cause of a stored fault, so that stands until we can.
pub fn keep_stored_if_unsynced(verdict: Verdict, pass: &Pass, stored: Option<&Condition>) -> Verdict {
    let is_milder = |stored: &Condition| match verdict {
        Verdict::Bad(_) => false,
        Verdict::Warning(_) => !stored.is_true(),
        _ => !stored.is_true() || !stored.reason.is_empty(),
    };
    pass.is_waiting.set(pass.cluster.read_unsynced_kind() && stored.is_some_and(is_milder));
    if pass.is_waiting.get() { Verdict::KeepStored } else { verdict }
}
