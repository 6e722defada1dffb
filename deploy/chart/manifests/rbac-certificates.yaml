# What kn-usher needs to keep its own certificate. The cert-manager component removes all of it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kn-usher-certificates}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kn-usher]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kn-usher-certificates}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kn-usher-certificates}
subjects: [{kind: ServiceAccount, name: kn-usher, namespace: kn-usher}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kn-usher-certificates, namespace: kn-usher}
rules:
  # RBAC cannot limit a create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kn-usher-certs]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kn-usher-certificates, namespace: kn-usher}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kn-usher-certificates}
subjects: [{kind: ServiceAccount, name: kn-usher, namespace: kn-usher}]
