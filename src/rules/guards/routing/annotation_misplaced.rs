use crate::rules::guards::prelude::*;

guard! {
    /// A routing annotation is on the template or among the labels
    ///
    /// Knative reads routing annotations from the object's own `metadata.annotations` alone. The guard is silent when
    /// the annotation is there too.
    id: "annotation-misplaced",
    judges: &[Service, Route, DomainMapping],
    fixable: true,
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
+  annotations:
+    serving.knative.dev/rollout-duration: 5m
 spec:
   template:
-    metadata:
-      annotations:
-        serving.knative.dev/rollout-duration: 5m
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    for (field, _, state) in &subject.keys().metadata {
        if matches!(state, State::Misplaced(row) if row.place() == Place::Annotations) {
            let message = say!(
                "Knative does not look for this key here, so it has no effect",
                "Move it to the top-level metadata.annotations"
            );
            report.flag(*field, message).fix(|edits| edits.relocate(*field, subject.annotations.entry(field.key())));
        }
    }
}
