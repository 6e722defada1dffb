# What the guards and the health reconciler need.
apiVersion: v1
kind: ServiceAccount
metadata: {name: kn-usher, namespace: kn-usher}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kn-usher}
rules:
  - apiGroups: [serving.knative.dev]
    resources: [services, routes, configurations, revisions, domainmappings]
    verbs: [list, watch]
  - apiGroups: [networking.internal.knative.dev]
    resources: [ingresses, clusterdomainclaims]
    verbs: [list, watch]
  - apiGroups: [operator.knative.dev]
    resources: [knativeservings]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services, namespaces, limitranges, resourcequotas, persistentvolumeclaims]
    verbs: [list, watch]
  # Neighbours. Without one of these rights, or of these kinds, the guards that read it are silent.
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies, ingresses], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [cert-manager.io], resources: [clusterissuers, certificates], verbs: [list, watch]}
  - {apiGroups: [security.istio.io], resources: [authorizationpolicies, peerauthentications], verbs: [list, watch]}
  - {apiGroups: [networking.istio.io], resources: [gateways, virtualservices], verbs: [list, watch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gateways], verbs: [list, watch]}
  # By name and not by namespace, as Knative's may not exist yet.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames:
      - config-autoscaler
      - config-certmanager
      - config-defaults
      - config-deployment
      - config-domain
      - config-features
      - config-gc
      - config-leader-election
      - config-logging
      - config-network
      - config-observability
      - config-tracing
      - config-contour
      - config-gateway
      - config-istio
      - config-kourier
    verbs: [list, watch]
  - apiGroups: [serving.knative.dev]
    resources: [services/status, routes/status, configurations/status, revisions/status, domainmappings/status]
    verbs: [patch]
  - apiGroups: [operator.knative.dev]
    resources: [knativeservings/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kn-usher}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kn-usher}
subjects: [{kind: ServiceAccount, name: kn-usher, namespace: kn-usher}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kn-usher, namespace: kn-usher}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kn-usher-health]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kn-usher, namespace: kn-usher}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kn-usher}
subjects: [{kind: ServiceAccount, name: kn-usher, namespace: kn-usher}]
