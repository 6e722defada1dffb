# Knative's kinds without their schemas, which is all that the tests need.
apiVersion: v1
kind: List
items:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: services.serving.knative.dev}
    spec:
      group: serving.knative.dev
      names: {kind: Service, plural: services, shortNames: [ksvc]}
      scope: Namespaced
      versions:
        - &open
          name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema:
            openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: routes.serving.knative.dev}
    spec:
      group: serving.knative.dev
      names: {kind: Route, plural: routes}
      scope: Namespaced
      versions: [{<<: *open, name: v1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: configurations.serving.knative.dev}
    spec:
      group: serving.knative.dev
      names: {kind: Configuration, plural: configurations}
      scope: Namespaced
      versions: [{<<: *open, name: v1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: revisions.serving.knative.dev}
    spec:
      group: serving.knative.dev
      names: {kind: Revision, plural: revisions}
      scope: Namespaced
      versions: [{<<: *open, name: v1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: domainmappings.serving.knative.dev}
    spec:
      group: serving.knative.dev
      names: {kind: DomainMapping, plural: domainmappings}
      scope: Namespaced
      versions: [{<<: *open, name: v1beta1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: ingresses.networking.internal.knative.dev}
    spec:
      group: networking.internal.knative.dev
      names: {kind: Ingress, plural: ingresses}
      scope: Namespaced
      versions: [{<<: *open, name: v1alpha1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: certificates.networking.internal.knative.dev}
    spec:
      group: networking.internal.knative.dev
      names: {kind: Certificate, plural: certificates}
      scope: Namespaced
      versions: [{<<: *open, name: v1alpha1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: clusterdomainclaims.networking.internal.knative.dev}
    spec:
      group: networking.internal.knative.dev
      names: {kind: ClusterDomainClaim, plural: clusterdomainclaims}
      scope: Cluster
      versions: [{<<: *open, name: v1alpha1}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: knativeservings.operator.knative.dev}
    spec:
      group: operator.knative.dev
      names: {kind: KnativeServing, plural: knativeservings}
      scope: Namespaced
      versions: [{<<: *open, name: v1beta1}]
