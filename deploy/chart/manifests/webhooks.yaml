# These fail open, so kn-usher can never take Knative down. A namespace opts out with kn-usher.io/ignore=true.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  # Sorts before Knative's webhook.serving.knative.dev, so the creator is back before Knative looks for it.
  name: kn-usher
  # Or AKS adds to the namespaceSelector, and the next server-side apply conflicts with it.
  annotations: {admissions.enforcer/disabled: "true"}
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
      matchExpressions: [{key: kn-usher.io/ignore, operator: NotIn, values: ["", "true"]}]
    # A call is made only when a guard could speak.
    matchConditions:
      - name: knativeserving-or-dropped-creator
        expression: >-
          request.resource.resource == 'knativeservings' ||
          ['serving.knative.dev/creator', 'serving.knative.dev/lastModifier'].exists(key,
          has(oldObject.metadata.annotations) && key in oldObject.metadata.annotations &&
          !(has(object.metadata.annotations) && key in object.metadata.annotations))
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
  # Or AKS adds to the namespaceSelector, and the next server-side apply conflicts with it.
  annotations: {admissions.enforcer/disabled: "true"}
webhooks:
  - name: validate.kn-usher.io
    clientConfig:
      service: {name: kn-usher, namespace: kn-usher, path: /validate}
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    namespaceSelector:
      matchExpressions: [{key: kn-usher.io/ignore, operator: NotIn, values: ["", "true"]}]
    # A call is made only when a guard could speak.
    matchConditions:
      - name: no-other-configmap
        expression: >-
          request.resource.resource != 'configmaps' || has(object.metadata.name) && object.metadata.name in [
          'config-autoscaler', 'config-certmanager', 'config-defaults', 'config-deployment', 'config-domain',
          'config-features', 'config-gc', 'config-leader-election', 'config-logging', 'config-network',
          'config-observability', 'config-tracing', 'config-contour', 'config-gateway', 'config-istio', 'config-kourier']
      - name: not-being-deleted
        expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
      - name: no-copy-of-a-service
        expression: >-
          !(request.resource.resource in ['routes', 'configurations'] && has(object.metadata.ownerReferences) &&
          object.metadata.ownerReferences.exists(owner, has(owner.controller) && owner.controller &&
          owner.kind == 'Service' && owner.apiVersion.startsWith('serving.knative.dev/')))
      # Well formed: a known routing state, and distinct Route names. Past 1,000 characters, kn-usher decides.
      - name: no-revision-with-well-formed-marks
        expression: >-
          request.resource.resource != 'revisions' || request.operation == 'DELETE' ||
          has(object.metadata.labels) && 'serving.knative.dev/routingState' in object.metadata.labels &&
          !(object.metadata.labels['serving.knative.dev/routingState'] in ['active', 'reserve', 'pending']) ||
          has(object.metadata.annotations) && 'serving.knative.dev/routes' in object.metadata.annotations &&
          [object.metadata.annotations['serving.knative.dev/routes']].exists(list, size(list) > 1000 ||
          [list.split(',')].exists(names, names.exists(name,
          !name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$') || names.indexOf(name) != names.lastIndexOf(name))))
    rules:
      - apiGroups: [operator.knative.dev]
        apiVersions: ["*"]
        resources: [knativeservings]
        operations: [CREATE, UPDATE]
      - apiGroups: [serving.knative.dev]
        apiVersions: ["*"]
        resources: [routes, configurations, domainmappings]
        operations: [CREATE, UPDATE]
      - apiGroups: [serving.knative.dev]
        apiVersions: ["*"]
        resources: [services, revisions]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE]
