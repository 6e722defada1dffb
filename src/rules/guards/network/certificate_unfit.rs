use crate::knative::config::gateways::Name;
use crate::knative::config::table::{contour, kourier};
use crate::rules::guards::prelude::*;
use crate::world::{Cached, DomainMapping, KnativeServing, ManagedCertificate};

guard! {
    /// A certificate does not cover the host, or is not where the gateway looks
    ///
    /// A wildcard stands for one label, so `*.example.com` does not cover `cart.shop.example.com`. Istio reads a
    /// server's Secret in the namespace of the gateway's Pods, and serves only one of several Gateways for the same
    /// wildcard. kn-usher reads no Secret, so the guard goes by cert-manager's Certificates.
    id: "certificate-unfit",
    judges: &[KnativeServing, Service, Route, DomainMapping],
    reads: &[ManagedCertificate, KnativeServing, DomainMapping, ConfigMap, Secret],
    check,
    example: r#"
 apiVersion: cert-manager.io/v1
 kind: Certificate
 metadata: {name: shop, namespace: shop}
 spec:
   secretName: shop-tls
-  dnsNames: ["*.example.com"]
+  dnsNames: ["*.shop.example.com"]
 ---
 apiVersion: serving.knative.dev/v1beta1
 kind: DomainMapping
 metadata: {name: www.shop.example.com, namespace: shop}
 spec:
   ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: cart}
   tls: {secretName: shop-tls}
"#,
}

type Certificate = Cached<ManagedCertificate>;

/// Knative can shorten a Route's host to fit, but not a mapping's.
const MAX_COMMON_NAME: usize = 63;

fn check(subject: &Subject, report: &mut Report) {
    if subject.kind == Kind::KnativeServing {
        return check_place(subject, report);
    }
    let exposure = subject.exposure();
    let secrets = match exposure.tls() {
        Tls::Own(secret) if secret.text().contains('/') => {
            let message = say!(
                "Knative looks for a Secret only in the mapping's own namespace, so it would find none",
                "Copy it there, and give its name alone"
            );
            report.flag(secret, message);
            return;
        }
        Tls::Issued if subject.kind == Kind::DomainMapping && subject.name.text().len() > MAX_COMMON_NAME => {
            let message = say!(
                "a certificate's common name has at most {MAX_COMMON_NAME} characters, so Knative would order none for this host",
                "Shorten it, or give spec.tls a Secret"
            );
            let is_cert_managers = exposure.get(keys::CERTIFICATE_CLASS).text().starts_with("cert-manager.");
            is_cert_managers.then(|| report.flag(subject.name, message));
            return;
        }
        Tls::Own(secret) => {
            let own = Name::new(subject.namespace, secret.text());
            if subject.origin == Origin::File && !subject.is_in_any_namespace() {
                check_secret(secret, &own, subject, report);
            }
            vec![own]
        }
        // A mapping without TLS may be meant for plain HTTP.
        Tls::Off if subject.kind != Kind::DomainMapping && exposure.is_public() => {
            secrets_of_gateway(exposure, subject)
        }
        _ => return,
    };
    // One that cert-manager does not make could cover anything.
    let certificates: Option<Vec<_>> = secrets.iter().map(|secret| maker_of(secret, subject)).collect();
    let Some(certificates @ [first, ..]) = certificates.as_deref() else { return };
    let mut hosts = exposure.hosts().filter_map(|host| Some((host.field, host.public?)));
    if let Some((field, host)) = hosts.find(|(_, host)| !certificates.iter().any(|it| it.covers(host))) {
        // A shared certificate lists other tenants' hosts.
        let may_show = first.meta.namespace == subject.namespace || subject.origin == Origin::File;
        let names = Vec::from_iter(first.hosts.iter().filter(|_| may_show).take(3).map(|host| Quoted(host)));
        let names = if names.is_empty() { "other hosts".into() } else { Listed(&names).to_string() };
        let message = say!(
            ("its certificate is for {names}, and does not cover {}, so clients would refuse it", Quoted(&host)),
            "Add the host to the Certificate's dnsNames. A wildcard stands for one label"
        );
        report.flag(field, message).certainty(Transient).related(&first.meta);
    } else if let (Tls::Own(field), Some(Plugin::Istio)) = (exposure.tls(), exposure.plugin()) {
        check_rivals(field, first, subject, report);
    }
}

