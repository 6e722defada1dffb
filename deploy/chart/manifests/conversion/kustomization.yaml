# Lets kn-usher keep the caBundle of the two CRDs current. The CRDs belong to Knative, so they are patched, not
# applied: see docs/conversion.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - path: deployment.yaml
