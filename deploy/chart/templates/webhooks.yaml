{{- /* No caBundle is rendered, so Helm, Argo CD and Flux all leave that field to kn-usher or cert-manager. */}}
{{- range include "kn-usher.objects" (list . "webhooks.yaml") | fromYamlArray }}
{{- if $.Values.certManager.enabled }}
{{- $_ := merge .metadata (dict "annotations" (dict "cert-manager.io/inject-ca-from" (print $.Release.Namespace "/kn-usher"))) }}
{{- end }}
{{- if eq $.Values.failurePolicy "Fail" }}
{{- $_ := mergeOverwrite (first .webhooks) (dict "failurePolicy" "Fail" "timeoutSeconds" 10) }}
{{- if eq .kind "ValidatingWebhookConfiguration" }}
{{- $own := (include "kn-usher.file" (list $ "fail-closed/own-config-maps.patch.yaml") | fromYamlArray | first).value }}
{{- $_ := set $own "expression" (replace "namespace == 'knative-serving'" (printf "namespace == '%s'" $.Values.knative.namespace) $own.expression) }}
{{- $_ := set (first .webhooks) "matchConditions" (append (first .webhooks).matchConditions $own) }}
{{- end }}
{{- end }}
{{- if $.Values.policy }}
{{- include "kn-usher.addPolicyWebhooks" (list $ .) }}
{{- end }}
---
{{ toYaml . }}
{{- end }}
