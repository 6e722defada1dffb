use crate::document::syntax::boolean;
use crate::knative::config::network::HttpProtocol;
use crate::knative::keys;
use crate::rules::guards::{Findings, Subject};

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

fn check(subject: &Subject, findings: &mut Findings) {
    // Knative takes an empty value as none.
    let written = |key| subject.annotations.first_of(key).filter(|field| !field.text().is_empty());
    if let Some(field) =
        written(keys::HTTP_PROTOCOL).filter(|field| HttpProtocol::of_annotation(field.text()).is_none())
    {
        let message =
            format_args!("{field} is not a protocol, so Knative would make no Ingress. Use enabled or redirected");
        findings.flag(field, message);
    }
    if let Some(field) = written(keys::DISABLE_TLS).filter(|field| boolean::parse(field.text()).is_none()) {
        let message =
            format_args!("{field} is not a boolean, so Knative would take it as false. Use \"true\" or \"false\"");
        findings.flag(field, message);
    }
}
