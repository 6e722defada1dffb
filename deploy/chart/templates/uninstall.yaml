{{- /*
Removes what kn-usher wrote, which Helm does not know of. It runs after the release is deleted: by then the server has
lost its rights, and cannot write any of it again.

The capitals in Post-Delete keep Argo CD out of it: Helm ignores case, and Argo CD skips a hook whose type it does not
know. Argo CD 2.10 to 3.3 would create the ClusterRole again and again, and never finish deleting the Application.
*/}}
{{- $secrets := list "kn-usher-certs" }}
{{- if .Values.certManager.enabled }}
{{- $secrets = concat $secrets (list "kn-usher-ca" "kn-usher-tls") }}
{{- end }}

{{- define "kn-usher.uninstall.metadata" -}}
name: kn-usher-uninstall
labels: {{- include "kn-usher.labels" . | nindent 2 }}
annotations:
  helm.sh/hook: Post-Delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kn-usher.uninstall.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kn-usher.uninstall.metadata" . | nindent 2 }}
rules:
  - apiGroups: [serving.knative.dev, operator.knative.dev]
    resources: [services, routes, configurations, revisions, domainmappings, knativeservings]
    verbs: [list]
  - apiGroups: [serving.knative.dev, operator.knative.dev]
    resources:
      - services/status
      - routes/status
      - configurations/status
      - revisions/status
      - domainmappings/status
      - knativeservings/status
    verbs: [patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [knativeservings.operator.knative.dev, domainmappings.serving.knative.dev]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "kn-usher.uninstall.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kn-usher-uninstall}
subjects: [{kind: ServiceAccount, name: kn-usher-uninstall, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kn-usher.uninstall.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ toJson $secrets }}
    verbs: [delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kn-usher-health]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kn-usher.uninstall.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kn-usher-uninstall}
subjects: [{kind: ServiceAccount, name: kn-usher-uninstall, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kn-usher.uninstall.metadata" . | nindent 2 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 3
  template:
    metadata:
      # A mesh's sidecar would keep the Job from ending.
      labels:
        {{- merge (dict "app.kubernetes.io/name" "kn-usher-uninstall" "sidecar.istio.io/inject" "false") (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations: {linkerd.io/inject: disabled}
    spec:
      serviceAccountName: kn-usher-uninstall
      restartPolicy: Never
      {{- include "kn-usher.pod" . | nindent 6 }}
      containers:
        - name: clear-conditions
          {{- include "kn-usher.container" . | nindent 10 }}
          args: [clear-conditions]
        - name: clean-up
          {{- include "kn-usher.container" . | nindent 10 }}
          args:
            - clean-up
            - --namespace={{ .Release.Namespace }}
            {{- range $secrets }}
            - --secret={{ . }}
            {{- end }}
