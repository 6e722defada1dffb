# Lets kn-usher report references to Secrets, ConfigMaps, ServiceAccounts and PersistentVolumeClaims that do not exist.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
