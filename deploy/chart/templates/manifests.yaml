{{- /* The objects that no value changes but for their namespace. */}}
{{- $files := list "rbac.yaml" "service.yaml" }}
{{- $files = append $files (.Values.certManager.enabled | ternary "cert-manager/certificate.yaml" "rbac-certificates.yaml") }}
{{- range $component := list "conversion" "reconcilers" "references" }}
{{- if (get $.Values $component).enabled }}
{{- $files = append $files (print $component "/rbac.yaml") }}
{{- end }}
{{- end }}
{{- range $files }}
{{- range include "kn-usher.objects" (list $ .) | fromYamlArray }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
