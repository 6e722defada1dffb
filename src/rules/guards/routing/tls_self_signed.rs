use crate::knative::config::ConfigMap::{CertManager, Domain, Network};
use crate::knative::config::table::certmanager::EXTERNAL_ISSUER;
use crate::knative::config::table::network::{CERTIFICATE_CLASS, EXTERNAL_DOMAIN_TLS};
use crate::rules::guards::prelude::*;

guard! {
    /// TLS is on for public domains, and no issuer is set
    ///
    /// Without `issuerRef` in config-certmanager, Knative asks its self-signed issuer for each public certificate. No
    /// browser trusts those certificates, and where that issuer is not installed, no Route becomes ready.
    id: "tls-self-signed",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap],
    check,
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
     domain: {example.com: ""}
     network: {external-domain-tls: Enabled}
+    certmanager:
+      issuerRef: "{kind: ClusterIssuer, name: letsencrypt}"
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let Some(field) = subject.written(EXTERNAL_DOMAIN_TLS) else { return };
    let settings = subject.settings_after(&[Network, Domain, CertManager]);
    let class = settings.get(CERTIFICATE_CLASS);
    if settings.network.external_domain_tls
        && Some(class.text) == CERTIFICATE_CLASS.default_in(settings.release)
        && public_domains(&settings).next().is_some()
        && settings.get(EXTERNAL_ISSUER).known().is_some_and(|issuer| !issuer.is_written())
    {
        let message = say!(
            "config-certmanager has no issuerRef, so each public certificate would be self-signed, or never issued",
            "Set issuerRef there to your ClusterIssuer"
        );
        report.flag(field, message).certainty(subject.certainty_across_config_maps());
    }
}
