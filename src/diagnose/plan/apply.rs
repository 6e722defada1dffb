//! Lays manifests over what a cluster holds, as an apply would.

use serde_json::{Map, Value};

use crate::document::LAST_APPLIED;

/// A field that the manifest lacks goes only if an earlier apply wrote it. Knative's lists are replaced as a whole.
pub fn apply(stored: &Value, manifest: &Value) -> Value {
    let mut object = stored.clone();
    let last_applied =
        stored["metadata"]["annotations"][LAST_APPLIED].as_str().and_then(|it| serde_json::from_str(it).ok());
    last_applied.iter().for_each(|written| take_back(&mut object, written, manifest, &[]));

    let managers = stored["metadata"]["managedFields"].as_array().into_iter().flatten();
    let managers =
        Vec::from_iter(managers.filter(|it| it["subresource"].is_null()).map(|it| (it, owned(&it["fieldsV1"]))));
    // Helm patches by its own record of the last release. Of several appliers, ours has the most in common with us.
    let appliers = managers.iter().filter(|(it, _)| it["operation"] == "Apply" || it["manager"] == "helm");
    let shares = appliers.map(|(it, fields)| (in_common(fields, manifest), *it, fields)).filter(|it| it.0 > 0);
    if let Some((_, ours, written)) = shares.max_by_key(|(count, ..)| *count) {
        let others = managers.iter().filter(|(it, _)| it["manager"] != ours["manager"] && ours["operation"] == "Apply");
        take_back(&mut object, written, manifest, &Vec::from_iter(others.map(|(_, fields)| fields)));
    }
    json_patch::merge(&mut object, manifest);
    object["status"] = stored["status"].clone();
    object
}

/// A manager's fields in the shape of the object. The items of a list have no `f:`, so the list counts as one field.
fn owned(fields: &Value) -> Value {
    let members = fields.as_object().into_iter().flatten();
    let members =
        Map::from_iter(members.filter_map(|(key, inner)| Some((key.strip_prefix("f:")?.into(), owned(inner)))));
    if members.is_empty() { Value::Bool(true) } else { members.into() }
}

fn in_common(fields: &Value, manifest: &Value) -> usize {
    match fields.as_object() {
        Some(members) => members.iter().map(|(key, inner)| in_common(inner, &manifest[key])).sum(),
        None => usize::from(!manifest.is_null()),
    }
}

/// Removes what is `written`, unless the manifest or one of the `others` has it.
fn take_back(object: &mut Value, written: &Value, manifest: &Value, others: &[&Value]) {
    let (Some(members), Some(written)) = (object.as_object_mut(), written.as_object()) else { return };
    for (key, inner) in written {
        let others = Vec::from_iter(others.iter().filter_map(|it| it.get(key)));
        let Some(member) = members.get_mut(key) else { continue };
        take_back(member, inner, &manifest[key], &others);
        let is_spent = member.as_object().is_none_or(Map::is_empty);
        if is_spent && manifest[key].is_null() && others.is_empty() && key != "namespace" {
            members.remove(key);
        }
    }
}
