//! Names, owners, and the record of who wrote an object.

use super::{expect, spec_shape};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::document::syntax::names::Format;
use crate::finding::Report;
use crate::knative::keys::{CREATOR, LAST_MODIFIER};
use crate::knative::schema::Empty;
use crate::knative::{Kind, Object};
use crate::rules::{Operation, Request};

/// The name becomes that of a Kubernetes Service, hence its format.
pub fn name(object: Field, report: &mut Report) {
    let metadata = object.metadata();
    if object.name().is_empty() && metadata.get("generateName").text().is_empty() {
        report.error(metadata.get("name"), "name is required, unless generateName is set");
    }
    name_formats(metadata, report);
}

fn name_formats(metadata: Field, report: &mut Report) {
    expect::name_if_any(metadata.get("name"), Format::LetterLabel, report);
    expect::name_if_any(metadata.get("generateName"), Format::LetterLabelPrefix, report);
}

/// The name that a template chooses for its Revision.
pub fn revision_name(template: Field, parent: Field, report: &mut Report) {
    name_formats(template.metadata(), report);
    let name = template.metadata().get("name");
    if name.text().is_empty() {
        return;
    }
    if parent.name().is_empty() {
        let message =
            say!("{name} must start with the object's name, which is not known yet", "Remove it, or set metadata.name");
        report.error(name, message);
    } else if !name.text().strip_prefix(parent.name()).is_some_and(|rest| rest.starts_with('-')) {
        report.error(name, format_args!("{name} must start with {}", Quoted(&format!("{}-", parent.name()))));
    }
}

/// A label that names an owner needs the owner reference to match.
pub fn owner_label(object: Field, key: &str, owner: Kind, report: &mut Report) {
    let Some(label) = object.labels().find(key) else { return };
    let is_it =
        |reference: Field| reference.get("kind").text() == owner.name() && reference.get("name").text() == label.text();
    if !object.metadata().get("ownerReferences").items().any(is_it) {
        let message =
            say!("{label} names no {owner} in metadata.ownerReferences", "Remove the label, which Knative sets");
        report.error(label, message);
    }
}

/// Whether Knative records who creates and changes the object. What a Service owns inherits its record.
pub fn has_authors(kind: Kind, object: Field) -> bool {
    match kind {
        Kind::Service | Kind::DomainMapping => true,
        Kind::Configuration | Kind::Route => !object.metadata().get("ownerReferences").exists(),
        _ => false,
    }
}

pub fn authors(request: &Request, report: &mut Report) {
    if request.operation != Operation::Update || !has_authors(request.kind, request.object) {
        return;
    }
    let changed = |key| {
        let (new, old) = (request.object.annotations().get(key), request.old.annotations().get(key));
        (new.text() != old.text()).then_some((new, old))
    };
    if let Some((new, old)) = changed(CREATOR) {
        report.error(new, say!("the creator cannot change, but goes from {old} to {new}", "Keep the stored value"));
    }
    if let Some((new, old)) = changed(LAST_MODIFIER)
        && !spec_shape(request.kind).differs(request.object.spec(), request.old.spec(), Empty::Absent, &mut |_, _| true)
    {
        let message =
            say!("the last modifier changes only with the spec, but goes from {old} to {new}", "Keep the stored value");
        report.error(new, message);
    }
}
