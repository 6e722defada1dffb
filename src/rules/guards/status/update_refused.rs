use crate::document::Edits;
use crate::finding::Finding;
use crate::rules::guards::prelude::*;
use crate::rules::{Request, stock};

guard! {
    /// Knative would refuse the next update of a stored object
    ///
    /// Knative validates an object only when it is written. After a feature flag is turned off or a limit is lowered,
    /// the objects that relied on it go on running, and their next deployment fails.
    id: "update-refused",
    judges: &[Service, Route, Configuration, DomainMapping],
    needs: &[Cluster, Stored],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-features, namespace: knative-serving}
 data:
-  kubernetes.podspec-nodeselector: disabled
+  kubernetes.podspec-nodeselector: enabled
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       nodeSelector: {disk: ssd}
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    // Knative always has this one, so without it we have not seen its settings.
    if !subject.settings().has_seen(ConfigMap::Features) {
        return;
    }
    for fault in refusals(subject, subject.settings()) {
        let message = fault.message.after("Knative would refuse the next change to this object: ");
        report.flag(subject.object.at(&fault.path), message);
    }
}

/// What Knative's webhook has against the object, once it has filled in its defaults.
pub fn refusals(request: &Request, settings: &Settings) -> Vec<Finding> {
    let (mut defaults, mut report) = (Edits::default(), Report::default());
    stock::apply_defaults(request, settings, &mut defaults, &mut Report::default());
    defaults
        .applied_to(request.object)
        .read(|object| stock::validate(&Request { object, ..*request }, settings, &mut report));
    stock::allow_for_newer_release(request.kind, request.object, settings, &mut report);
    report.findings.into_iter().filter(Finding::is_error).collect()
}
