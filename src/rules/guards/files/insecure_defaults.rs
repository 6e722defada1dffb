guard! {
    /// A container leaves its securityContext to Kubernetes' defaults
    ///
    /// Knative's own webhook warns of every such container. `check` counts those objects in its summary, and gives a
    /// finding for each container only if you give this rule a level. That changes nothing in a cluster, where
    /// `secure-pod-defaults: enabled` in config-features makes Knative fill the fields in.
    id: "insecure-defaults",
    needs: &[Files],
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
+          securityContext:
+            allowPrivilegeEscalation: false
+            capabilities: {drop: [ALL]}
+            runAsNonRoot: true
+            seccompProfile: {type: RuntimeDefault}
",
}
