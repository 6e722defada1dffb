//! Whether a CRD names kn-usher as its converter, and what the CRD becomes without it.

use serde_json::{Value, json};

/// The CRDs whose objects `/convert` knows.
pub const CRDS: [&str; 2] = ["knativeservings.operator.knative.dev", "domainmappings.serving.knative.dev"];

/// The Service in front of `/convert`.
pub struct Converter<'a> {
    pub service: &'a str,
    pub namespace: &'a str,
}

impl Converter<'_> {
    /// The operator ships the KnativeServing CRD with a converter of its own, which is not ours to touch.
    pub fn is_named_by(&self, crd: &Value) -> bool {
        let client = &crd["spec"]["conversion"]["webhook"]["clientConfig"];
        let Some(address) = client["url"].as_str().and_then(|url| url.strip_prefix("https://")) else {
            return client["service"]["name"] == self.service && client["service"]["namespace"] == self.namespace;
        };
        let host = address.split([':', '/']).next().unwrap_or_default();
        host.split('.').zip([self.service, self.namespace, "svc"]).all(|(label, expected)| label == expected)
    }
}

/// The CRD with no converter, serving only the version that it stores. Fails with another version in which objects
/// may still be stored, as reading those without a converter would drop fields.
pub fn withdrawn(mut crd: Value) -> Result<Value, String> {
    let stored = crd["status"]["storedVersions"].as_array().cloned().unwrap_or_default();
    let versions = crd["spec"]["versions"].as_array_mut().into_iter().flatten();
    for version in versions.filter(|version| version["storage"] != true) {
        if stored.contains(&version["name"]) {
            return Err(version["name"].as_str().unwrap_or_default().to_owned());
        }
        // Not removed: server-side apply fails on an object whose managedFields name a version that its CRD lacks.
        version["served"] = false.into();
    }
    crd["spec"]["conversion"] = json!({"strategy": "None"});
    Ok(crd)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crd_names_us_by_service_or_by_url() {
        let is_ours = |client: Value| {
            let crd = json!({"spec": {"conversion": {"webhook": {"clientConfig": client}}}});
            Converter { service: "kn-usher", namespace: "ops" }.is_named_by(&crd)
        };
        assert!(is_ours(json!({"service": {"name": "kn-usher", "namespace": "ops"}})));
        assert!(is_ours(json!({"url": "https://kn-usher.ops.svc/convert"})));
        assert!(is_ours(json!({"url": "https://kn-usher.ops.svc.cluster.local:443/convert"})));
        assert!(!is_ours(json!({"service": {"name": "operator-webhook", "namespace": "ops"}})));
        assert!(!is_ours(json!({"service": {"name": "kn-usher", "namespace": "other"}})));
        assert!(!is_ours(json!({"url": "https://kn-usher.ops2.svc/convert"})));
        assert!(!is_ours(Value::Null));
    }

    #[test]
    fn a_version_that_may_be_stored_keeps_its_converter() {
        let crd = |stored: Value| {
            let versions = json!([{"name": "v1beta1", "storage": true, "served": true}, {"name": "v1alpha1"}]);
            json!({"spec": {"versions": versions}, "status": {"storedVersions": stored}})
        };
        assert_eq!(withdrawn(crd(json!(["v1alpha1", "v1beta1"]))), Err("v1alpha1".into()));
        let versions = withdrawn(crd(json!(["v1beta1"]))).unwrap()["spec"]["versions"].take();
        assert_eq!([&versions[0]["served"], &versions[1]["served"]], [true, false]);
    }
}
