use crate::rules::guards::prelude::*;

guard! {
    /// An annotation for the Revision is not among the template's annotations
    ///
    /// Knative reads the autoscaling annotations, `progress-deadline`, `no-gc`, the sidecar's resources and the feature
    /// annotations from `spec.template.metadata.annotations` alone. It copies nothing there from the object's own
    /// metadata or from labels. The guard is silent when the annotation is there too.
    id: "template-key-misplaced",
    judges: &[Service, Route, Configuration, DomainMapping],
    fixable: true,
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
-  annotations:
-    serving.knative.dev/progress-deadline: 30m
 spec:
   template:
+    metadata:
+      annotations:
+        serving.knative.dev/progress-deadline: 30m
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let has_template = matches!(subject.kind, Kind::Service | Kind::Configuration);
    let home = if has_template { "spec.template.metadata.annotations" } else { "the template of the Service" };
    for (field, _, state) in &subject.keys().metadata {
        if matches!(state, State::Misplaced(row) if row.place() == Place::TemplateAnnotations) {
            let message = say!("Knative does not look for this key here, so it has no effect", "Move it to {home}");
            report.flag(*field, message).explains(*field).fix(|edits| {
                if has_template {
                    edits.relocate(*field, subject.template_annotations.entry(field.key()));
                }
            });
        }
    }
}
