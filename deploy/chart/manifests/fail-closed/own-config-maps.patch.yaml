# Other projects use names such as config-logging too, and their writes must not depend on kn-usher.
- op: add
  path: /webhooks/0/matchConditions/-
  value:
    name: no-configmap-of-another-project
    expression: >-
      request.resource.resource != 'configmaps' || request.namespace == 'knative-serving' ||
      has(object.metadata.labels) && 'app.kubernetes.io/name' in object.metadata.labels &&
      object.metadata.labels['app.kubernetes.io/name'] == 'knative-serving'
