//! `config-defaults`.

use super::table::defaults::*;
use super::validate::Data;
use super::{Key, Values};
use crate::document::Field;
use crate::document::syntax::quantity::Quantity;
use crate::document::syntax::template::{Input, Template, TemplateError};

/// Each key, with its place in a container's `resources`.
pub const RESOURCES: &[(&str, &str, &Key)] = &[
    ("requests", "cpu", CPU_REQUEST),
    ("requests", "memory", MEMORY_REQUEST),
    ("requests", "ephemeral-storage", STORAGE_REQUEST),
    ("limits", "cpu", CPU_LIMIT),
    ("limits", "memory", MEMORY_LIMIT),
    ("limits", "ephemeral-storage", STORAGE_LIMIT),
];

pub struct Defaults {
    pub timeout: i64,
    pub max_timeout: i64,
    pub response_start_timeout: i64,
    pub idle_timeout: i64,
    pub container_name: NameTemplate,
    pub init_container_name: NameTemplate,
    pub concurrency: i64,
    pub max_concurrency: i64,
    pub allows_unlimited_concurrency: bool,
    /// `None` leaves it to Kubernetes.
    pub service_links: Option<bool>,
    /// Such as `("limits", "cpu", "500m")`.
    pub resources: Vec<(&'static str, &'static str, String)>,
}

impl Defaults {
    pub(super) fn new(values: Values) -> Self {
        let integer = |key| values.get(key).integer().unwrap_or_default();
        let resources = RESOURCES.iter().filter_map(|(section, resource, key)| {
            Some((*section, *resource, Quantity::parse(values.get(key).text)?.stored().into()))
        });
        Self {
            timeout: integer(TIMEOUT),
            max_timeout: integer(MAX_TIMEOUT),
            response_start_timeout: integer(RESPONSE_START_TIMEOUT),
            idle_timeout: integer(IDLE_TIMEOUT),
            max_concurrency: integer(MAX_CONCURRENCY),
            concurrency: integer(CONCURRENCY),
            allows_unlimited_concurrency: values.get(ALLOW_CONCURRENCY_ZERO).is_on(),
            container_name: NameTemplate(values.get(CONTAINER_NAME).template()),
            init_container_name: NameTemplate(values.get(INIT_CONTAINER_NAME).template()),
            service_links: values.get(SERVICE_LINKS).word().parse().ok(),
            resources: resources.collect(),
        }
    }
}

pub(super) fn validate(data: &mut Data) {
    // After a fault a bound stands at its widest, so that the keys under it are not blamed too.
    let max = data.integer(MAX_TIMEOUT).unwrap_or(i64::MAX);
    let allowed = format_args!("at most max-revision-timeout-seconds, which is {max}");
    let timeout = data.bounded(TIMEOUT, |seconds| seconds > max, allowed).unwrap_or(i64::MAX);
    for key in [RESPONSE_START_TIMEOUT, IDLE_TIMEOUT] {
        let allowed = format_args!("at most revision-timeout-seconds, which is {timeout}");
        data.bounded(key, |seconds| seconds > timeout.max(0), allowed);
    }
    let max = data.integer(MAX_CONCURRENCY).unwrap_or(i64::MAX);
    let allowed = format_args!("0 to container-concurrency-max-limit, which is {max}");
    data.bounded(CONCURRENCY, |count| !(0..=max).contains(&count), allowed);

    let no_metadata = Field::absent(data.fields);
    for key in [CONTAINER_NAME, INIT_CONTAINER_NAME] {
        data.try_template(key, |template| {
            let name = NameTemplate(template).render(no_metadata);
            name.map(drop).map_err(|error| say!("fails: {error}", "It can use an object's metadata, such as .Name"))
        });
    }
}

/// Makes a container's name from the metadata of its Service or Configuration.
pub struct NameTemplate(Template);

impl NameTemplate {
    pub fn render(&self, metadata: Field) -> Result<String, TemplateError> {
        let text = |name| Input::Text(metadata.find(name).map_or("", Field::text));
        let entries = |name| move || metadata.get(name).members().map(|(key, value)| (key, value.text())).collect();
        let finalizers = || metadata.get("finalizers").items().map(Field::text).collect();
        let owners = || {
            let parts = [("APIVersion", "apiVersion"), ("Kind", "kind"), ("Name", "name"), ("UID", "uid")];
            let owners = metadata.get("ownerReferences").items();
            owners.map(|owner| parts.map(|(field, key)| (field, owner.get(key).text())).into()).collect()
        };
        self.0.render(&[
            ("Name", text("name")),
            ("Namespace", text("namespace")),
            ("GenerateName", text("generateName")),
            ("UID", text("uid")),
            ("ResourceVersion", text("resourceVersion")),
            ("SelfLink", text("selfLink")),
            ("Generation", Input::Integer(metadata.get("generation").as_i64().unwrap_or(0))),
            ("CreationTimestamp", text("creationTimestamp")),
            ("DeletionTimestamp", text("deletionTimestamp")),
            ("Finalizers", Input::Texts(&finalizers)),
            ("OwnerReferences", Input::Structs(&owners)),
            ("Labels", Input::Map(&entries("labels"))),
            ("Annotations", Input::Map(&entries("annotations"))),
        ])
    }
}
