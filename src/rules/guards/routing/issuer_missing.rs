use crate::knative::config::table::certmanager::{CLUSTER_LOCAL_ISSUER, EXTERNAL_ISSUER, SYSTEM_INTERNAL_ISSUER};
use crate::knative::config::table::network::{CLUSTER_LOCAL_TLS, EXTERNAL_DOMAIN_TLS, SYSTEM_INTERNAL_TLS};
use crate::rules::guards::prelude::*;

guard! {
    /// config-certmanager names a ClusterIssuer that does not exist
    ///
    /// Knative orders certificates from the issuer without looking for it. They are never issued, and the Routes wait
    /// for them. The guard is silent while the kind of TLS that uses the issuer is known to be off.
    id: "issuer-missing",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap, ClusterIssuer],
    check,
    example: r#"
 apiVersion: cert-manager.io/v1
 kind: ClusterIssuer
 metadata: {name: letsencrypt-prod}
 ---
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
     domain: {example.com: ""}
     network: {external-domain-tls: Enabled}
     certmanager:
-      issuerRef: "{kind: ClusterIssuer, name: letsencrypt}"
+      issuerRef: "{kind: ClusterIssuer, name: letsencrypt-prod}"
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    for (key, switch) in [
        (EXTERNAL_ISSUER, EXTERNAL_DOMAIN_TLS),
        (CLUSTER_LOCAL_ISSUER, CLUSTER_LOCAL_TLS),
        (SYSTEM_INTERNAL_ISSUER, SYSTEM_INTERNAL_TLS),
    ] {
        let Some(field) = subject.written(key) else { continue };
        let settings = subject.settings_after(&[ConfigMap::Network, ConfigMap::CertManager]);
        let issuer = settings.get(key).yaml().unwrap_or_default();
        let [name, kind, group] = ["name", "kind", "group"].map(|member| issuer[member].as_str().unwrap_or_default());
        if settings.get(switch).known().is_none_or(|switch| switch.is_on())
            && !name.is_empty()
            && ["", "ClusterIssuer"].contains(&kind)
            && ["", "cert-manager.io"].contains(&group)
            && subject.world.lacks(Kind::ClusterIssuer, "", name)
        {
            let advice =
                or_did_you_mean(subject.suggestion(Kind::ClusterIssuer, "", name), "Create it, or correct the name");
            let message =
                say!(("there is no ClusterIssuer {}, so no certificate would be issued", Quoted(name)), "{advice}");
            report.flag(field, message).certainty(Transient);
        }
    }
}
