# A private Service with a public DomainMapping. Its newest Revision crashes, and an older one serves.
apiVersion: v1
kind: List
items:
  - apiVersion: serving.knative.dev/v1
    kind: Service
    metadata:
      name: cart
      namespace: shop
      labels: {networking.knative.dev/visibility: cluster-local}
    spec:
      template:
        metadata:
          annotations: {serving.knative.dev/rollout-duration: 5m}
        spec: &pod
          containers: [{name: app, image: example.com/cart}]
    status:
      observedGeneration: 1
      conditions: &failed
        - {type: Ready, status: "False", reason: RevisionFailed, lastTransitionTime: "2026-01-01T00:00:00Z"}
      traffic: &traffic [{revisionName: cart-1, percent: 100}]
  - apiVersion: serving.knative.dev/v1
    kind: Configuration
    metadata:
      name: cart
      namespace: shop
      ownerReferences: &of-service [{apiVersion: serving.knative.dev/v1, kind: Service, name: cart, uid: a, controller: true}]
    status: {observedGeneration: 1, conditions: *failed, latestCreatedRevisionName: cart-2, latestReadyRevisionName: cart-1}
  - apiVersion: serving.knative.dev/v1
    kind: Route
    metadata: {name: cart, namespace: shop, ownerReferences: *of-service}
    status:
      observedGeneration: 1
      conditions: [{type: Ready, status: "True"}, {type: AllTrafficAssigned, status: "True"}]
      url: http://cart.shop.svc.cluster.local
      traffic: *traffic
  - apiVersion: serving.knative.dev/v1
    kind: Revision
    metadata:
      name: cart-1
      namespace: shop
      labels: &of-cart {serving.knative.dev/configuration: cart, serving.knative.dev/routingState: active}
      annotations: &marks {serving.knative.dev/routes: cart}
      ownerReferences: &of-configuration
        - {apiVersion: serving.knative.dev/v1, kind: Configuration, name: cart, uid: b, controller: true}
    spec: *pod
    status: &ready {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: serving.knative.dev/v1
    kind: Revision
    metadata: {name: cart-2, namespace: shop, labels: *of-cart, annotations: *marks, ownerReferences: *of-configuration}
    spec: *pod
    status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: ProgressDeadlineExceeded}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: cart-2-deployment
      namespace: shop
      ownerReferences: [{apiVersion: serving.knative.dev/v1, kind: Revision, name: cart-2, uid: c, controller: true}]
    spec:
      replicas: 1
      selector:
        matchLabels: &selected {serving.knative.dev/revision: cart-2}
      template: {metadata: {labels: *selected}, spec: *pod}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: cart-2-deployment-7d9c-abcde
      namespace: shop
      labels: *selected
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-2-deployment-7d9c, uid: d, controller: true}]
    spec: *pod
    status:
      containerStatuses:
        - name: app
          state: {waiting: {reason: CrashLoopBackOff}}
          lastState: {terminated: {reason: Error, exitCode: 1, message: "fatal: DATABASE_URL is not set\n"}}
  - apiVersion: serving.knative.dev/v1beta1
    kind: DomainMapping
    metadata: {name: shop.example.org, namespace: shop}
    spec:
      ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: cart}
    status: *ready
