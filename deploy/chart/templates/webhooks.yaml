{{- /* No caBundle is rendered, so Helm, Argo CD and Flux all leave that field to kn-usher or cert-manager. */}}
{{- range include "kn-usher.objects" (list . "webhooks.yaml") | fromYamlArray }}
{{- if $.Values.certManager.enabled }}
{{- $_ := merge .metadata (dict "annotations" (dict "cert-manager.io/inject-ca-from" (print $.Release.Namespace "/kn-usher"))) }}
{{- end }}
{{- if eq $.Values.failurePolicy "Fail" }}
{{- $_ := mergeOverwrite (first .webhooks) (dict "failurePolicy" "Fail" "timeoutSeconds" 10) }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
