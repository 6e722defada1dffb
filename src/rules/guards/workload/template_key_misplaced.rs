use crate::knative::Kind;
use crate::knative::keys::{TEMPLATE, autoscaling};
use crate::rules::guards::{Findings, Subject};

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

fn check(subject: &Subject, findings: &mut Findings) {
    let has_template = matches!(subject.kind, Kind::Service | Kind::Configuration);
    let entries =
        [subject.annotations, subject.labels, subject.template_labels].into_iter().flat_map(|it| it.members());
    for (key, field) in entries.filter(|(key, _)| key.contains(".knative.dev/")) {
        let Some(spellings) = TEMPLATE.iter().chain(autoscaling::ALL).find(|it| it.contains(&key)) else { continue };
        if subject.template_annotations.first_of(spellings).is_some() {
            continue;
        }
        let place = if has_template { "spec.template.metadata.annotations" } else { "the template of the Service" };
        let message = format_args!("Knative does not look for this key here, so it has no effect. Move it to {place}");
        findings.flag(field, message).fix(|edits| {
            if has_template {
                edits.relocate(field, subject.template_annotations.entry(key));
            }
        });
    }
}
