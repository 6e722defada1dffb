# How the webhooks for a policy differ from those in ../webhooks.yaml. The chart adds their namespaces.
defaults:
  # Knative's own defaulting always follows, and would bring on a second call.
  reinvocationPolicy: Never
  matchConditions:
    - name: new-or-defaulted
      expression: >-
        oldObject == null || has(oldObject.metadata.annotations) && 'kn-usher.io/defaulted' in oldObject.metadata.annotations
    - name: no-copy-of-a-service
      expression: >-
        !(request.resource.resource == 'routes' && has(object.metadata.ownerReferences) &&
        object.metadata.ownerReferences.exists(owner, has(owner.controller) && owner.controller &&
        owner.kind == 'Service' && owner.apiVersion.startsWith('serving.knative.dev/')))
  rules:
    - apiGroups: [serving.knative.dev]
      apiVersions: ["*"]
      resources: [services, routes, domainmappings]
      operations: [CREATE, UPDATE]
limits:
  # A limit that lapses while kn-usher is down is none.
  failurePolicy: Fail
  timeoutSeconds: 10
  matchConditions:
    - name: not-being-deleted
      expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
  rules:
    - apiGroups: [serving.knative.dev]
      apiVersions: ["*"]
      resources: [services, routes, configurations, revisions, domainmappings]
      operations: [CREATE, UPDATE]
