# Stand-ins for the kinds of cert-manager and Istio, with no schemas.
apiVersion: v1
kind: List
items:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: clusterissuers.cert-manager.io}
    spec:
      group: cert-manager.io
      names: {kind: ClusterIssuer, plural: clusterissuers}
      scope: Cluster
      versions:
        - &open
          name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: certificates.cert-manager.io}
    spec:
      group: cert-manager.io
      names: {kind: Certificate, plural: certificates}
      scope: Namespaced
      versions: [{<<: *open, name: v1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: authorizationpolicies.security.istio.io}
    spec:
      group: security.istio.io
      names: {kind: AuthorizationPolicy, plural: authorizationpolicies}
      scope: Namespaced
      versions: [{<<: *open, name: v1beta1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gateways.networking.istio.io}
    spec:
      group: networking.istio.io
      names: {kind: Gateway, plural: gateways}
      scope: Namespaced
      versions: [{<<: *open, name: v1beta1}]
