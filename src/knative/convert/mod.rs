//! From one version of an object to another.
//!
//! [`convert`] serves the API server and loses nothing: what the other version cannot hold travels in one annotation,
//! and is put back on the way home unless an edit has overtaken it.

mod gateways;
mod memo;
mod v1alpha1;
pub mod upgrade;

use serde_json::{Map, Value};

use self::memo::{Copied, Memo};
use crate::document::syntax::Quoted;
use crate::knative::Kind;

/// Why an object cannot be converted, and what to do about it.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Unconvertible(String);

pub fn convert(object: &mut Value, desired: &str) -> Result<(), Unconvertible> {
    let [api_version, name] = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default());
    let Some(kind @ (Kind::KnativeServing | Kind::DomainMapping)) = Kind::named(api_version, name) else {
        let (name, api_version) = (Quoted(name), Quoted(api_version));
        return Err(Unconvertible(format!("{name} of {api_version} is neither a KnativeServing nor a DomainMapping")));
    };
    let (from, to) = (Version::of(kind, api_version)?, Version::of(kind, desired)?);
    if from == to {
        return Ok(());
    }
    if !object["spec"].is_object() && !object["spec"].is_null() {
        return Err(Unconvertible("spec is not a map".to_owned()));
    }
    let memo = Memo::take(object)?;
    let memo = match to {
        Version::Beta => to_beta(kind, object, memo)?,
        Version::Alpha => to_alpha(kind, object, memo)?,
    };
    object["apiVersion"] = desired.into();
    memo.attach(object)
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Alpha,
    Beta,
}

impl Version {
    fn of(kind: Kind, api_version: &str) -> Result<Self, Unconvertible> {
        let group = kind.group();
        match api_version.strip_prefix(group) {
            Some("/v1alpha1") => Ok(Self::Alpha),
            Some("/v1beta1") => Ok(Self::Beta),
            _ => Err(Unconvertible(format!("{kind} has {group}/v1alpha1 and v1beta1, not {}", Quoted(api_version)))),
        }
    }
}

fn to_beta(kind: Kind, object: &mut Value, from_beta: Memo) -> Result<Memo, Unconvertible> {
    let schema = v1alpha1::schema(kind);
    let mut memo = Memo::default();
    if kind == Kind::KnativeServing {
        memo.gateways = gateways::nest(object)?;
        memo.resources = object["spec"].get("resources").filter(|_| !from_beta.holds_resources).and_then(Copied::of);
    }
    if let Some(undeclared) = schema.strip(object, &Value::Null) {
        memo.undeclared = Copied::of(&undeclared);
        schema.restore(object, undeclared);
    }
    if let Some(fields) = from_beta.fields {
        schema.restore(object, fields);
    }
    Ok(memo)
}

fn to_alpha(kind: Kind, object: &mut Value, mut from_alpha: Memo) -> Result<Memo, Unconvertible> {
    let undeclared = from_alpha.undeclared.map(Copied::into_value).transpose()?;
    let fields = v1alpha1::schema(kind).strip(object, &undeclared.unwrap_or_default());
    if fields.as_ref().is_some_and(|fields| fields.pointer("/spec/ingress").is_some()) {
        // Moving the gateways out could take away the parents that those fields go back into.
        from_alpha.gateways.moved.clear();
    }
    let mut memo = Memo { fields, ..Memo::default() };
    if kind == Kind::KnativeServing
        && let Some(spec) = object.get_mut("spec").and_then(Value::as_object_mut)
    {
        gateways::unnest(spec, from_alpha.gateways);
        match from_alpha.resources {
            Some(resources) => drop(spec.entry("resources").or_insert(resources.into_value()?)),
            None => memo.holds_resources = spec.contains_key("resources"),
        }
    }
    Ok(memo)
}

/// The map at that path, made if it is absent.
fn map_at<'v>(object: &'v mut Value, path: &[&str]) -> Result<&'v mut Map<String, Value>, Unconvertible> {
    let not_a_map = |depth: usize| Unconvertible(format!("{} is not a map", path[..depth].join(".")));
    let mut map = object.as_object_mut().ok_or_else(|| not_a_map(0))?;
    for (depth, key) in path.iter().enumerate() {
        let member = map.entry(*key).or_insert(Value::Null);
        if member.is_null() {
            *member = Map::new().into();
        }
        map = member.as_object_mut().ok_or_else(|| not_a_map(depth + 1))?;
    }
    Ok(map)
}

#[cfg(test)]
mod tests;
