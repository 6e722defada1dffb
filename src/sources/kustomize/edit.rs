//! What a kustomization changes or reads in the objects that it builds. Where we cannot tell, it is everything.

use json_patch::jsonptr::Token;
use json_patch::{Patch, PatchOperation};
use serde_json::{Value, json};

use super::{Kustomization, PATCH_LISTS};
use crate::document::yaml::{self, Node};
use crate::knative::Kind;
use crate::sources::{Repository, documents_in, documents_of};

const WHOLE: &str = "";
const NAME: &str = "/metadata/name";

pub struct Edit {
    /// As a patch's `target` is written. Its version is not compared, as a migration would change the answer.
    target: Value,
    reach: Reach,
}

enum Reach {
    /// JSON Pointers.
    Fields(Vec<String>),
    /// `images` finds the image of that name in `containers`, and not in the old `container`.
    Image(String),
    /// Labels for selectors go into `spec.selector` of any Service whose version is `v1`, whatever its group.
    Selector,
}

impl Edit {
    fn new(target: &Value, mut fields: Vec<String>) -> Self {
        for (selector, map) in [("labelSelector", "/metadata/labels"), ("annotationSelector", "/metadata/annotations")]
        {
            fields.extend(target[selector].as_str().filter(|it| it.contains("knative")).map(|_| map.to_owned()));
        }
        // Knative refuses any change to a template that keeps its name.
        if fields.iter().any(|field| field == "/spec/template/metadata/name") {
            fields.push("/spec/template".into());
        }
        Self { target: target.clone(), reach: Reach::Fields(fields) }
    }

    /// `is_renamed` says that a prefix or a suffix may have been added to the object's name.
    pub fn may_select(&self, object: &yaml::Object, is_renamed: bool) -> bool {
        may_select(&self.target, object, is_renamed)
    }

    pub fn touches(&self, maps: &[String]) -> bool {
        let holds =
            |outer: &str, inner: &str| inner.strip_prefix(outer).is_some_and(|it| it.is_empty() || it.starts_with('/'));
        let Reach::Fields(fields) = &self.reach else { return false };
        fields.iter().any(|field| maps.iter().any(|map| holds(map, field) || holds(field, map)))
    }

    pub fn depends_on_version_of(&self, object: &yaml::Object) -> bool {
        match &self.reach {
            Reach::Fields(_) => true,
            Reach::Image(name) => has_old_container(object.node, name),
            Reach::Selector => object.kind == Kind::Service.name(),
        }
    }
}

/// `target` is as a patch's is written.
pub fn may_select(target: &Value, object: &yaml::Object, is_renamed: bool) -> bool {
    // Anything else is a regular expression or a placeholder.
    let is_plain = |text: &&str| !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "-.".contains(it));
    let [group, kind, name] = ["group", "kind", "name"].map(|key| target[key].as_str().filter(is_plain));
    let own = object.metadata("name");
    group.is_none_or(|group| group.contains("knative") == object.api_version.contains("knative"))
        && kind.is_none_or(|kind| kind == object.kind)
        && name.is_none_or(|name| name == own || is_renamed && name.contains(own))
}

fn has_old_container(node: &Node, image: &str) -> bool {
    node.at(&["container"]).is_some_and(|container| container.text_of("image").starts_with(image))
        || node.members().iter().any(|member| has_old_container(&member.value, image))
}

/// The members of one map, such as the annotations of autoscaling, are judged together. So the whole map counts.
pub fn maps_changed_by(fix: &Patch) -> Vec<String> {
    let mut fields = Vec::new();
    for operation in fix.iter() {
        match operation {
            PatchOperation::Add(it) => leaves(&it.value, it.path.to_string(), &mut fields),
            other => fields.push(other.path().to_string()),
        }
    }
    let map_of = |field: &String| match field.rsplit_once('/') {
        _ if field.ends_with("/labels") || field.ends_with("/annotations") => field.clone(),
        Some((parent, _)) if field != NAME => parent.to_owned(),
        _ => WHOLE.to_owned(),
    };
    fields.iter().map(map_of).collect()
}

/// A map with a directive, such as `$patch: replace`, counts as a whole.
fn leaves(value: &Value, at: String, into: &mut Vec<String>) {
    match value.as_object().filter(|map| !map.is_empty() && !map.keys().any(|key| key.starts_with('$'))) {
        Some(map) => map.iter().for_each(|(key, it)| leaves(it, format!("{at}/{}", Token::new(key).encoded()), into)),
        None => into.push(at),
    }
}

