use crate::document::Document;
use crate::finding::{Finding, Severity};
use crate::rules::guards::Policy;
use crate::rules::guards::prelude::*;

guard! {
    /// The upgrade would skip a minor release
    ///
    /// Knative supports an upgrade only to the next minor release, and its operator refuses any other. The finding
    /// lists the steps. In the example, the audit is for an upgrade to 1.23.
    id: "upgrade-skips-releases",
    needs: &[Stored, Upgrade],
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
-  version: "1.20"
+  version: "1.22"
"#,
}

/// More steps than anyone has to take, for a version such as 2.0 that no step leads to.
const MAX_STEPS: usize = 50;

/// It is about the cluster, and not about any one object.
pub fn check(today: Release, policy: &Policy) -> Option<Finding> {
    let target = policy.upgrade_to.filter(|target| *target > today.next() && target.major <= today.major.max(1))?;
    let steps = std::iter::successors(Some(today.next()), |step| Some(step.next())).take_while(|step| *step <= target);
    let steps = Vec::from_iter(steps.take(MAX_STEPS).map(|step| step.to_string())).join(", then ");
    let message = say!(
        "Knative moves one minor release at a time, so it cannot go from {today} straight to {target}",
        "Upgrade to {steps}, and let each become ready before the next"
    );
    let nothing = Document::default();
    policy.grade(&GUARD, Finding::new(GUARD.rule(), Severity::Warning, Default::default(), message), nothing.root())
}