fn maker_of<'a>(secret: &Name, subject: &Subject<'a>) -> Option<&'a Certificate> {
    subject.world.linked_to::<ManagedCertificate>(Kind::Secret, &secret.namespace, &secret.name).next()
}

/// Those with which the gateway answers for every host.
fn secrets_of_gateway(exposure: Exposure, subject: &Subject) -> Vec<Name> {
    let settings = exposure.settings;
    let own = match exposure.plugin() {
        Some(Plugin::Kourier) => {
            Some((settings.get(kourier::CERTS_NAMESPACE).text, settings.get(kourier::CERTS_SECRET).text))
        }
        Some(Plugin::Contour) => settings.get(contour::TLS_SECRET).text.split_once('/'),
        Some(Plugin::Istio) => {
            let names = subject.world.all::<KnativeServing>().flat_map(|serving| &serving.gateway_secrets);
            return names.map(|name| Name::new(istios_namespace(settings), name)).collect();
        }
        _ => None,
    };
    own.filter(|(_, name)| !name.is_empty()).map(|(namespace, name)| Name::new(namespace, name)).into_iter().collect()
}

fn istios_namespace(settings: &Settings) -> &str {
    let mut external = settings.gateways.iter().filter(|it| it.plugin == Plugin::Istio && !it.is_local);
    external.find_map(|gateway| gateway.service.as_ref()).map_or("", |service| &service.namespace)
}

fn check_place(serving: &Subject, report: &mut Report) {
    for field in serving.installation().gateway_secrets() {
        let settings = serving.settings_after(&[ConfigMap::Istio]);
        check_secret(field, &Name::new(istios_namespace(&settings), field.text()), serving, report);
    }
}

fn check_secret(field: Field, needed: &Name, subject: &Subject, report: &mut Report) {
    let makers = || subject.world.linked_to_name::<ManagedCertificate>(Kind::Secret, &needed.name);
    let is_astray = |it: &&Certificate| !subject.world.is_assumed(&it.meta.namespace);
    if maker_of(needed, subject).is_none()
        && subject.world.find(Kind::Secret, &needed.namespace, &needed.name).found().is_none()
        && let Some(astray) = makers().filter(is_astray).min_by_key(|it| &it.meta.name)
    {
        let [needed, made_in] = [&*needed.namespace, &astray.meta.namespace].map(Quoted);
        let message = say!(
            "this Secret is read in {needed}, but its Certificate makes it in {made_in}, so unless something copies it, HTTPS would fail",
            "Move the Certificate"
        );
        report.flag(field, message).certainty(Transient).related(&astray.meta);
    }
}

/// net-istio makes a Gateway for each Secret with a wildcard, with that wildcard as its host.
fn check_rivals(field: Field, own: &Certificate, mapping: &Subject, report: &mut Report) {
    let (world, Some(wildcard)) = (mapping.world, own.wildcards().next()) else { return };
    let is_in_use = |it: &Certificate| {
        world.linked_to::<DomainMapping>(Kind::DomainMapping, &it.meta.namespace, &it.secret).next().is_some()
    };
    let mut alike = world.linked_to_name::<ManagedCertificate>(Kind::ManagedCertificate, wildcard);
    if let Some(rival) = alike.find(|it| it.meta.namespace != own.meta.namespace && is_in_use(it)) {
        let wildcard = Quoted(wildcard);
        let message = say!(
            "a mapping in another namespace also has a certificate for {wildcard}, and Istio serves only one of them over HTTPS",
            "Give this one a certificate for its own host"
        );
        report.flag(field, message).certainty(Transient).related(&rival.meta);
    }
}
