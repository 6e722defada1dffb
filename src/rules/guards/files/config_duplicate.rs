guard! {
    /// The inputs of check hold two different ConfigMaps of one name, or KnativeServings
    ///
    /// A cluster has one of each of Knative's ConfigMaps. The same goes for KnativeServings whose `spec.config` or
    /// `spec.version` differ. Where plain folders hold several, `check` judges each object by the nearest, which is a
    /// guess. Within one file, build or declared environment, the last counts. Say which files go to which cluster with
    /// `[[environments]]` in `kn-usher.toml`, or choose the settings with `--config`.
    id: "config-duplicate",
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-features, namespace: knative-serving}
 data:
   kubernetes.podspec-tolerations: enabled
----
-apiVersion: v1
-kind: ConfigMap
-metadata: {name: config-features, namespace: knative-serving}
-data:
   kubernetes.podspec-nodeselector: enabled
",
}
