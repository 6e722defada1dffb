# kn-usher asks for metadata only, but RBAC cannot hold it to that: the right to list Secrets is the right to read them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kn-usher-references, labels: {app.kubernetes.io/name: kn-usher}}
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps, serviceaccounts]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kn-usher-references, labels: {app.kubernetes.io/name: kn-usher}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kn-usher-references}
subjects: [{kind: ServiceAccount, name: kn-usher, namespace: kn-usher}]
