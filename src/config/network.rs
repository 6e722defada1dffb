//! `config-network`.

use super::bound::Bound;
use super::data::{BOOLEAN, Data, INT64};
use super::embedded;
use crate::api::ingress_class::Plugin;
use crate::api::keys::Spellings;
use crate::schema::pod::LABEL_SELECTOR;
use crate::syntax::names::lowers_to;
use crate::syntax::template::{Input, Template};
use crate::syntax::{Quoted, url};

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
            .find_map(|(name, protocol)| lowers_to(text, name).then_some(protocol))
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
        data.check(ROLLOUT_DURATION, &INT64, &Bound { excludes: |seconds| seconds < 0, allowed: "0 or more seconds" });
        data.read(&["enable-mesh-pod-addressability"], &BOOLEAN);
        data.read(&["internal-encryption"], &BOOLEAN);
        for key in ["system-internal-tls", "cluster-local-domain-tls"] {
            data.keyword(data.field(&[key]), &["enabled", "disabled"]);
        }
        let selector = data.field(&["namespace-wildcard-cert-selector"]);
        embedded::read(selector, selector.text(), LABEL_SELECTOR, data.report);
        let protocol = data.field(HTTP_PROTOCOL);
        data.keyword(protocol, &["enabled", "disabled", "redirected"]);
        Self {
            ingress_class: data.text(INGRESS_CLASS).map_or(default.ingress_class, String::from),
            certificate_class: data.text(CERTIFICATE_CLASS).map_or(default.certificate_class, String::from),
            domain_template: template(data, DOMAIN_TEMPLATE, try_domain).unwrap_or(default.domain_template),
            tag_template: template(data, TAG_TEMPLATE, try_tag).unwrap_or(default.tag_template),
            http_protocol: HttpProtocol::parse(protocol.text()).unwrap_or(default.http_protocol),
            external_domain_tls: data.field(EXTERNAL_DOMAIN_TLS).text().eq_ignore_ascii_case("enabled"),
            autocreate_claims: data.read(AUTOCREATE_CLAIMS, &BOOLEAN).unwrap_or(default.autocreate_claims),
            external_scheme: data.text(EXTERNAL_SCHEME).map_or(default.external_scheme, String::from),
        }
    }
}

fn template(data: &mut Data, key: Spellings, trial: fn(&Template) -> Result<(), String>) -> Option<Template> {
    let field = data.fields.first_of(key)?;
    let template = data.template(field, field.text().trim())?;
    trial(&template).inspect_err(|fault| data.report.error(field, format_args!("{field} {fault}"))).ok()?;
    Some(template)
}

/// With Knative's own sample values, since a template can branch on them.
fn try_domain(template: &Template) -> Result<(), String> {
    let (text, nothing) = (Input::Text, Input::Map(&Vec::new));
    let inputs = [
        ("Name", text("foo")),
        ("Namespace", text("bar")),
        ("Domain", text("baz.com")),
        ("Annotations", nothing),
        ("Labels", nothing),
    ];
    let host = template
        .render(&inputs)
        .map_err(|error| format!("fails: {error}. It can use .Name, .Namespace, .Domain, .Annotations and .Labels"))?;
    match url::parse(&format!("https://{host}")) {
        Some(url) if url.has_host_name() && matches!(url.path, "" | "/") && url.query.is_none() => Ok(()),
        _ => Err(format!(
            "makes {} for a Route without labels or annotations. It must make a host, with no path",
            Quoted(&host)
        )),
    }
}

fn try_tag(template: &Template) -> Result<(), String> {
    let name = template.render(&[("Name", Input::Text("foo")), ("Tag", Input::Text("v2"))]);
    name.map(drop).map_err(|error| format!("fails: {error}. It can use .Name and .Tag"))
}
