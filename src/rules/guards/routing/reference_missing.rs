use crate::rules::guards::prelude::*;
use crate::world::CoreService;

guard! {
    /// A DomainMapping's target Service has no port 80, or its TLS Secret is absent
    ///
    /// Knative does not check that the target Service has port 80 or that the TLS Secret exists. The DomainMapping
    /// reports Ready and serves errors. Secrets are looked for only where kn-usher may list them, which the default
    /// install does not allow.
    id: "reference-missing",
    judges: &[DomainMapping],
    reads: &[CoreService, Secret],
    check,
    example: "
 apiVersion: v1
 kind: Service
 metadata: {name: legacy, namespace: shop}
 spec:
-  ports: [{port: 8080}]
+  ports: [{port: 80, targetPort: 8080}]
 ---
 apiVersion: networking.internal.knative.dev/v1alpha1
 kind: ClusterDomainClaim
 metadata: {name: shop.example.com}
 spec: {namespace: shop}
 ---
 apiVersion: serving.knative.dev/v1beta1
 kind: DomainMapping
 metadata: {name: shop.example.com, namespace: shop}
 spec:
   ref: {apiVersion: v1, kind: Service, name: legacy}
",
}

fn check(mapping: &Subject, report: &mut Report) {
    let reference = mapping.spec.get("ref");
    let name = reference.get("name");
    if (reference.get("apiVersion").text(), reference.get("kind").text()) == ("v1", "Service")
        && let Some(service) = mapping.world.get::<CoreService>(mapping.namespace, name.text()).found()
        && !service.ports.contains(&80)
        && !service.is_external_name
    {
        let message = say!(
            "the Service {name} has no port 80, the only one that Knative sends to, so requests would fail",
            "Add that port"
        );
        report.flag(name, message).certainty(Transient);
    }
    let secret = mapping.spec.get("tls").get("secretName");
    if !secret.text().is_empty() && mapping.world.lacks(Kind::Secret, mapping.namespace, secret.text()) {
        let message = say!(
            "there is no Secret {secret} in this namespace, so HTTPS would fail",
            "Create it, or correct the name"
        );
        report.flag(secret, message).certainty(Transient);
    }
}
