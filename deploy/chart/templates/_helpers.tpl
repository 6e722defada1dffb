{{/*
A cluster has one kn-usher, so no object is named after the release. Helm then refuses a second release, and the
mutating webhook's name always sorts before that of Knative's.
*/}}

{{- define "kn-usher.labels" -}}
app.kubernetes.io/name: kn-usher
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-_." | quote }}
{{- end }}

{{/* The text of a file in manifests/, with the namespace kn-usher changed to the release's. Takes (list $ FILE). */}}
{{- define "kn-usher.file" -}}
{{- $root := first . }}
{{- $namespace := $root.Release.Namespace }}
{{- $text := $root.Files.Get (print "manifests/" (last .)) | required (print "the chart lacks " (last .)) }}
{{- $text = regexReplaceAllLiteral `namespace: kn-usher\b` $text (print "namespace: " (quote $namespace)) }}
{{- $text | replace "kn-usher.kn-usher.svc" (printf "kn-usher.%s.svc" $namespace) }}
{{- end }}

{{/* The objects in that file, labelled and in their namespaces, as a YAML list. Takes (list $ FILE). */}}
{{- define "kn-usher.objects" -}}
{{- $root := first . }}
{{- $objects := list }}
{{- range regexSplit `(?m)^---\s*$` (include "kn-usher.file" .) -1 }}
{{- /* The release's namespace is quoted by now, so this cannot match it. */}}
{{- $object := replace "namespace: knative-serving" (print "namespace: " (quote $root.Values.knative.namespace)) . | fromYaml }}
{{- $_ := merge $object.metadata (dict "labels" (include "kn-usher.labels" $root | fromYaml)) }}
{{- $objects = append $objects $object }}
{{- end }}
{{- toYaml $objects }}
{{- end }}

{{/* What the server's Pods and the uninstall hook's share. */}}
{{- define "kn-usher.pod" -}}
# They would put variables of their own among our KN_USHER_ ones.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $.Values $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "kn-usher.container" -}}
{{- with .Values.image -}}
{{- $version := .digest | empty | ternary (print ":" (.tag | default $.Chart.AppVersion)) (print "@" .digest) -}}
image: {{ print .repository $version | quote }}
{{- with .pullPolicy }}
imagePullPolicy: {{ . }}
{{- end }}
{{- end }}
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
