use crate::finding::MAX_KEPT;
use crate::knative::config::embedded;
use crate::knative::config::table::domain::DOMAINS;
use crate::knative::config::table::network::{DOMAIN_TEMPLATE, EXTERNAL_DOMAIN_TLS, WILDCARD_SELECTOR};
use crate::knative::schema::embedded::DOMAIN;
use crate::rules::guards::prelude::*;

guard! {
    /// Wildcard certificates are asked for, and would not cover the hosts
    ///
    /// `namespace-wildcard-cert-selector` gives each namespace one certificate. That needs a `domain-template` that
    /// starts with `{{.Name}}.`. A domain with a selector gets a wildcard certificate only
    /// with `type: wildcard`. Otherwise each host orders its own, which soon meets an issuer's rate limit.
    id: "wildcard-uncovered",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap],
    check,
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   config:
     network:
       external-domain-tls: Enabled
       namespace-wildcard-cert-selector: "{}"
     certmanager:
       issuerRef: "{kind: ClusterIssuer, name: letsencrypt}"
     domain:
       example.net: |
+        type: wildcard
         selector: {brand: outlet}
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let domains = subject.sections().into_iter().find(|section| section.map == ConfigMap::Domain);
    let selector = subject.written(WILDCARD_SELECTOR);
    if domains.is_none() && selector.is_none() {
        return;
    }
    let settings = subject.settings_after(&[ConfigMap::Network, ConfigMap::Domain]);
    if settings.get(WILDCARD_SELECTOR).text.trim().is_empty() {
        return;
    }
    let sample = Exposure::of(Kind::Route, "namespace", Field::absent(subject.object), &settings);
    if let Some(selector) = selector
        && let Some(host) = sample.host_under("example.com", "*").filter(|host| !host.starts_with("*."))
    {
        let host = Quoted(&host);
        let message = say!(
            "domain-template gives {host}, which no wildcard certificate can cover, so none would be ordered",
            "Start it with {{{{.Name}}}} and a dot"
        );
        report.flag(subject.written(DOMAIN_TEMPLATE).unwrap_or(selector), message);
    }
    let tls = settings.get(EXTERNAL_DOMAIN_TLS);
    if let Some(selector) = selector.filter(|_| tls.is_written() && !tls.is_on()) {
        let message = say!(
            "external-domain-tls is off, so no Route would use these certificates",
            "Turn that on, or remove this key"
        );
        report.flag(selector, message);
    }
    let type_of = |text| embedded::value(text, DOMAIN).unwrap_or_default()["type"].take();
    // Whoever gave one domain the type has chosen not to give it to the others.
    if settings.values(ConfigMap::Domain).all(DOMAINS).all(|(_, text)| type_of(text).is_null()) {
        let selective = settings.domains.iter().filter(|(_, selector)| !selector.is_empty()).map(|(domain, _)| domain);
        let public = selective.filter(|domain| !is_the_clusters(domain, &settings));
        for field in public.take(MAX_KEPT).filter_map(|domain| domains?.data.find(domain)) {
            let message = say!(
                "a domain with a selector gets no wildcard certificate, so each of its hosts would order its own",
                "Add type: wildcard"
            );
            report.flag(field, message);
        }
    }
}
