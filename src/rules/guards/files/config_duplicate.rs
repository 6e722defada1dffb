guard! {
    /// The inputs of check hold two different ConfigMaps of one name, or KnativeServings
    ///
    /// A cluster has one of each of Knative's ConfigMaps, so `check` judges every object by the last one that it reads.
    /// The same goes for KnativeServings whose `spec.config` or `spec.version` differ.
    /// In a repository with a folder for each environment, production may then be judged by staging's settings. Check
    /// each environment in a run of its own, or choose the settings with `--config`.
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
