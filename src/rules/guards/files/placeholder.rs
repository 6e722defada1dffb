guard! {
    /// A value is a placeholder that a cluster would refuse
    ///
    /// A value such as `${X}`, `{{ x }}`, `<+x>`, `<your-image>` or `ko://x`, or a name such as `APP_NAME`, is not known
    /// until a later step fills it in. Where a cluster would refuse the value as it stands, `check` gives this warning
    /// instead, and goes on to judge the rest of the object. Commands, arguments, variables, `_example` and the `{{ }}` of
    /// Knative's own templates are never placeholders. Set the rule to deny for manifests that should be fully rendered.
    id: "placeholder",
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata:
-  name: cart-${STAGE}
+  name: cart-test
 spec:
   traffic: [{configurationName: cart, percent: 100}]
",
}
