//! Which objects are Knative's, and whether a cluster serves their `apiVersion` and `kind`.

use crate::document::Path;
use crate::document::syntax::resemblance::{is_near, nearest};
use crate::document::syntax::{Listed, Quoted};
use crate::document::yaml::{Broken, Content, Node, Object};
use crate::finding::Message;
use crate::knative::Kind;
use crate::knative::config::ConfigMap;
use crate::knative::convert::upgrade::{can_upgrade, kind_meant};

/// The field at fault, and the message.
pub type Unserved = (Path, Message);

/// `None` for another project's object. One that was meant for Knative is Knative's, however it is misspelt.
pub fn of(object: &Object, knative_namespace: &str) -> Option<Result<Kind, Unserved>> {
    let (api_version, name) = (object.api_version, object.kind);
    if name == Kind::ConfigMap.name() {
        return (api_version == "v1" && configures_knative(object, knative_namespace)).then_some(Ok(Kind::ConfigMap));
    }
    if let Some(kind) = kind_meant(api_version, name) {
        return Some(if api_version == kind.api_version() { Ok(kind) } else { Err(wrong_version(kind, api_version)) });
    }
    if api_version.is_empty() {
        return lacks_version(object).map(Err);
    }
    let group = group_meant(api_version)?;
    if let Some(kind) = Kind::knatives().find(|kind| kind.name() == name) {
        return Some(Err(wrong_version(kind, api_version)));
    }
    let names = Vec::from_iter(Kind::knatives().filter(|kind| kind.group() == group).map(Kind::name));
    let meant = names.iter().copied().find(|known| known.eq_ignore_ascii_case(name));
    let message = match meant.or_else(|| nearest(name, names.iter().copied())) {
        _ if name.is_empty() => say!("the object has no kind", ("Add one, such as {}", Listed(&names))),
        Some(meant) => say!(("{group} has no kind {}", Quoted(name)), "Use {meant}"),
        None if group == Kind::Service.group() => {
            say!(("{group} has no kind {}", Quoted(name)), ("Use one of {}", Listed(&names)))
        }
        // The other groups have kinds that are not Serving's, such as KnativeEventing.
        None => return None,
    };
    Some(Err((Path::of_keys(&["kind"]), message)))
}

/// Knative Eventing and Tekton have ConfigMaps of the same names.
fn configures_knative(object: &Object, knative_namespace: &str) -> bool {
    let application = object.node.at(&["metadata", "labels"]).map_or("", |it| it.text_of("app.kubernetes.io/name"));
    let (name, namespace) = (object.metadata("name"), object.metadata("namespace"));
    match (application, namespace) {
        ("", "") => ConfigMap::named(name).is_some(),
        _ => name.starts_with("config-") && (application == "knative-serving" || namespace == knative_namespace),
    }
}

fn wrong_version(kind: Kind, api_version: &str) -> Unserved {
    let (written, current) = (Quoted(api_version), kind.api_version());
    let message = if kind_meant(api_version, kind.name()).is_some() && can_upgrade(kind, api_version) {
        say!("Knative no longer serves {kind} as {written}", "Run `kn-usher migrate` to rewrite it as {current}")
    } else {
        say!("Knative does not serve {kind} as {written}", "Use {current}")
    };
    (Path::of_keys(&["apiVersion"]), message)
}

/// The group of Knative's that an `apiVersion` names, or is a slip for.
pub fn group_meant(api_version: &str) -> Option<&'static str> {
    let written = api_version.split('/').next().unwrap_or_default().trim().to_ascii_lowercase();
    // Most objects stop here, before any comparison by edits.
    if !written.contains('.') || written.ends_with(".k8s.io") {
        return None;
    }
    let mut groups = Kind::knatives().map(|kind| kind.group()).filter(|group| !group.is_empty());
    groups.find(|group| written.starts_with(group.trim_end_matches("dev")) || is_near(&written, group))
}

/// Most YAML without an `apiVersion` is no manifest at all. This one has a kind of ours, or the key misspelt.
fn lacks_version(object: &Object) -> Option<Unserved> {
    let has_kind =
        Kind::knatives().find(|kind| kind.name() == object.kind).filter(|_| object.node.member("metadata").is_some());
    let misspelt = object.node.members().iter().find(|member| {
        is_near(&member.name.to_ascii_lowercase(), "apiversion")
            && group_meant(object.node.text_of(&member.name)).is_some()
    });
    let message = match (misspelt, has_kind) {
        (Some(member), _) => say!("the object has no apiVersion", ("Rename {} to apiVersion", Quoted(&member.name))),
        (None, Some(kind)) => {
            say!("the object has no apiVersion", ("For Knative's {kind}, add {}", kind.api_version()))
        }
        (None, None) => return None,
    };
    Some((Path::of_keys(&["apiVersion"]), message))
}

/// A sequence of objects, such as a JSON array, is no List.
pub fn bare_list(document: &Node) -> Option<Broken> {
    let is_ours = |item: &Node| group_meant(item.text_of("apiVersion")).is_some();
    (matches!(document.content, Content::List(_)) && document.items().iter().any(is_ours)).then(|| Broken {
        span: document.span.clone(),
        message: "kubectl does not read a bare list of objects. Separate them with ---, or put them under the items \
                  of a List"
            .to_owned(),
    })
}
