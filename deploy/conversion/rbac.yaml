apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kn-usher-conversion, labels: {app.kubernetes.io/name: kn-usher}}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [knativeservings.operator.knative.dev, domainmappings.serving.knative.dev]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kn-usher-conversion, labels: {app.kubernetes.io/name: kn-usher}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kn-usher-conversion
subjects:
  - kind: ServiceAccount
    name: kn-usher
    namespace: kn-usher
