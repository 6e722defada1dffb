//! `config-network`.

use super::Values;
use super::table::network as key;
use super::validate::Data;
use crate::document::syntax::names::lowers_to;
use crate::document::syntax::template::{Input, Template};
use crate::document::syntax::{Quoted, url};
use crate::finding::Message;
use crate::knative::keys::Spellings;

pub const INGRESS_CLASS: Spellings = key::INGRESS_CLASS.spellings;
pub const CERT_MANAGER: &str = "cert-manager.certificate.networking.knative.dev";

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

impl Network {
    pub(super) fn new(values: Values) -> Self {
        Self {
            ingress_class: values.get(key::INGRESS_CLASS).text.into(),
            certificate_class: values.get(key::CERTIFICATE_CLASS).text.into(),
            domain_template: values.get(key::DOMAIN_TEMPLATE).template(),
            tag_template: values.get(key::TAG_TEMPLATE).template(),
            http_protocol: HttpProtocol::parse(values.get(key::HTTP_PROTOCOL).text).unwrap_or(HttpProtocol::Enabled),
            external_domain_tls: values.get(key::EXTERNAL_DOMAIN_TLS).is_on(),
            autocreate_claims: values.get(key::AUTOCREATE_CLAIMS).is_on(),
            external_scheme: values.get(key::EXTERNAL_SCHEME).text.into(),
        }
    }
}

pub(super) fn validate(data: &mut Data) {
    data.try_template(key::DOMAIN_TEMPLATE, try_domain);
    data.try_template(key::TAG_TEMPLATE, try_tag);
}

/// With Knative's own sample values, since a template can branch on them.
fn try_domain(template: Template) -> Result<(), Message> {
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
        .map_err(|error| say!("fails: {error}", "It can use .Name, .Namespace, .Domain, .Annotations and .Labels"))?;
    match url::parse(&format!("https://{host}")) {
        Some(url) if url.has_host_name() && matches!(url.path, "" | "/") && url.query.is_none() => Ok(()),
        _ => Err(say!(
            ("makes {} for a Route without labels or annotations", Quoted(&host)),
            "It must make a host, with no path"
        )),
    }
}

fn try_tag(template: Template) -> Result<(), Message> {
    let name = template.render(&[("Name", Input::Text("foo")), ("Tag", Input::Text("v2"))]);
    name.map(drop).map_err(|error| say!("fails: {error}", "It can use .Name and .Tag"))
}
