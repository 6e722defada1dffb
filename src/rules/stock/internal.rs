//! Validates the kinds that Knative's controllers write.

use super::{annotations, expect, metadata, pod, spec_shape, traffic};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::document::syntax::names::Format;
use crate::finding::Report;
use crate::knative::config::Settings;
use crate::knative::schema::kinds::LOCAL_REFERENCE;
use crate::knative::schema::{Empty, Shape};
use crate::knative::{Kind, Object};

const PROTOCOLS: &[&str] = &["http1", "h2c"];

pub fn pod_autoscaler(object: Field, settings: &Settings, report: &mut Report) {
    metadata::name(object, report);
    annotations::autoscaling(object.annotations(), &settings.autoscaler, report);
    let spec = object.spec();
    local_reference(spec.get("scaleTargetRef"), report);
    pod::concurrency(spec.get("containerConcurrency"), &settings.defaults, report);
    expect::word(spec.get("protocolType"), PROTOCOLS, report);
}

pub fn metric(object: Field, settings: &Settings, report: &mut Report) {
    metadata::name(object, report);
    annotations::autoscaling(object.annotations(), &settings.autoscaler, report);
    if spec_shape(Kind::Metric).is_zero(object.spec(), Empty::Absent) {
        report.error(object.spec(), say!("spec is empty", "Set stableWindow, panicWindow and scrapeTarget"));
    }
}

pub fn serverless_service(object: Field, report: &mut Report) {
    annotations::networking(object.annotations(), report);
    let spec = object.spec();
    expect::word(spec.get("mode"), &["Serve", "Proxy"], report);
    expect::at_least(spec.get("numActivators"), 0, report);
    local_reference(spec.get("objectRef"), report);
    expect::word(spec.get("protocolType"), PROTOCOLS, report);
}

fn local_reference(reference: Field, report: &mut Report) {
    expect::supported(reference, LOCAL_REFERENCE, report);
    expect::name(reference.get("apiVersion"), Format::Qualified, report);
    expect::name(reference.get("kind"), Format::Identifier, report);
    expect::name(reference.get("name"), Format::Label, report);
}

pub fn certificate(object: Field, report: &mut Report) {
    let (names, domain) = (object.spec().get("dnsNames"), object.spec().get("domain"));
    for name in expect::items(names, report) {
        expect::text(name, report);
    }
    expect::text(object.spec().get("secretName"), report);
    let is_in_domain = |name: Field| {
        name.text().strip_suffix(domain.text()).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    if !domain.text().is_empty() && !names.is_empty() && !names.items().any(is_in_domain) {
        report.error(domain, say!("{domain} covers none of dnsNames", "Use one of them, or a domain above one"));
    }
}

pub fn ingress(object: Field, report: &mut Report) {
    let (spec, namespace) = (object.spec(), object.namespace());
    for rule in expect::items(spec.get("rules"), report) {
        for path in expect::items(rule.get("http").get("paths"), report) {
            splits(path.get("splits"), namespace, report);
        }
    }
    for tls in spec.get("tls").items() {
        expect::text(tls.get("secretName"), report);
        expect::text(tls.get("secretNamespace"), report);
    }
    expect::word_if_any(spec.get("httpOption"), &["Enabled", "Redirected"], report);
}

fn splits(splits: Field, own_namespace: &str, report: &mut Report) {
    for split in expect::items(splits, report) {
        expect::within(split.get("percent"), 0..=100, report);
        expect::text(split.get("serviceName"), report);
        let (namespace, port) = (split.get("serviceNamespace"), split.get("servicePort"));
        if expect::text(namespace, report).is_some_and(|namespace| namespace != own_namespace) {
            let message = say!("{namespace} is not the Ingress's own namespace", ("Use {}", Quoted(own_namespace)));
            report.error(namespace, message);
        }
        if Shape::IntOrText.is_zero(port, Empty::Absent) {
            report.error(port, format_args!("{} is required", port.leaf()));
        }
    }
    // A lone split may leave its percent out.
    if splits.items().nth(1).is_some() || splits.items().any(|only| only.get("percent").as_i64().unwrap_or(0) != 0) {
        traffic::total_is_100(splits, report);
    }
}
