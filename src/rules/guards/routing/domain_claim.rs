use crate::document::syntax::Quoted;
use crate::rules::guards::{Findings, Subject, Weight};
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

fn check(mapping: &Subject, findings: &mut Findings) {
    let domain = mapping.name;
    match mapping.cluster.get::<DomainClaim>("", domain.text()) {
        Lookup::Found(claim) if *claim.holder != *mapping.namespace && !mapping.is_in_any_namespace() => {
            findings.flag(domain, claim_held(domain.text()));
        }
        Lookup::Absent if !mapping.settings.network.autocreate_claims => {
            let weight = Weight::transient_unless_named(&GUARD, mapping.policy);
            findings.flag(domain, claim_missing(domain.text(), mapping.namespace)).weigh(weight);
        }
        _ => {}
    }
}

/// Also the message of the condition `DomainClaimed`, as is the next.
pub fn claim_held(domain: &str) -> String {
    let domain = Quoted(domain);
    format!(
        "the domain {domain} is held by another namespace, so this mapping cannot serve it. Map it from there, or have its ClusterDomainClaim changed"
    )
}

pub fn claim_missing(domain: &str, namespace: &str) -> String {
    let (domain, namespace) = (Quoted(domain), Quoted(namespace));
    format!(
        "the domain has no claim yet, so it is not served. Create {{apiVersion: networking.internal.knative.dev/v1alpha1, \
         kind: ClusterDomainClaim, metadata: {{name: {domain}}}, spec: {{namespace: {namespace}}}}}"
    )
}
