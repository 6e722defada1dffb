{{- with .Values.policy }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: kn-usher-policy
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "kn-usher.labels" $ | nindent 4 }}
data:
  kn-usher.toml: {{ toJson . }}
{{- end }}
