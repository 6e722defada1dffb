//! What must hold between the keys of the ConfigMaps on which no default or verdict depends.

use super::form::{Form, Value};
use super::table::{deployment, gc, observability, traces};
use super::validate::Data;
use super::{Key, embedded};
use crate::document::syntax::Quoted;
use crate::document::syntax::names::Format;

pub fn deployment(data: &mut Data) {
    if data.written(deployment::SIDECAR_IMAGE) == Some("") {
        data.error(
            deployment::SIDECAR_IMAGE,
            say!("the image is empty", "Set it to the image of Knative's queue-proxy"),
        );
    }
    let classes = data.values.get(deployment::RUNTIME_CLASSES).yaml().unwrap_or_default();
    let mut expect = |part, text: &str, format: Format| {
        if !format.accepts(text) {
            data.error(deployment::RUNTIME_CLASSES, say!(("the {part} {} is not valid", Quoted(text)), "Use {format}"));
        }
    };
    for (name, class) in classes.as_object().into_iter().flatten() {
        expect("class name", name, Format::Subdomain);
        for (key, value) in embedded::selector(class) {
            expect("selector key", key, Format::Qualified);
            expect("selector value", value, Format::LabelValue);
        }
    }
}

pub fn gc(data: &mut Data) {
    let max = data.integer(gc::MAX_REVISIONS);
    let allowed = max.map_or("0 or more".into(), |max| format!("0 to max-non-active-revisions, which is {max}"));
    data.bounded(gc::MIN_REVISIONS, |min| min < 0 || max.is_some_and(|max| min > max), allowed);
}

pub fn observability(data: &mut Data) {
    use observability::*;
    exporter(data, TRACING_PROTOCOL, TRACING_ENDPOINT);
    exporter(data, METRICS_PROTOCOL, METRICS_ENDPOINT);
    exporter(data, REQUEST_METRICS_PROTOCOL, REQUEST_METRICS_ENDPOINT);
    if data.values.get(REQUEST_LOG).is_on() && data.values.get(REQUEST_LOG_TEMPLATE).text.is_empty() {
        let message = say!(
            "the template is empty, but logging.enable-request-log is true",
            "Give a template, or remove this key"
        );
        data.error(REQUEST_LOG_TEMPLATE, message);
    }
}

/// Where one kind of telemetry goes.
fn exporter(data: &mut Data, protocol: &'static Key, endpoint: &'static Key) {
    let (field, name) = (data.field(endpoint), protocol.name());
    match (data.get(protocol).map(|it| it.word()), data.values.get(endpoint).text.is_empty()) {
        (Some(word @ ("grpc" | "http/protobuf")), true) => {
            data.report.error(field, format_args!("an endpoint is required while {name} is {word}"));
        }
        (Some(word @ ("none" | "stdout")), false) => {
            let message = say!("{field} has no use while {name} is {word}", "Remove it, or set a protocol");
            data.report.error(field, message);
        }
        _ => {}
    }
}

pub fn tracing(data: &mut Data) {
    let (backend, enable) = (data.fields.find(traces::BACKEND.name()), data.fields.find(traces::ENABLE.name()));
    let uses_zipkin = match (backend, enable) {
        (Some(backend), _) => backend.text() == "zipkin",
        (None, Some(enable)) => Form::Bool.read(enable, data.report) == Some(Value::Bool(true)),
        (None, None) => false,
    };
    if uses_zipkin && data.values.read(traces::ZIPKIN_ENDPOINT).text.is_empty() {
        data.error(traces::ZIPKIN_ENDPOINT, "an endpoint is required while traces go to zipkin");
    }
}
