use std::collections::BTreeSet;

use crate::document::syntax::names::is_dns_subdomain;
use crate::rules::guards::prelude::*;

guard! {
    /// A Revision is held by a Route that no longer exists
    ///
    /// Knative never collects a Revision while its annotation `serving.knative.dev/routes` names a Route, whether or
    /// not that Route exists. The name stays behind when someone removes a Route's finalizer by hand.
    id: "stale-hold",
    judges: &[Revision],
    reads: &[Route],
    needs: &[Cluster, Stored],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata: {name: web}
 spec:
   traffic: [{revisionName: cart-1, percent: 100}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Revision
 metadata:
   name: cart-1
   annotations:
-    serving.knative.dev/routes: canary,web
+    serving.knative.dev/routes: web
 spec:
   containers: [{image: example.com/cart}]
",
}

fn check(revision: &Subject, report: &mut Report) {
    let routes = revision.annotations.get(keys::ROUTES);
    // A malformed name is the business of `routing-marks`.
    let names = BTreeSet::from_iter(routes.text().split(',').filter(|name| is_dns_subdomain(name)));
    let is_gone = |name: &&str| revision.world.lacks(Kind::Route, revision.namespace, name);
    let gone: Vec<_> = names.into_iter().filter(is_gone).map(Quoted).collect();
    if gone.is_empty() {
        return;
    }
    let (noun, exist) = if gone.len() == 1 { ("Route", "exists") } else { ("Routes", "exist") };
    let message = say!(
        ("the {noun} {} no longer {exist}, so this Revision is held and will never be collected", Listed(&gone)),
        ("Take the name out of the annotation and, if none is left, set the label {} to reserve", keys::ROUTING_STATE)
    );
    report.flag(routes, message).certainty(Transient);
}
