use super::hosts::{is_private, public_domain};
use crate::document::Field;
use crate::document::syntax::boolean;
use crate::knative::config::network::HttpProtocol;
use crate::knative::config::table::kourier::CERTS_SECRET;
use crate::knative::config::table::network::{HTTP_PROTOCOL, INGRESS_CLASS};
use crate::knative::config::{ConfigMap, Settings};
use crate::knative::ingress_class::{Plugin, is_on_openshift};
use crate::knative::{Kind, keys};
use crate::rules::guards::{Findings, Subject};
use crate::world::KnativeServing;

guard! {
    /// HTTP is redirected to HTTPS, and there is no certificate
    ///
    /// With `http-protocol: Redirected`, Knative redirects every request whether or not TLS is on. Without a
    /// certificate, the redirect leads to a closed port, while the Route is Ready. The gateways of Istio, Contour and
    /// Gateway API can hold certificates that kn-usher cannot see, so the guard is silent for those classes.
    id: "redirect-without-tls",
    judges: &[ConfigMap, KnativeServing, Service, Route, DomainMapping],
    reads: &[ConfigMap, KnativeServing],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-network, namespace: knative-serving}
 data: {ingress-class: kourier.ingress.networking.knative.dev}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   annotations:
     networking.knative.dev/http-protocol: redirected
-    networking.knative.dev/disable-external-domain-tls: "true"
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
"#,
}

const CLOSED: &str =
    "so unless the gateway has a certificate of its own, every request would be redirected to a closed port";

fn check(subject: &Subject, findings: &mut Findings) {
    let is_redirect = |field: &Field| HttpProtocol::parse(field.text()) == Some(HttpProtocol::Redirected);
    if let Some(field) = subject.written(HTTP_PROTOCOL).filter(is_redirect) {
        let settings = subject.settings_after(&[ConfigMap::Network, ConfigMap::Domain]);
        if lacks_tls(&settings, &settings.network.ingress_class)
            && public_domain(&settings).is_some()
            && !ends_tls_elsewhere(subject, &settings)
        {
            let message =
                format_args!("external-domain-tls is off, {CLOSED}. Turn that on, or set http-protocol to Enabled");
            findings.flag(field, message).weigh(subject.weight_across_config_maps());
        }
    }
    let annotation = |spellings| subject.annotations.first_of(spellings);
    let is_served = matches!(subject.kind, Kind::Service | Kind::Route | Kind::DomainMapping);
    let Some(field) = annotation(keys::HTTP_PROTOCOL).filter(|field| is_served && is_redirect(field)) else { return };
    let (settings, of_the_cluster) =
        (subject.settings, subject.settings.get(INGRESS_CLASS).known().map(|class| class.text));
    let class = annotation(keys::INGRESS_CLASS).map(Field::text).or(of_the_cluster).unwrap_or(Plugin::Kourier.class());
    let is_public = subject.kind == Kind::DomainMapping || subject.hosts().public(subject.name.text()).is_some();
    let cause = match annotation(keys::DISABLE_TLS).filter(|it| boolean::parse(it.text()) == Some(true)) {
        Some(opt_out) if class == Plugin::Kourier.class() => format!("{} turns TLS off", opt_out.key()),
        _ if is_public && settings.has_seen(ConfigMap::Network) && lacks_tls(settings, class) => {
            "external-domain-tls is off in config-network".into()
        }
        _ => return,
    };
    if !subject.spec.get("tls").exists()
        && !is_private(subject.labels, settings)
        && !ends_tls_elsewhere(subject, settings)
    {
        findings.flag(field, format_args!("{cause}, {CLOSED}. Turn TLS on, or remove this annotation"));
    }
}

fn lacks_tls(settings: &Settings, class: &str) -> bool {
    !settings.network.external_domain_tls && class == Plugin::Kourier.class()
}

/// In a load balancer, or in Kourier with one certificate for all hosts.
fn ends_tls_elsewhere(subject: &Subject, settings: &Settings) -> bool {
    let gives_a_certificate = |serving: Field| {
        let spec = serde_json::to_string(&serving.get("spec")).unwrap_or_default();
        is_on_openshift(serving)
            || ["CERTS_SECRET_NAME", "KOURIER_HTTPOPTION_DISABLED", CERTS_SECRET.name()]
                .iter()
                .any(|it| spec.contains(it))
    };
    settings.network.external_scheme == "https"
        || subject
            .config_map(ConfigMap::Kourier)
            .is_some_and(|it| !it.document().root().get("data").get(CERTS_SECRET.name()).text().is_empty())
        || match subject.kind {
            Kind::KnativeServing => gives_a_certificate(subject.object),
            _ => subject.cluster.all::<KnativeServing>().any(|serving| gives_a_certificate(serving.document().root())),
        }
}
