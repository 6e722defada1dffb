//! The ConfigMaps that are only validated. No rule reads their values.

use super::bound::{Bound, NOT_NEGATIVE, POSITIVE, is_outside};
use super::data::{BOOLEAN, DURATION, Data, FLOAT, INT64, QUANTITY, Syntax};
use super::embedded;
use crate::json::Field;
use crate::schema::embedded::{ISSUER, RUNTIME_CLASSES};
use crate::syntax::names::Format;
use crate::syntax::{Quoted, duration, number};

pub fn certmanager(data: &mut Data) {
    for key in ["issuerRef", "clusterLocalIssuerRef", "systemInternalIssuerRef"] {
        let field = data.field(&[key]);
        embedded::read(field, field.text(), ISSUER, data.report);
    }
}

pub fn deployment(data: &mut Data) {
    let image = &["queue-sidecar-image", "queueSidecarImage"];
    if data.text(image).is_none_or(str::is_empty) {
        data.report
            .error(data.field(image), "queue-sidecar-image is required. Set it to the image of Knative's queue-proxy");
    }
    let deadline = Bound::<jiff::SignedDuration> {
        excludes: |time| !time.is_positive() || time.subsec_nanos() != 0,
        allowed: "1s or more, in whole seconds",
    };
    data.check(&["progress-deadline", "progressDeadline"], &DURATION, &deadline);
    data.check(&["digest-resolution-timeout", "digestResolutionTimeout"], &DURATION, &POSITIVE);
    for (resource, old_resource) in [("cpu", "CPU"), ("memory", "Memory"), ("ephemeral-storage", "EphemeralStorage")] {
        for (bound, old_bound) in [("request", "Request"), ("limit", "Limit")] {
            data.read(
                &[&format!("queue-sidecar-{resource}-{bound}"), &format!("queueSidecar{old_resource}{old_bound}")],
                &QUANTITY,
            );
        }
    }
    data.read(&["pod-is-always-schedulable"], &BOOLEAN);
    let affinities = ["none", "prefer-spread-revision-over-nodes"];
    if let Some(field) = data.fields.find("default-affinity-type").filter(|field| !affinities.contains(&field.text())) {
        data.not_among(field, &affinities);
    }
    runtime_classes(data.field(&["runtime-class-name"]), data);
}

fn runtime_classes(field: Field, data: &mut Data) {
    let classes = embedded::read(field, field.text().trim(), RUNTIME_CLASSES, data.report).unwrap_or_default();
    let mut expect = |part, text: &str, format: Format| {
        if !format.accepts(text) {
            data.report.error(field, format_args!("the {part} {} is not valid. Use {format}", Quoted(text)));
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
    let is_disabled = |field: Field| field.text().trim().eq_ignore_ascii_case("disabled");
    for key in ["retain-since-create-time", "retain-since-last-active-time"] {
        let field = data.field(&[key]);
        let time = field.text().trim();
        if !time.is_empty() && !is_disabled(field) && duration::parse(time).is_none_or(|time| time.is_negative()) {
            data.report.error(field, format_args!("{field} is not allowed. Use a duration such as 48h, or disabled"));
        }
    }
    let field = data.field(&["max-non-active-revisions"]);
    let max = match field.text().trim() {
        "" => Some(1000),
        _ if is_disabled(field) => None,
        _ => Syntax { expected: "a count or the word disabled", parse: |text| number::unsigned(text.trim()) }
            .read(field, data.report),
    };
    let is_wrong = |min| min < 0 || max.is_some_and(|max| min > max);
    let allowed = max.map_or("0 or more".into(), |max| format!("0 to max-non-active-revisions, which is {max}"));
    data.bounded(&["min-non-active-revisions"], &INT64, 20, is_wrong, allowed);
}

pub fn logging(data: &mut Data) {
    for (key, level) in data.fields.members() {
        if key.strip_prefix("loglevel.").is_some_and(|component| !component.is_empty()) {
            data.keyword(level, &["debug", "info", "warn", "warning", "error", "dpanic", "panic", "fatal"]);
        }
    }
}

pub fn observability(data: &mut Data) {
    exporter(data, "tracing", "stdout");
    let rate = Bound { excludes: |rate| is_outside(rate, 0.0, 1.0), allowed: "0 to 1" };
    data.check(&["tracing-sampling-rate"], &FLOAT, &rate);
    exporter(data, "metrics", "prometheus");
    exporter(data, "request-metrics", "prometheus");
    for key in ["metrics-export-interval", "request-metrics-export-interval", "runtime-export-interval"] {
        data.check(&[key], &DURATION, &NOT_NEGATIVE);
    }
    data.choice("runtime-profiling", &["disabled", "enabled"]);

    data.read(&["logging.enable-var-log-collection"], &BOOLEAN);
    data.read(&["logging.enable-probe-request-log"], &BOOLEAN);
    let logs_requests = data.read(&["logging.enable-request-log"], &BOOLEAN) == Some(true);
    match data.fields.find("logging.request-log-template").map(|field| (field, field.text().trim())) {
        Some((field, "")) if logs_requests => {
            data.report.error(
                field,
                "the template is empty, but logging.enable-request-log is true. Give a template, or remove this key",
            );
        }
        Some((field, source)) => drop(data.template(field, source)),
        None => {}
    }
}

/// Where one kind of telemetry goes. Each kind has one protocol of its own.
fn exporter(data: &mut Data, kind: &str, own_protocol: &'static str) {
    let (protocol_key, endpoint) = (format!("{kind}-protocol"), data.field(&[&format!("{kind}-endpoint")]));
    let protocol = data.choice(&protocol_key, &["none", "grpc", "http/protobuf", own_protocol]);
    match (protocol, endpoint.text().trim().is_empty()) {
        (Some(protocol @ ("grpc" | "http/protobuf")), true) => {
            data.report.error(endpoint, format_args!("an endpoint is required while {protocol_key} is {protocol}"));
        }
        (Some(protocol @ ("none" | "stdout")), false) => {
            let message =
                format_args!("{endpoint} has no use while {protocol_key} is {protocol}. Remove it, or set a protocol");
            data.report.error(endpoint, message);
        }
        _ => {}
    }
}
