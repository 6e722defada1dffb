//! Brings a manifest to the version that is served today. It is not coming back, so nothing travels in an annotation.

mod draft;
mod serving;

use serde_json::Value;

pub use self::draft::Draft;
use super::memo::Memo;
use super::{Unconvertible, gateways, to_beta};
use crate::knative::Kind;

/// Before the operator had a group of its own, KnativeServing was in Serving's.
const FIRST_OPERATOR_VERSION: &str = "serving.knative.dev/v1alpha1";

/// The kind that an `apiVersion` and `kind` mean or once meant.
pub fn kind_meant(api_version: &str, name: &str) -> Option<Kind> {
    let is_first_operator = api_version == FIRST_OPERATOR_VERSION && name == Kind::KnativeServing.name();
    Kind::named(api_version, name)
        .filter(|kind| kind.is_knatives())
        .or(is_first_operator.then_some(Kind::KnativeServing))
}

/// Whether Knative once served that version of the kind, and [`upgrade`] knows it.
pub fn can_upgrade(kind: Kind, api_version: &str) -> bool {
    let version = api_version.split_once('/').map_or("", |(_, version)| version);
    match kind {
        Kind::Service | Kind::Route | Kind::Configuration => matches!(version, "v1alpha1" | "v1beta1"),
        Kind::KnativeServing | Kind::DomainMapping => version == "v1alpha1",
        _ => false,
    }
}

/// The result is of use only if none of its findings is an error.
pub fn upgrade(kind: Kind, object: Value) -> Draft {
    let mut draft = Draft::new(object);
    let api_version = draft.text("/apiVersion");
    match kind {
        _ if !can_upgrade(kind, api_version) => {
            let current = kind.api_version();
            draft.refuse("/apiVersion", format!("this version cannot be migrated. Write the {kind} as {current}"));
        }
        Kind::KnativeServing | Kind::DomainMapping => {
            if let Err(cause) = from_v1alpha1(kind, &mut draft) {
                draft.refuse("", cause.to_string());
            }
        }
        _ => serving::lift(kind, &mut draft),
    }
    draft.set("/apiVersion", kind.api_version());
    draft
}

fn from_v1alpha1(kind: Kind, draft: &mut Draft) -> Result<(), Unconvertible> {
    let memo = Memo::take(&mut draft.object)?;
    let nested = to_beta(kind, &mut draft.object, memo)?.gateways;
    for (top, inner) in gateways::NAMES {
        let from = format!("/spec/{top}");
        if nested.moved.iter().any(|name| name == top) {
            draft.moved(&from, &format!("/spec/ingress/istio/{inner}"));
        } else if nested.idle.get(top).is_some_and(|gateway| !gateways::is_empty(gateway)) {
            draft.note(&from, format!("this was removed, as spec.ingress.istio.{inner} overrides it"));
        }
    }
    if kind == Kind::KnativeServing {
        fill_required(draft);
        note_what_is_still_missing(draft);
    }
    let (api_version, name) = (draft.text("/spec/ref/apiVersion"), draft.text("/spec/ref/kind"));
    if let Some(target) = Kind::named(api_version, name).filter(|target| can_upgrade(*target, api_version)) {
        draft.set("/spec/ref/apiVersion", target.api_version());
    }
    Ok(())
}

/// Fields that v1alpha1 let people leave out, and whose absence had a plain meaning.
fn fill_required(draft: &mut Draft) {
    for section in ["/spec/high-availability", "/spec/controller-custom-certs"] {
        if gateways::is_empty(draft.get(section)) {
            draft.take(section);
        }
    }
    for field in ["/spec/controller-custom-certs/name", "/spec/controller-custom-certs/type"] {
        if draft.has("/spec/controller-custom-certs") && !draft.has(field) {
            draft.set(field, "");
        }
    }
}

/// Fields that v1beta1 requires, and that only the author can fill in.
fn note_what_is_still_missing(draft: &mut Draft) {
    let items = |draft: &Draft, list: &str| {
        Vec::from_iter((0..draft.get(list).as_array().map_or(0, Vec::len)).map(|index| format!("{list}/{index}")))
    };
    let mut lists = vec![("/spec/manifests".to_owned(), "URL"), ("/spec/deployments".to_owned(), "name")];
    lists.extend(items(draft, "/spec/deployments").into_iter().map(|item| (item + "/resources", "container")));
    for (list, field) in lists {
        for item in items(draft, &list) {
            if !draft.has(&format!("{item}/{field}")) {
                draft.note(&item, format!("v1beta1 requires {field} here. Add it, or remove this entry"));
            }
        }
    }
}

#[cfg(test)]
mod tests;
