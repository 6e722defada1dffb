use crate::rules::effects::targets_of;
use crate::rules::guards::prelude::*;
use crate::world::DomainMapping;

guard! {
    /// A DomainMapping targets the Service that is being deleted
    ///
    /// Knative deletes the Service without a word, and the mapping's domain is then no longer served.
    id: "target-in-use",
    judges: &[Service],
    reads: &[DomainMapping],
    needs: &[Delete],
    check,
    example: "
 apiVersion: serving.knative.dev/v1beta1
 kind: DomainMapping
 metadata: {name: shop.example.com}
 spec:
-  ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: cart}
+  ref: {apiVersion: example.com/v1, kind: Shop, name: cart}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(service: &Subject, report: &mut Report) {
    let name = service.name;
    let mappings = service.world.linked_to::<DomainMapping>(Kind::DomainMapping, service.namespace, name.text());
    for mapping in mappings.filter(|it| !it.meta.terminating) {
        if targets_of(mapping.document().root()).any(|(target, _)| target.text() == name.text()) {
            let message = say!(
                ("the DomainMapping {} loses its target, and is no longer served", Quoted(&mapping.meta.name)),
                "Point it at another Service, or delete it too"
            );
            report.flag(name, message).related(&mapping.meta);
        }
    }
}
