//! `annotation-value`. Knative reads these only while reconciling, and takes an empty value as none.

use crate::api::keys;
use crate::config::network::HttpProtocol;
use crate::finding::{Report, Rule};
use crate::json::Field;
use crate::syntax::boolean;

pub fn check(annotations: Field, report: &mut Report) {
    let written = |key| annotations.first_of(key).filter(|field| !field.text().is_empty());
    if let Some(field) =
        written(keys::HTTP_PROTOCOL).filter(|field| HttpProtocol::of_annotation(field.text()).is_none())
    {
        let message =
            format_args!("{field} is not a protocol, so Knative would make no Ingress. Use enabled or redirected");
        report.flag(Rule::AnnotationValue, field, message);
    }
    if let Some(field) = written(keys::DISABLE_TLS).filter(|field| boolean::parse(field.text()).is_none()) {
        let message =
            format_args!("{field} is not a boolean, so Knative would take it as false. Use \"true\" or \"false\"");
        report.flag(Rule::AnnotationValue, field, message);
    }
}
