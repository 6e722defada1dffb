use std::collections::{BTreeSet, HashSet};

use crate::document::syntax::names::is_dns_subdomain;
use crate::rules::guards::prelude::*;

guard! {
    /// The marks that steer garbage collection are malformed
    ///
    /// The annotation `serving.knative.dev/routes` is a comma-separated list of distinct Route names, without spaces.
    /// The label `serving.knative.dev/routingState` is active, reserve or pending. With anything else, a Revision may
    /// never be collected.
    id: "routing-marks",
    level: Deny,
    judges: &[Configuration, Revision],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Revision
 metadata:
   name: cart-1
   labels:
-    serving.knative.dev/routingState: Reserved
+    serving.knative.dev/routingState: reserve
 spec:
   containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let routes = subject.annotations.get(keys::ROUTES);
    let mut seen = HashSet::new();
    let entries = routes.as_str().into_iter().flat_map(|list| list.split(','));
    for entry in BTreeSet::from_iter(entries.filter(|entry| !is_dns_subdomain(entry) || !seen.insert(*entry))) {
        let fault = if is_dns_subdomain(entry) { "is listed twice" } else { "is not a Route's name" };
        let message = say!(
            ("{} {fault}, so Revisions could escape garbage collection", Quoted(entry)),
            "List distinct names with commas and no spaces, or remove the annotation"
        );
        // The fault is the entry, not the list: the labeler must be able to add names beside one that is stored.
        report.flag(routes, message).about(entry);
    }
    let state = subject.labels.get(keys::ROUTING_STATE);
    if state.exists() && !["active", "reserve", "pending"].contains(&state.text()) {
        let message = say!(
            "{state} is not a routing state, so garbage collection would never act",
            "Use active, reserve or pending"
        );
        report.flag(state, message);
    }
}
