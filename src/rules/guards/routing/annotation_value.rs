use crate::rules::guards::prelude::*;

guard! {
    /// A routing annotation has a value that Knative cannot use
    ///
    /// `networking.knative.dev/http-protocol` takes enabled or redirected, in any letter case. With anything else,
    /// Knative makes no Ingress. `networking.knative.dev/disable-external-domain-tls` takes a Go boolean (true, false,
    /// 1, 0, t or f), and anything else counts as false. The older spellings of both keys are checked too.
    id: "annotation-value",
    level: Deny,
    judges: &[Service, Route, DomainMapping],
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   annotations:
-    networking.knative.dev/disable-external-domain-tls: "yes"
+    networking.knative.dev/disable-external-domain-tls: "true"
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    for (field, _, state) in &subject.keys().metadata {
        let message = match state {
            State::Misread(row) if *row == keys::HTTP_PROTOCOL => {
                say!("{field} is not a protocol, so Knative would make no Ingress", "Use enabled or redirected")
            }
            State::Misread(row) if *row == keys::DISABLE_TLS => {
                say!("{field} is not a boolean, so Knative would take it as false", "Use \"true\" or \"false\"")
            }
            _ => continue,
        };
        report.flag(*field, message);
    }
}
