use crate::rules::guards::prelude::*;
use crate::rules::metadata;

guard! {
    /// The template has a label or an annotation that no Revision can carry
    ///
    /// Neither the API server nor Knative checks the labels in a template. Knative then fails to create the Revision. A
    /// label's value has at most 63 letters, digits, `-`, `_` and `.`.
    id: "template-metadata",
    judges: &[Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     metadata:
-      labels: {branch: fix/totals}
+      labels: {branch: fix-totals}
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let mut faults = Report::default();
    metadata::labels(subject.template_labels, &mut faults);
    metadata::annotations(subject.template_annotations, &mut faults);
    for mut fault in faults.findings {
        fault.message.consequence += ", so Knative could not create the Revision";
        report.findings.push(fault);
    }
}
