//! `config-defaults`.

use super::data::{BOOLEAN, Data, INT64, QUANTITY};
use crate::json::Field;
use crate::syntax::template::{Input, Template, TemplateError};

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
    pub(super) fn parse(data: &mut Data) -> Self {
        // After a fault a bound stands at its widest, so that the keys under it are not blamed too.
        let max_timeout =
            data.bounded(&["max-revision-timeout-seconds"], &INT64, 600, |_| false, "").unwrap_or(i64::MAX);
        let allowed = format_args!("at most max-revision-timeout-seconds, which is {max_timeout}");
        let timeout =
            data.bounded(&["revision-timeout-seconds"], &INT64, 300, |seconds| seconds > max_timeout, allowed);
        let timeout = timeout.unwrap_or(i64::MAX);
        let mut shorter_timeout = |key, default| {
            let allowed = format_args!("at most revision-timeout-seconds, which is {timeout}");
            data.bounded(&[key], &INT64, default, |seconds| seconds > timeout.max(0), allowed).unwrap_or(default)
        };
        let response_start_timeout = shorter_timeout("revision-response-start-timeout-seconds", timeout);
        let idle_timeout = shorter_timeout("revision-idle-timeout-seconds", 0);

        let max_concurrency =
            data.bounded(&["container-concurrency-max-limit"], &INT64, 1000, |limit| limit < 1, "1 or more");
        let max_concurrency = max_concurrency.unwrap_or(i64::MAX);
        let allowed = format_args!("0 to container-concurrency-max-limit, which is {max_concurrency}");
        let is_wrong = |count| !(0..=max_concurrency).contains(&count);
        Self {
            timeout,
            max_timeout,
            response_start_timeout,
            idle_timeout,
            max_concurrency,
            concurrency: data.bounded(&["container-concurrency"], &INT64, 0, is_wrong, allowed).unwrap_or(0),
            allows_unlimited_concurrency: data.read(&["allow-container-concurrency-zero"], &BOOLEAN).unwrap_or(true),
            container_name: NameTemplate::parse(data, "container-name-template", "user-container"),
            init_container_name: NameTemplate::parse(data, "init-container-name-template", "init-container"),
            service_links: data
                .fields
                .find("enable-service-links")
                .map_or(Some(false), |field| field.text().to_lowercase().parse().ok()),
            resources: resources(data),
        }
    }
}

fn resources(data: &mut Data) -> Vec<(&'static str, &'static str, String)> {
    let mut resources = Vec::new();
    for (section, suffix) in [("requests", "request"), ("limits", "limit")] {
        for resource in ["cpu", "memory", "ephemeral-storage"] {
            let quantity = data.read(&[&format!("revision-{resource}-{suffix}")], &QUANTITY);
            resources.extend(quantity.map(|quantity| (section, resource, quantity)));
        }
    }
    resources
}

/// Makes a container's name from the metadata of its Service or Configuration.
pub struct NameTemplate(Template);

impl NameTemplate {
    fn parse(data: &mut Data, key: &str, default: &'static str) -> Self {
        let written = data.fields.find(key).and_then(|field| {
            let template = Self(data.template(field, field.text())?);
            if let Err(error) = template.render(Field::absent(field)) {
                data.report.error(
                    field,
                    format_args!("{field} fails: {error}. It can use an object's metadata, such as .Name"),
                );
            }
            Some(template)
        });
        written.unwrap_or_else(|| Self(Template::built_in(default)))
    }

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
