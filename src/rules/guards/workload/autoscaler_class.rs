use crate::document::syntax::resemblance::nearest;
use crate::knative::config::autoscaler::{HPA, KPA};
use crate::knative::config::table::autoscaler::CLASS;
use crate::rules::guards::prelude::*;

guard! {
    /// The autoscaler class is a near miss of a built-in one, or empty
    ///
    /// Autoscalers match the class exactly. With a class such as `hpa`, none takes the Revision, and it never becomes
    /// ready. The setting `pod-autoscaler-class` is checked too. Other classes belong to third parties, and pass.
    id: "autoscaler-class",
    judges: &[ConfigMap, KnativeServing, Service, Configuration],
    fixable: true,
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     metadata:
       annotations:
-        autoscaling.knative.dev/class: hpa
+        autoscaling.knative.dev/class: hpa.autoscaling.knative.dev
     spec:
       containers: [{image: example.com/cart, resources: {requests: {cpu: 200m}}}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let Some(field) = subject.template_annotations.first_of(keys::AUTOSCALER_CLASS).or_else(|| subject.written(CLASS))
    else {
        return;
    };
    let class =
        if field.key() == CLASS.name() { CLASS.text(field.text(), subject.known_release()) } else { field.text() };
    if [KPA, HPA].contains(&class) {
        return;
    }
    let first_part = class.trim().split('.').next().unwrap_or_default();
    let is_under_knative = |_: &&str| !class.contains('.') || class.contains("knative");
    let meant =
        [KPA, HPA].into_iter().find(|known| first_part.eq_ignore_ascii_case(&known[..3])).filter(is_under_knative);
    let fault = "so no Revision would become ready";
    if let Some(meant) = meant.or_else(|| nearest(class, [KPA, HPA])) {
        let message = say!("no autoscaler serves the class {field}, {fault}", "Use {meant}");
        report.flag(field, message).fix(|edits| {
            if first_part.eq_ignore_ascii_case(&meant[..3]) {
                edits.set(field, meant);
            }
        });
    } else if class.is_empty() {
        report.flag(field, say!("no autoscaler serves an empty class, {fault}", "Remove the key, or use {KPA}"));
    }
}
