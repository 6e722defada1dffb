//! `config-network`.

use super::data::Data;
use crate::api::ingress_class::Plugin;
use crate::api::keys::Spellings;
use crate::syntax::template::Template;

pub const INGRESS_CLASS: Spellings = &["ingress-class", "ingress.class"];
const CERTIFICATE_CLASS: Spellings = &["certificate-class", "certificate.class"];
const DOMAIN_TEMPLATE: Spellings = &["domain-template", "domainTemplate"];
const TAG_TEMPLATE: Spellings = &["tag-template", "tagTemplate"];
const HTTP_PROTOCOL: Spellings = &["http-protocol", "httpProtocol"];
const ROLLOUT_DURATION: Spellings = &["rollout-duration", "rolloutDuration"];
const EXTERNAL_DOMAIN_TLS: Spellings = &["external-domain-tls", "auto-tls", "autoTLS"];
const AUTOCREATE_CLAIMS: Spellings = &["autocreate-cluster-domain-claims", "autocreateClusterDomainClaims"];
const EXTERNAL_SCHEME: Spellings = &["default-external-scheme", "defaultExternalScheme"];

/// Every key that has more than one spelling.
pub const RESPELT: &[Spellings] = &[
    INGRESS_CLASS,
    CERTIFICATE_CLASS,
    DOMAIN_TEMPLATE,
    TAG_TEMPLATE,
    HTTP_PROTOCOL,
    ROLLOUT_DURATION,
    EXTERNAL_DOMAIN_TLS,
    AUTOCREATE_CLAIMS,
    EXTERNAL_SCHEME,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HttpProtocol {
    Enabled,
    Disabled,
    Redirected,
}

impl HttpProtocol {
    pub fn parse(text: &str) -> Option<Self> {
        [("enabled", Self::Enabled), ("disabled", Self::Disabled), ("redirected", Self::Redirected)]
            .into_iter()
            .find_map(|(name, protocol)| text.eq_ignore_ascii_case(name).then_some(protocol))
    }

    /// An annotation cannot disable HTTP; only the ConfigMap can.
    pub fn of_annotation(text: &str) -> Option<Self> {
        Self::parse(text).filter(|protocol| *protocol != Self::Disabled)
    }
}

pub struct Network {
    pub ingress_class: String,
    pub certificate_class: String,
    pub domain_template: Template,
    pub tag_template: Template,
    pub http_protocol: HttpProtocol,
    pub external_domain_tls: bool,
    pub autocreate_claims: bool,
    pub external_scheme: String,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            ingress_class: Plugin::Istio.class().into(),
            certificate_class: "cert-manager.certificate.networking.knative.dev".into(),
            domain_template: Template::built_in("{{.Name}}.{{.Namespace}}.{{.Domain}}"),
            tag_template: Template::built_in("{{.Tag}}-{{.Name}}"),
            http_protocol: HttpProtocol::Enabled,
            external_domain_tls: false,
            autocreate_claims: false,
            external_scheme: "http".into(),
        }
    }
}

impl Network {
    pub(super) fn parse(data: &mut Data) -> Self {
        let default = Self::default();
        let untrimmed = |key| data.fields.first_of(key).map_or("", |field| field.text());
        let (protocol, tls) = (untrimmed(HTTP_PROTOCOL), untrimmed(EXTERNAL_DOMAIN_TLS));
        Self {
            ingress_class: data.text(INGRESS_CLASS).map_or(default.ingress_class, String::from),
            certificate_class: data.text(CERTIFICATE_CLASS).map_or(default.certificate_class, String::from),
            domain_template: template(data, DOMAIN_TEMPLATE).unwrap_or(default.domain_template),
            tag_template: template(data, TAG_TEMPLATE).unwrap_or(default.tag_template),
            http_protocol: HttpProtocol::parse(protocol).unwrap_or(default.http_protocol),
            external_domain_tls: tls.eq_ignore_ascii_case("enabled"),
            autocreate_claims: data.boolean(AUTOCREATE_CLAIMS).unwrap_or(default.autocreate_claims),
            external_scheme: data.text(EXTERNAL_SCHEME).map_or(default.external_scheme, String::from),
        }
    }
}

fn template(data: &mut Data, key: Spellings) -> Option<Template> {
    let field = data.fields.first_of(key)?;
    Template::parse(field.text().trim())
        .inspect_err(|error| data.report.error(field, format_args!("{field} is not a Go template: {error}")))
        .ok()
}
