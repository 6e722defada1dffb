{{- if .Values.monitoring.enabled }}
{{- range list "monitoring/scrape.yaml" "monitoring/alerts.yaml" }}
{{- range include "kn-usher.objects" (list $ .) | fromYamlArray }}
{{- $_ := mergeOverwrite .metadata.labels ($.Values.monitoring.labels | default dict) }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kn-usher-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kn-usher.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  kn-usher.json: {{ .Files.Get "manifests/monitoring/dashboard.json" | quote }}
{{- end }}