pub fn edits_of(own: &Kustomization, repository: &Repository) -> Vec<Edit> {
    let (kustomization, documents) = (&own.written, |entry: &Value| documents(entry, own, repository));
    let list = |name: &str| items(&kustomization[name]);
    let mut edits = Vec::new();
    for entry in PATCH_LISTS.into_iter().flat_map(list) {
        edits.extend(documents(entry).iter().map(|patch| of_patch(patch, &entry["target"])));
    }
    for transformer in list("transformers").iter().flat_map(documents) {
        edits.push(Edit::new(&transformer["target"], vec![WHOLE.into()]));
    }
    for entry in list("replacements") {
        let written = if entry["path"].is_string() { documents(entry) } else { vec![entry.clone()] };
        let replacements = written.iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        edits.extend(replacements.flat_map(of_replacement));
    }
    for variable in list("vars") {
        edits.push(Edit::new(&variable["objref"], vec![dotted(&variable["fieldref"]["fieldpath"])]));
    }
    for generator in list("configMapGenerator") {
        edits.push(Edit::new(&json!({"kind": "ConfigMap", "name": generator["name"]}), vec!["/data".into()]));
    }
    let configurations = list("configurations").iter().flat_map(documents);
    configurations.chain(list("labels").iter().cloned()).for_each(|it| of_field_specs(&it, &mut edits));

    let images = own.images().map(|name| Reach::Image(name.into()));
    let has_selectors =
        kustomization["commonLabels"].is_object() || list("labels").iter().any(|it| it["includeSelectors"] == true);
    let others = images.chain(has_selectors.then_some(Reach::Selector));
    edits.extend(others.map(|reach| Edit { target: Value::Null, reach }));
    edits
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// What an entry holds or names. Null stands for what cannot be read.
fn documents(entry: &Value, kustomization: &Kustomization, repository: &Repository) -> Vec<Value> {
    let text = [entry, &entry["path"], &entry["patch"]].into_iter().find_map(Value::as_str).unwrap_or_default();
    let file = kustomization.folder.join(text).canonicalize().ok().filter(|file| repository.holds(file));
    let written = file.map_or_else(|| documents_of(text), |file| documents_in(&file)).into_iter().flatten();
    let flattened = written.flat_map(|it| if it["items"].is_array() { items(&it["items"]).to_vec() } else { vec![it] });
    let found = Vec::from_iter(flattened.filter(|it| it.is_object() || it.is_array()));
    if found.is_empty() { vec![Value::Null] } else { found }
}

fn of_patch(patch: &Value, target: &Value) -> Edit {
    if let Some(operations) = patch.as_array() {
        let fields = operations.iter().flat_map(|it| [&it["path"], &it["from"]]).filter_map(Value::as_str);
        return Edit::new(target, fields.map(String::from).collect());
    }
    let mut fields = Vec::new();
    leaves(patch, WHOLE.into(), &mut fields);
    fields.retain(|field| ![NAME, "/metadata/namespace"].contains(&field.as_str()));
    let group = patch["apiVersion"].as_str().and_then(|version| version.split('/').next());
    let own = json!({"group": group, "kind": patch["kind"], "name": patch["metadata"]["name"]});
    Edit::new(if target.is_object() { target } else { &own }, fields)
}

fn of_replacement(replacement: &Value) -> Vec<Edit> {
    let source = &replacement["source"];
    let targets = items(&replacement["targets"]).iter();
    let targets = targets.map(|it| Edit::new(&it["select"], items(&it["fieldPaths"]).iter().map(dotted).collect()));
    targets.chain([Edit::new(source, vec![dotted(&source["fieldPath"])])]).collect()
}

/// Only the first steps of a path such as `spec.template.spec.containers.[name=app].image`, which need no parsing.
fn dotted(path: &Value) -> String {
    let steps = path.as_str().unwrap_or("metadata.name").trim_start_matches('.').split('.');
    let plain = steps.take_while(|step| step.chars().all(char::is_alphabetic));
    plain.take(3).flat_map(|step| ["/", step]).collect()
}

/// A field spec has a kind and a path with slashes. It tells a transformer of a field that it would not know.
fn of_field_specs(value: &Value, edits: &mut Vec<Edit>) {
    if let Some(path) = value["path"].as_str() {
        let steps = path.trim_start_matches('/').split('/').take(3);
        edits.push(Edit::new(value, vec![steps.flat_map(|step| ["/", step.trim_end_matches("[]")]).collect()]));
    }
    let members = value.as_object().into_iter().flat_map(|map| map.values());
    members.chain(items(value)).for_each(|child| of_field_specs(child, edits));
}
