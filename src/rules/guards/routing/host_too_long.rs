use std::cmp::Reverse;

use crate::document::syntax::names::{MAX_HOST, MAX_LABEL};
use crate::rules::guards::prelude::*;

guard! {
    /// The host would have a DNS label over 63 characters, or exceed 253
    ///
    /// A Route's host comes from `domain-template` and `tag-template` in config-network, and its domain from
    /// config-domain. Knative builds the host only while reconciling, and leaves the Route unready if it is too long.
    id: "host-too-long",
    level: Deny,
    judges: &[Service, Route],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: checkout-recommendations-for-returning-customers}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
   traffic:
-    - {latestRevision: true, percent: 100, tag: release-candidate}
+    - {latestRevision: true, percent: 100, tag: rc}
",
}

fn check(route: &Subject, report: &mut Report) {
    // A manifest that names no namespace is faulted only if its host is too long in the shortest one.
    let namespace = if route.is_in_any_namespace() { "n" } else { route.namespace };
    let (name, hosts) = (route.name, Exposure { namespace, ..route.exposure() });
    // Every Route has a host inside the cluster, and a public one has a second.
    let fault = |name: &str| {
        hosts.public_host(name).and_then(|host| too_long(&host)).or_else(|| too_long(&hosts.local_host(name)))
    };
    if let Some(fault) = fault(name.text()) {
        report.flag(name, say!("{fault}", "Shorten the name, or change domain-template in config-network"));
        return;
    }
    let mut tags = Vec::from_iter(hosts.tags());
    tags.sort_by_key(|tag| Reverse(tag.text().len()));
    for tag in tags.into_iter().take(MAX_TAGS) {
        if let Some(fault) = tagged_name(name.text(), tag.text(), route.settings()).and_then(|tagged| fault(&tagged)) {
            report.flag(tag, say!("{fault}", "Shorten the tag or the name"));
        }
    }
}

fn too_long(host: &str) -> Option<String> {
    let (what, length, limit) = match host.split('.').map(str::len).max() {
        Some(longest) if longest > MAX_LABEL => ("a DNS label of ", longest, MAX_LABEL),
        _ if host.len() > MAX_HOST => ("", host.len(), MAX_HOST),
        _ => return None,
    };
    Some(format!(
        "the host {} has {what}{length} characters where {limit} are allowed, so it would never be served",
        Quoted(host)
    ))
}
