//! Validates the kinds that users write.

use std::fmt::Display;

use super::traffic::{self, Owner};
use super::{annotations, expect, metadata, pod};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::document::syntax::names::Format;
use crate::finding::Report;
use crate::knative::config::Settings;
use crate::knative::schema::kinds::TEMPLATE;
use crate::knative::schema::pod::REVISION_SPEC;
use crate::knative::schema::{Empty, Shape};
use crate::knative::{Kind, Object, keys};
use crate::rules::{Operation, Request};

pub fn service(request: &Request, settings: &Settings, report: &mut Report) {
    // A status must stay writable after the settings have turned against the spec.
    if !is_status_update(request) {
        templated(request.object, settings, report);
        annotations::rollout_duration(request.object.annotations(), report);
        traffic::check(request.object.spec().get("traffic"), Owner::Service, report);
    }
    metadata::authors(request, report);
    named_template_is_kept(request, report);
}

pub fn configuration(request: &Request, settings: &Settings, report: &mut Report) {
    if !is_status_update(request) {
        templated(request.object, settings, report);
        metadata::owner_label(request.object, keys::SERVICE, Kind::Service, report);
    }
    metadata::authors(request, report);
    named_template_is_kept(request, report);
}

pub fn route(request: &Request, report: &mut Report) {
    let route = request.object;
    metadata::name(route, report);
    metadata::owner_label(route, keys::SERVICE, Kind::Service, report);
    metadata::authors(request, report);
    annotations::no_autoscaling(route.annotations(), report);
    annotations::rollout_duration(route.annotations(), report);
    traffic::check(route.spec().get("traffic"), Owner::Route, report);
}

pub fn revision(request: &Request, settings: &Settings, report: &mut Report) {
    let revision = request.object;
    metadata::name(revision, report);
    metadata::owner_label(revision, keys::CONFIGURATION, Kind::Configuration, report);
    annotations::autoscaling(revision.annotations(), &settings.autoscaler, report);
    if request.operation == Operation::Update {
        let advice = "A Revision's spec cannot change. Change its Service or Configuration instead";
        unchanged(REVISION_SPEC, revision.spec(), request.old.spec(), advice, report);
    } else {
        pod::check(revision.spec(), settings, report);
    }
}

pub fn domain_mapping(request: &Request, settings: &Settings, report: &mut Report) {
    let (mapping, local) = (request.object, &*settings.cluster_domain);
    let (name, prefix) = (mapping.metadata().get("name"), mapping.metadata().get("generateName"));
    expect::name(name, Format::Domain, report);
    if name.text().strip_suffix(local).is_some_and(|rest| rest.ends_with('.')) {
        let message = say!(("{name} is under the cluster's own domain, {}", Quoted(local)), "Use a domain outside it");
        report.error(name, message);
    }
    if !prefix.text().is_empty() {
        let message = say!("generateName is not allowed, since the name is the domain", "Set metadata.name alone");
        report.error(prefix, message);
    }
    metadata::authors(request, report);

    let target = mapping.spec().get("ref");
    for part in ["apiVersion", "kind", "name"] {
        expect::text(target.get(part), report);
    }
    if !target.get("group").text().is_empty() {
        report.error(target.get("group"), say!("group is not supported", "Give the group in apiVersion"));
    }
    let (namespace, own) = (target.get("namespace"), mapping.namespace());
    if !namespace.text().is_empty() && !own.is_empty() && namespace.text() != own {
        let message = say!("{namespace} is not the mapping's own namespace", ("Use {}, or remove it", Quoted(own)));
        report.error(namespace, message);
    }
}

fn is_status_update(request: &Request) -> bool {
    request.operation == Operation::Update && request.subresource == "status"
}

/// What a Service and a Configuration share.
fn templated(object: Field, settings: &Settings, report: &mut Report) {
    let template = object.spec().get("template");
    metadata::name(object, report);
    annotations::no_autoscaling(object.annotations(), report);
    metadata::revision_name(template, object, report);
    annotations::of_template(template.annotations(), settings, report);
    pod::check(template.spec(), settings, report);
}

/// One name stands for one Revision, which cannot change.
fn named_template_is_kept(request: &Request, report: &mut Report) {
    if keeps_revision_name(request) {
        let (template, before) = (request.object.spec().get("template"), request.old.spec().get("template"));
        let name = Quoted(template.name());
        let advice = format_args!(
            "A changed template needs a new name, but spec.template.metadata.name is still {name}. Change or remove it"
        );
        unchanged(TEMPLATE, template, before, advice, report);
    }
}

pub fn keeps_revision_name(request: &Request) -> bool {
    let name = request.object.spec().get("template").name();
    request.operation == Operation::Update && !name.is_empty() && name == request.old.spec().get("template").name()
}

fn unchanged<'a>(shape: Shape, new: Field<'a>, old: Field<'a>, advice: impl Display, report: &mut Report) {
    shape.differs(new, old, Empty::Set, &mut |new, old| {
        if old.is_list() && new.is_list() || old.is_map() && new.is_map() {
            report.error(new, say!(("{} has other entries than before", new.leaf()), "{advice}"));
        } else {
            report.error(new, say!(("{} goes from {old} to {new}", new.leaf()), "{advice}"));
        }
        false
    });
}
