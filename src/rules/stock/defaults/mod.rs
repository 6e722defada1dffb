//! Fills in what an object leaves out, and records who wrote it.

mod revision;

use serde::Serialize;
use serde_json::json;

use super::serving::keeps_revision_name;
use super::{metadata, spec_shape};
use crate::document::{Edits, Field};
use crate::knative::config::Settings;
use crate::knative::config::autoscaler::default_metric;
use crate::knative::keys::{self, CREATOR, LAST_MODIFIER};
use crate::knative::schema::Empty;
use crate::knative::{Kind, Object};
use crate::rules::{Operation, Request};

pub fn apply(request: &Request, settings: &Settings, edits: &mut Edits) {
    fill(request, settings, edits);
    if !metadata::has_authors(request.kind, request.object) {
        return;
    }
    let authors: &[_] = match request.operation {
        Operation::Create => &[CREATOR, LAST_MODIFIER],
        _ if changes_spec(request, settings, edits) => &[LAST_MODIFIER],
        _ => &[],
    };
    for author in authors.iter().map(|key| request.object.annotations().get(key)) {
        if author.as_str() != Some(request.user) {
            edits.set(author, request.user);
        }
    }
}

/// The defaults alone. An object that needs too many never gets past `/defaulting`.
pub fn of(request: &Request, settings: &Settings) -> Edits {
    let mut edits = Edits::default();
    fill(request, settings, &mut edits);
    edits
}

/// Whether the specs differ once both have today's defaults, so that leaving a default out is no change.
fn changes_spec(request: &Request, settings: &Settings, defaults: &Edits) -> bool {
    let (shape, new, old) = (spec_shape(request.kind), request.object.spec(), request.old.spec());
    // No default replaces text, so two different texts are a change whatever the defaults are.
    shape.differs(new, old, Empty::Absent, &mut |new, old| !new.text().is_empty() && !old.text().is_empty()) || {
        let stored = Request { object: request.old, old: Field::absent(request.old), ..*request };
        shape.differs_once_edited(defaults.applied_to(new), of(&stored, settings).applied_to(old))
    }
}

fn fill(request: &Request, settings: &Settings, edits: &mut Edits) {
    let (object, spec) = (request.object, request.object.spec());
    let is_new = request.operation == Operation::Create;
    // A template that names an existing Revision must not change, so it gets no newer defaults.
    if matches!(request.kind, Kind::Service | Kind::Configuration) && !keeps_revision_name(request) {
        revision::fill(spec.get("template").spec(), object.metadata(), is_new, settings, edits);
    }
    match request.kind {
        Kind::Revision if is_new => revision::fill(spec, Field::absent(object), is_new, settings, edits),
        Kind::Service if spec.get("traffic").is_empty() => {
            edits.set(spec.get("traffic"), json!([{"latestRevision": true, "percent": 100}]));
        }
        Kind::Service | Kind::Route => {
            for target in spec.get("traffic").items() {
                if_absent(target.get("latestRevision"), target.get("revisionName").text().is_empty(), edits);
                if_absent(target.get("percent"), 0, edits);
            }
        }
        Kind::DomainMapping => if_blank(spec.get("ref").get("namespace"), object.namespace(), edits),
        Kind::PodAutoscaler => class_and_metric(object.annotations(), settings, edits),
        Kind::Ingress => spec.get("rules").items().for_each(|rule| ingress_rule(rule, edits)),
        _ => {}
    }
}

fn class_and_metric(annotations: Field, settings: &Settings, edits: &mut Edits) {
    let mut or_default = |key, default| match annotations.find(key) {
        Some(written) => written.text(),
        None => {
            edits.set(annotations.get(key), default);
            default
        }
    };
    let class = or_default(keys::AUTOSCALER_CLASS[0], &*settings.autoscaler.class);
    or_default(keys::METRIC[0], default_metric(class));
}

fn ingress_rule(rule: Field, edits: &mut Edits) {
    if_blank(rule.get("visibility"), "ExternalIP", edits);
    for path in rule.get("http").get("paths").items() {
        let mut splits = path.get("splits").items();
        if let (Some(only), None) = (splits.next(), splits.next()) {
            if_zero(only.get("percent"), 100, edits);
        }
    }
}

pub fn if_absent(field: Field, default: impl Serialize, edits: &mut Edits) {
    if !field.exists() {
        edits.set(field, default);
    }
}

fn if_blank(field: Field, default: &str, edits: &mut Edits) {
    if field.text().is_empty() && !default.is_empty() {
        edits.set(field, default);
    }
}

/// Gives the number that then stands.
fn if_zero(field: Field, default: i64, edits: &mut Edits) -> i64 {
    match field.as_i64() {
        Some(number) if number != 0 || default == 0 => number,
        _ => {
            edits.set(field, default);
            default
        }
    }
}
