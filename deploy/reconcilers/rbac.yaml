apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kn-usher-reconcilers, labels: {app.kubernetes.io/name: kn-usher}}
rules:
  - apiGroups: [serving.knative.dev]
    resources: [routes, configurations, revisions, domainmappings]
    verbs: [patch]
  - apiGroups: [serving.knative.dev, ""]
    resources: [services]
    verbs: [get]
  - apiGroups: [serving.knative.dev]
    resources: [routes]
    verbs: [get]
  # For blockOwnerDeletion, where the API server enforces owner references.
  - apiGroups: [serving.knative.dev]
    resources: [domainmappings/finalizers]
    verbs: [update]
  - apiGroups: [networking.internal.knative.dev]
    resources: [ingresses, certificates]
    verbs: [list, watch, create, patch]
  - apiGroups: [networking.internal.knative.dev]
    resources: [clusterdomainclaims]
    verbs: [get, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kn-usher-reconcilers, labels: {app.kubernetes.io/name: kn-usher}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kn-usher-reconcilers}
subjects: [{kind: ServiceAccount, name: kn-usher, namespace: kn-usher}]
---
# Whatever declares itself a target for Knative.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kn-usher-addressables, labels: {app.kubernetes.io/name: kn-usher}}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {duck.knative.dev/addressable: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kn-usher-addressables, labels: {app.kubernetes.io/name: kn-usher}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kn-usher-addressables}
subjects: [{kind: ServiceAccount, name: kn-usher, namespace: kn-usher}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kn-usher-reconcilers, namespace: knative-serving, labels: {app.kubernetes.io/name: kn-usher}}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kn-usher-reconcilers, namespace: knative-serving, labels: {app.kubernetes.io/name: kn-usher}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kn-usher-reconcilers}
subjects: [{kind: ServiceAccount, name: kn-usher, namespace: kn-usher}]
