use crate::knative::config::table::kourier::CERTS_SECRET;
use crate::knative::config::table::network::HTTP_PROTOCOL;
use crate::knative::ingress_class::is_on_openshift;
use crate::rules::guards::prelude::*;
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

fn check(subject: &Subject, report: &mut Report) {
    if let Some(field) = subject.written(HTTP_PROTOCOL).filter(is_redirect) {
        let settings = subject.settings_after(&[ConfigMap::Network, ConfigMap::Domain]);
        if !settings.network.external_domain_tls
            && settings.network.ingress_class == Plugin::Kourier.class()
            && public_domains(&settings).next().is_some()
            && !ends_tls_elsewhere(subject, &settings)
        {
            let message = say!("external-domain-tls is off, {CLOSED}", "Turn that on, or set http-protocol to Enabled");
            report.flag(field, message).certainty(subject.certainty_across_config_maps());
        }
    }
    let is_served = matches!(subject.kind, Kind::Service | Kind::Route | Kind::DomainMapping);
    if !is_served || subject.annotations.first_of(keys::HTTP_PROTOCOL).is_none() {
        return;
    }
    let (exposure, settings) = (subject.exposure(), subject.settings());
    let Some(field) = exposure.redirect().and_then(Effective::annotation) else { return };
    let may_be_kourier = exposure.class().known().is_none_or(|class| class.text() == Plugin::Kourier.class());
    let cause = match (exposure.tls(), exposure.visibility()) {
        (Tls::Declined(opt_out), visibility) if !visibility.is_private() => format!("{} turns TLS off", opt_out.key()),
        (Tls::Off, Visibility::Public { .. }) if settings.has_seen(ConfigMap::Network) => {
            "external-domain-tls is off in config-network".into()
        }
        _ => return,
    };
    if may_be_kourier && !ends_tls_elsewhere(subject, settings) {
        report.flag(field, say!("{cause}, {CLOSED}", "Turn TLS on, or remove this annotation"));
    }
}

/// In a load balancer, or in Kourier with one certificate for all hosts.
fn ends_tls_elsewhere(subject: &Subject, settings: &Settings) -> bool {
    let gives_a_certificate = |serving: Field| {
        let spec = serde_json::to_string(&serving.get("spec")).unwrap_or_default();
        let signs = ["CERTS_SECRET_NAME", "KOURIER_HTTPOPTION_DISABLED", CERTS_SECRET.name()];
        is_on_openshift(serving) || signs.iter().any(|it| spec.contains(it))
    };
    let names_a_secret = |it: Entry| !it.document().root().get("data").get(CERTS_SECRET.name()).text().is_empty();
    settings.network.external_scheme == "https"
        || subject.config_map(ConfigMap::Kourier).is_some_and(names_a_secret)
        || match subject.kind {
            Kind::KnativeServing => gives_a_certificate(subject.object),
            _ => subject.world.all::<KnativeServing>().any(|serving| gives_a_certificate(serving.document().root())),
        }
}
