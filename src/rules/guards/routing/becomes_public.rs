use super::risky_change::{READS, warn};
use super::visibility_public::asks_in_vain;
use crate::knative::keys::{CLUSTER_LOCAL, VISIBILITY};
use crate::rules::effects::What;
use crate::rules::guards::prelude::*;

guard! {
    /// An update makes a private Service or Route public
    ///
    /// One label, or one selector in config-domain, is all that keeps a Service private, and Knative says nothing when
    /// it goes. The warning on config-domain counts the Services that would get a public host.
    id: "becomes-public",
    judges: &[ConfigMap, KnativeServing, Service, Route],
    reads: READS,
    needs: &[Update],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   labels: {networking.knative.dev/visibility: cluster-local}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
+  labels: {networking.knative.dev/visibility: cluster-local}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let is_ours = |what| what == What::BecomesPublic;
    match subject.kind {
        Kind::ConfigMap | Kind::KnativeServing => {
            warn(subject, is_ours, "If that is not meant, keep the selector", report)
        }
        _ if subject.old.labels().equals(subject.labels) || asks_in_vain(subject.object) => {}
        _ => warn(
            subject,
            is_ours,
            &format!("If that is not meant, set the label {VISIBILITY}: {CLUSTER_LOCAL}"),
            report,
        ),
    }
}
