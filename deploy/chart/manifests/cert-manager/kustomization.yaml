# cert-manager issues the certificate and publishes its CA. kn-usher loses its rights to Secrets and webhooks.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - certificate.yaml
patches:
  - path: deployment.yaml
  - target: {group: admissionregistration.k8s.io, name: kn-usher}
    patch: |
      - {op: add, path: /metadata/annotations/cert-manager.io~1inject-ca-from, value: kn-usher/kn-usher}
  - target: {group: rbac.authorization.k8s.io, name: kn-usher-certificates}
    patch: |
      {$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: Any, metadata: {name: any}}
