# These fail open, so kn-usher can never take Knative down. A namespace opts out with the label kn-usher.io/ignore.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  # Sorts before Knative's webhook.serving.knative.dev, so the creator is back before Knative looks for it.
  name: kn-usher
webhooks:
  - name: mutate.kn-usher.io
    clientConfig:
      service: {name: kn-usher, namespace: kn-usher, path: /mutate}
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    reinvocationPolicy: IfNeeded
    namespaceSelector:
      matchExpressions: [{key: kn-usher.io/ignore, operator: DoesNotExist}]
    rules:
      - apiGroups: [operator.knative.dev]
        apiVersions: ["*"]
        resources: [knativeservings]
        operations: [CREATE, UPDATE]
      - apiGroups: [serving.knative.dev]
        apiVersions: ["*"]
        resources: [services, routes, configurations, domainmappings]
        operations: [UPDATE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kn-usher
webhooks:
  - name: validate.kn-usher.io
    clientConfig:
      service: {name: kn-usher, namespace: kn-usher, path: /validate}
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    namespaceSelector:
      matchExpressions: [{key: kn-usher.io/ignore, operator: DoesNotExist}]
    matchConditions:
      - name: no-other-configmap
        expression: request.resource.resource != 'configmaps' || object.metadata.name == 'config-network'
    rules:
      - apiGroups: [operator.knative.dev]
        apiVersions: ["*"]
        resources: [knativeservings]
        operations: [CREATE, UPDATE]
      - apiGroups: [serving.knative.dev]
        apiVersions: ["*"]
        resources: [services, routes, configurations, domainmappings]
        operations: [CREATE, UPDATE]
      - apiGroups: [serving.knative.dev]
        apiVersions: ["*"]
        resources: [revisions]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE]
