//! An object of any kind, kept as text. One type for all kinds compiles kube's machinery once, and no object, however
//! odd, can fail to decode and stall its watch.

use std::borrow::Cow;

use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use kube::{Api, Client, Resource};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::document::Document;
use crate::knative::Kind;

/// With `METADATA_ONLY`, the API server is asked to leave out the rest.
#[derive(Clone, Debug)]
pub struct Raw<const METADATA_ONLY: bool = false> {
    /// Only what kube's watcher needs.
    metadata: ObjectMeta,
    json: Box<RawValue>,
}

impl<const METADATA_ONLY: bool> Raw<METADATA_ONLY> {
    pub fn of(value: &Value) -> kube::Result<Self> {
        Self::deserialize(value).map_err(kube::Error::SerdeError)
    }

    /// Empty for an object past the limits of a document.
    pub fn document(&self) -> Document<'_> {
        Document::parse(self.json.get()).unwrap_or_default()
    }

    pub fn owned_document(&self) -> Document<'static> {
        self.document().into_owned()
    }

    /// The whole object, `managedFields` included.
    pub fn to_value(&self) -> Value {
        serde_json::from_str(self.json.get()).unwrap_or_default()
    }
}

pub fn resource(api_version: &str, kind: &str, plural: &str) -> ApiResource {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let [group, version, api_version, kind, plural] = [group, version, api_version, kind, plural].map(String::from);
    ApiResource { group, version, api_version, kind, plural }
}

pub fn api_of<const METADATA_ONLY: bool>(client: &Client, kind: Kind, namespace: &str) -> Api<Raw<METADATA_ONLY>> {
    api(client, &resource(kind.api_version(), kind.name(), kind.plural()), namespace)
}

/// An empty namespace means all of them, or a kind that has none.
pub fn api<const METADATA_ONLY: bool>(
    client: &Client,
    resource: &ApiResource,
    namespace: &str,
) -> Api<Raw<METADATA_ONLY>> {
    match namespace {
        "" => Api::all_with(client.clone(), resource),
        _ => Api::namespaced_with(client.clone(), namespace, resource),
    }
}

impl<'de, const METADATA_ONLY: bool> Deserialize<'de> for Raw<METADATA_ONLY> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        struct Head {
            metadata: Metadata,
        }
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            name: Option<String>,
            resource_version: Option<String>,
        }
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let Metadata { name, resource_version } = serde_json::from_str::<Head>(json.get()).unwrap_or_default().metadata;
        Ok(Self { metadata: ObjectMeta { name, resource_version, ..ObjectMeta::default() }, json })
    }
}

impl Serialize for Raw {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl<const METADATA_ONLY: bool> Resource for Raw<METADATA_ONLY> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.kind)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.group)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.version)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.plural)
    }

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
