guard! {
    /// A map has the same key twice
    ///
    /// kubectl keeps the last value and drops the earlier one without a word, with everything under it. A key that
    /// overrides one from a `<<` merge is no duplicate.
    id: "duplicate-key",
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata:
   name: cart
   labels:
     networking.knative.dev/visibility: cluster-local
-  labels:
     team: shop
 spec:
   traffic: [{configurationName: cart, percent: 100}]
",
}
