use crate::knative::config::table::certmanager::{CLUSTER_LOCAL_ISSUER, EXTERNAL_ISSUER, SYSTEM_INTERNAL_ISSUER};
use crate::knative::config::table::network::*;
use crate::rules::guards::prelude::*;
use crate::world::ClusterIssuer;

guard! {
    /// The issuer cannot issue the certificates that Knative will order
    ///
    /// An ACME issuer proves a wildcard only by DNS-01, and Routes wait for their namespace's wildcard certificate. Its
    /// HTTP-01 challenge fails behind `http-protocol: Redirected`, as the redirect leads to a host that has no
    /// certificate yet. It cannot prove a name inside the cluster at all.
    id: "issuer-unfit",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap, ClusterIssuer],
    check,
    example: r#"
 apiVersion: cert-manager.io/v1
 kind: ClusterIssuer
 metadata: {name: letsencrypt}
 spec:
   acme:
-    solvers: [{http01: {ingress: {}}}]
+    solvers: [{dns01: {route53: {}}}]
 ---
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
     domain: {example.com: ""}
     certmanager:
       issuerRef: "{kind: ClusterIssuer, name: letsencrypt}"
     network:
       external-domain-tls: Enabled
       namespace-wildcard-cert-selector: "{}"
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let asked =
        [WILDCARD_SELECTOR, HTTP_PROTOCOL, CLUSTER_LOCAL_TLS, SYSTEM_INTERNAL_TLS].map(|key| subject.written(key));
    if asked.iter().all(Option::is_none) {
        return;
    }
    let [wildcard, protocol, local, internal] = asked;
    let settings = subject.settings_after(&[ConfigMap::Network, ConfigMap::CertManager]);
    let acme_issuer = |key, switch| {
        let issuer =
            settings.get(key).yaml().filter(|it| it["kind"] == "ClusterIssuer" && settings.get(switch).is_on())?;
        subject.world.get::<ClusterIssuer>("", issuer["name"].as_str()?).found().filter(|issuer| issuer.is_acme)
    };
    if let Some(issuer) = acme_issuer(EXTERNAL_ISSUER, EXTERNAL_DOMAIN_TLS).filter(|issuer| !issuer.solves_dns) {
        let name = Quoted(&issuer.meta.name);
        let plugin = Plugin::of_class(&settings.network.ingress_class);
        let redirects_challenges = issuer.solves_http && matches!(plugin, Some(Plugin::Istio | Plugin::Kourier));
        if let Some(field) = wildcard.filter(|it| !it.text().trim().is_empty()) {
            let message = say!(
                "the ClusterIssuer {name} has no DNS-01 solver, so it cannot issue a wildcard certificate, and Routes would wait for one",
                "Add such a solver, or remove this key"
            );
            report.flag(field, message).certainty(Transient).related(&issuer.meta);
        } else if let Some(field) = protocol.filter(|it| is_redirect(it) && redirects_challenges) {
            let message = say!(
                "the ClusterIssuer {name} proves a host over HTTP, and its challenge would be redirected too, so a new host would get no certificate",
                "Use a DNS-01 solver, or set this to Enabled"
            );
            report.flag(field, message).certainty(Transient).related(&issuer.meta);
        }
    }
    for (field, key, switch) in
        [(local, CLUSTER_LOCAL_ISSUER, CLUSTER_LOCAL_TLS), (internal, SYSTEM_INTERNAL_ISSUER, SYSTEM_INTERNAL_TLS)]
    {
        if let Some((field, issuer)) = field.zip(acme_issuer(key, switch)) {
            let name = Quoted(&issuer.meta.name);
            let message = say!(
                "{key} is the ACME issuer {name}, which cannot prove a name inside the cluster, so no certificate would be issued",
                "Use an issuer with a CA of your own"
            );
            report.flag(field, message).certainty(Transient).related(&issuer.meta);
        }
    }
}
