//! What a namespace's labels ask of kn-usher, and of its Pods.

use super::labels::Labels;
use super::{Entry, Summary};
use crate::document::Field;
use crate::knative::Object;

const IGNORE: &str = "kn-usher.io/ignore";

/// The same test as the `namespaceSelector` in the chart's `webhooks.yaml`.
pub fn has_opted_out(namespace: Entry) -> bool {
    matches!(namespace.document().root().labels().get(IGNORE).as_str(), Some("" | "true"))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Namespace {
    pub labels: Labels,
    /// Whether OpenShift fills in its Pods' securityContext.
    pub is_openshifts: bool,
}

impl Summary for Namespace {
    fn read(object: Field) -> Self {
        let is_openshifts = object.annotations().members().any(|(key, _)| key.starts_with("openshift.io/"));
        Self { labels: Labels::read(object.labels()), is_openshifts }
    }
}
