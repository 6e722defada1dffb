use crate::knative::keys;
use crate::rules::guards::{Findings, Subject};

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

fn check(subject: &Subject, findings: &mut Findings) {
    let wrong_places = [subject.template_annotations, subject.labels, subject.template_labels];
    if !wrong_places
        .iter()
        .flat_map(|place| place.members())
        .any(|(key, _)| key.contains(".knative.dev/") && !key.starts_with("auto"))
    {
        return;
    }
    for spellings in keys::ROUTING.iter().chain(keys::PLUGINS) {
        if let Some(field) = wrong_places.iter().find_map(|place| place.first_of(spellings))
            && subject.annotations.first_of(spellings).is_none()
        {
            let message = "Knative does not look for this key here, so it has no effect. Move it to the top-level metadata.annotations";
            findings.flag(field, message).fix(|edits| edits.relocate(field, subject.annotations.entry(field.key())));
        }
    }
}
