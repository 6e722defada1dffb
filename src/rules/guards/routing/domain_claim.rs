use crate::document::syntax::names::is_dns_label;
use crate::rules::guards::prelude::*;
use crate::world::{DomainClaim, Lookup};

guard! {
    /// The domain is claimed by another namespace, or by none
    ///
    /// A DomainMapping works only in the namespace that the domain's ClusterDomainClaim names. A claim of another
    /// namespace is a denial. If there is no claim and `autocreate-cluster-domain-claims` is off, a warning gives the
    /// claim to create.
    id: "domain-claim",
    level: Deny,
    judges: &[DomainMapping],
    reads: &[ClusterDomainClaim],
    check,
    example: "
 apiVersion: networking.internal.knative.dev/v1alpha1
 kind: ClusterDomainClaim
 metadata: {name: shop.example.com}
 spec:
-  namespace: bank
+  namespace: shop
 ---
 apiVersion: serving.knative.dev/v1beta1
 kind: DomainMapping
 metadata: {name: shop.example.com, namespace: shop}
 spec:
   ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: cart}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(mapping: &Subject, report: &mut Report) {
    let domain = mapping.name;
    match mapping.world.get::<DomainClaim>("", domain.text()) {
        // A holder that is no name is a placeholder, which may stand for this namespace.
        Lookup::Found(claim) if !is_dns_label(&claim.holder) || mapping.is_in_any_namespace() => {}
        Lookup::Found(claim) if *claim.holder != *mapping.namespace => {
            report.flag(domain, claim_held(domain.text())).related(&claim.meta);
        }
        Lookup::Absent if !mapping.settings().network.autocreate_claims => {
            report.flag(domain, claim_missing(domain.text(), mapping.namespace)).certainty(Transient);
        }
        _ => {}
    }
}

/// Also the message of the condition `DomainClaimed`, as is the next.
pub fn claim_held(domain: &str) -> Message {
    let domain = Quoted(domain);
    say!(
        "the domain {domain} is held by another namespace, so this mapping cannot serve it",
        "Map it from there, or have its ClusterDomainClaim changed"
    )
}

pub fn claim_missing(domain: &str, namespace: &str) -> Message {
    let (domain, namespace) = (Quoted(domain), Quoted(namespace));
    say!(
        "the domain has no claim yet, so it is not served",
        "Create {{apiVersion: networking.internal.knative.dev/v1alpha1, \
         kind: ClusterDomainClaim, metadata: {{name: {domain}}}, spec: {{namespace: {namespace}}}}}"
    )
}
