use super::risky_change::{READS, change_of, settings_around, warn, warn_of_counts};
use super::visibility_public::asks_in_vain;
use crate::knative::keys::{CLUSTER_LOCAL, VISIBILITY};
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
    if matches!(subject.kind, Kind::ConfigMap | Kind::KnativeServing) {
        // No other setting decides who is public.
        let around = settings_around(subject, &[ConfigMap::Domain]);
        if let Some(settings) = around.filter(|[before, after]| before.domains.iter().ne(after.domains.iter())) {
            let advice = "If that is not meant, keep the selector";
            warn_of_counts(subject, &settings, |change| Vec::from_iter(change.publication()), advice, report);
        }
    } else if let Some(effect) = change_of(subject).publication().filter(|_| !asks_in_vain(subject.object)) {
        warn(subject, &effect, &format!("If that is not meant, set the label {VISIBILITY}: {CLUSTER_LOCAL}"), report);
    }
}
