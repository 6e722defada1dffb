guard! {
    /// An object has not been ready for longer than the grace period
    ///
    /// `audit` names the root cause, as [`kn-usher explain`](troubleshooting.md) does. It reports a Service, Route,
    /// Configuration, DomainMapping or KnativeServing, and not again the objects that belong to it. `--grace` sets the
    /// period.
    id: "not-ready",
    needs: &[Cluster, Stored],
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 status:
   observedGeneration: 1
   conditions:
     - type: Ready
       lastTransitionTime: '2026-01-01T00:00:00Z'
-      status: 'False'
-      reason: NotOwned
-      message: There is an existing Route \"cart\" that we do not own.
+      status: 'True'
",
}
