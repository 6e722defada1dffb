guard! {
    /// The inputs of check hold no Knative object
    ///
    /// A wrong path, a failed render or a wide `--exclude` would otherwise look like a clean result. With
    /// `--fail-on-empty` this is an error.
    id: "nothing-checked",
    example: "
 apiVersion: v1
 kind: Namespace
 metadata: {name: shop}
+---
+apiVersion: serving.knative.dev/v1
+kind: Route
+metadata: {name: cart, namespace: shop}
+spec:
+  traffic: [{configurationName: cart, percent: 100}]
",
}
