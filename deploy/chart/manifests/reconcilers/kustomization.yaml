# Runs the labeler and the DomainMapping reconciler. They stand by while Knative's controller holds their Leases.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - path: deployment.yaml
