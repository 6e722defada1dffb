# kn-usher beside Knative's own webhook. docs/install.md has the steps, and the components.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - chart/manifests/rbac.yaml
  - chart/manifests/rbac-certificates.yaml
  - deployment.yaml
  - chart/manifests/service.yaml
  - chart/manifests/webhooks.yaml
labels:
  - pairs:
      app.kubernetes.io/name: kn-usher
images:
  - name: kn-usher
    newName: kn-usher # Where you pushed it.
    newTag: 0.2.0
