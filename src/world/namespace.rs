//! What a namespace's labels ask of kn-usher.

use super::Entry;
use crate::knative::Object;

const IGNORE: &str = "kn-usher.io/ignore";

/// The same test as the `namespaceSelector` in the chart's `webhooks.yaml`.
pub fn has_opted_out(namespace: Entry) -> bool {
    matches!(namespace.document().root().labels().get(IGNORE).as_str(), Some("" | "true"))
}
