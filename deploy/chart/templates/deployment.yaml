{{- if and .Values.reconcilers.takeOver (not .Values.reconcilers.enabled) }}
{{- fail "reconcilers.takeOver has no effect alone. Set reconcilers.enabled too" }}
{{- end }}
{{- $levels := list }}
{{- range $id, $level := .Values.rules }}
{{- $levels = append $levels (printf "%s=%s" $id ($level | default "off")) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kn-usher
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kn-usher.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: kn-usher}
  template:
    metadata:
      labels: {{- merge (dict "app.kubernetes.io/name" "kn-usher") (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: kn-usher
      # The drain takes 30 s at most.
      terminationGracePeriodSeconds: 45
      {{- include "kn-usher.pod" . | nindent 6 }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: kn-usher
          {{- include "kn-usher.container" . | nindent 10 }}
          args: [serve]
          env:
            {{- if .Values.certManager.enabled }}
            - {name: KN_USHER_CERT_DIR, value: /certs}
            {{- end }}
            {{- if .Values.conversion.enabled }}
            - name: KN_USHER_CONVERSION_CRDS
              value: knativeservings.operator.knative.dev,domainmappings.serving.knative.dev
            {{- end }}
            {{- if .Values.reconcilers.enabled }}
            - {name: KN_USHER_RECONCILERS, value: "health,labeler,domain-mapping"}
            {{- end }}
            {{- if .Values.reconcilers.takeOver }}
            - {name: KN_USHER_TAKE_OVER, value: "true"}
            {{- end }}
            {{- if ne .Values.knative.namespace "knative-serving" }}
            - {name: KN_USHER_KNATIVE_NAMESPACE, value: {{ quote .Values.knative.namespace }}}
            {{- end }}
            {{- with .Values.knative.version }}
            - {name: KN_USHER_KNATIVE_VERSION, value: {{ quote . }}}
            {{- end }}
            {{- with $levels }}
            - {name: KN_USHER_RULES, value: {{ join "," . | quote }}}
            {{- end }}
            {{- if .Values.policy }}
            - {name: KN_USHER_POLICY, value: /policy/kn-usher.toml}
            {{- end }}
            {{- if .Values.warnOnly }}
            - {name: KN_USHER_WARN_ONLY, value: "true"}
            {{- end }}
            {{- with .Values.defaultIngressClass }}
            - {name: INGRESS_CLASS, value: {{ quote . }}}
            {{- end }}
            - {name: KN_USHER_LOG_FORMAT, value: {{ .Values.logFormat }}}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 2
            # On a busy node, the default of one second takes healthy Pods out of the Service.
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
      {{- if or .Values.certManager.enabled .Values.policy }}
          volumeMounts:
            {{- if .Values.certManager.enabled }}
            - {name: certs, mountPath: /certs, readOnly: true}
            {{- end }}
            {{- if .Values.policy }}
            - {name: policy, mountPath: /policy, readOnly: true}
            {{- end }}
      volumes:
        {{- if .Values.certManager.enabled }}
        - name: certs
          secret: {secretName: kn-usher-tls}
        {{- end }}
        {{- if .Values.policy }}
        - name: policy
          configMap: {name: kn-usher-policy}
        {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kn-usher
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kn-usher.labels" . | nindent 4 }}
spec:
  # Neither a single replica nor a broken one holds up a node's drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: kn-usher}
