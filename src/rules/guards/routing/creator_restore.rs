use crate::rules::guards::prelude::*;

guard! {
    /// Puts back the creator and lastModifier annotations that an update omits
    ///
    /// Knative refuses an update that lacks `serving.knative.dev/creator` or `serving.knative.dev/lastModifier`, which
    /// breaks tools that replace whole objects. The stored values are put back, with a warning. A changed value is left
    /// for Knative to judge. At level off, nothing is changed.
    id: "creator-restore",
    mutates: true,
    judges: &[Service, Route, Configuration, DomainMapping],
    needs: &[Update],
    fixable: true,
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   annotations: {serving.knative.dev/creator: pipeline}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
+  annotations: {serving.knative.dev/creator: pipeline}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    for key in [keys::CREATOR, keys::LAST_MODIFIER] {
        let (stored, field) = (subject.old.annotations().get(key), subject.annotations.get(key));
        if stored.exists() && !field.exists() {
            let message = format_args!("set back to {stored}, as Knative refuses an update that drops it");
            report.flag(field, message).fix(|edits| edits.set(field, stored.text()));
        }
    }
}
