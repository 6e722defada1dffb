# While kn-usher cannot be reached, writes to Knative's objects are refused, those of its controller too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {group: admissionregistration.k8s.io, name: kn-usher}
    patch: |
      - {op: replace, path: /webhooks/0/failurePolicy, value: Fail}
      - {op: replace, path: /webhooks/0/timeoutSeconds, value: 10}
  - target: {kind: ValidatingWebhookConfiguration, name: kn-usher}
    path: own-config-maps.patch.yaml
