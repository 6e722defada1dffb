{{/* The namespaceSelector's expressions for a label selector, as a JSON list. */}}
{{- define "kn-usher.expressions" -}}
{{- $expressions := list }}
{{- range regexFindAll `[^,(]+(\([^)]*\))?` . -1 }}
{{- $text := trim . }}
{{- $key := regexFind `[^\s!=(]+` $text }}
{{- if contains "(" $text }}
{{- $values := regexFind `\(.*` $text | trimAll "()" | nospace | splitList "," }}
{{- $expressions = append $expressions (dict "key" $key "operator" (regexMatch `\snotin\s*\(` $text | ternary "NotIn" "In") "values" $values) }}
{{- else if contains "=" $text }}
{{- $values := splitList "=" $text | last | trim | list }}
{{- $expressions = append $expressions (dict "key" $key "operator" (contains "!=" $text | ternary "NotIn" "In") "values" $values) }}
{{- else if $text }}
{{- $expressions = append $expressions (dict "key" $key "operator" (hasPrefix "!" $text | ternary "DoesNotExist" "Exists")) }}
{{- end }}
{{- end }}
{{- toJson $expressions }}
{{- end }}

{{/* CEL for a namespace that matches one of the first names and none of the second. Takes (list NAMES NAMES). */}}
{{- define "kn-usher.named" -}}
{{- range $position, $names := . }}
{{- if or (eq $position 0) $names }}
{{- if $position }} && !{{ end -}}
request.namespace.matches('^({{ join "|" $names | replace "." "[.]" | replace "*" ".*" }})$')
{{- end }}
{{- end }}
{{- end }}

{{/*
The namespaces whose entry of the policy has "limits", or "defaults". Takes (list $ KEY), and gives a JSON list with one
item for each webhook: its `names` in CEL and, if the entry has a selector, its `expressions`. All entries without a
selector share one. A matchCondition cannot see labels, so an earlier entry with a selector takes nothing away.
*/}}
{{- define "kn-usher.scopes" -}}
{{- $root := first . }}
{{- $key := last . }}
{{- /* Through tpl, so that only those who have a policy need a Helm that has fromToml. */}}
{{- $policy := tpl "{{ fromToml .Values.policy | toJson }}" $root | fromJson }}
{{- with $policy.Error }}{{ fail (print "policy is not valid TOML: " .) }}{{ end }}
{{- $scopes := list }}
{{- $byName := list }}
{{- $earlier := list }}
{{- range $policy.namespaces }}
{{- $names := hasKey . "names" | ternary .names (list "*") }}
{{- $named := include "kn-usher.named" (list $names $earlier) }}
{{- $rules := .rules | default dict }}
{{- $everywhere := $policy.rules | default dict }}
{{- $level := coalesce (get $rules "namespace-limit") $rules.namespace $rules.all (get $everywhere "namespace-limit") $everywhere.namespace $everywhere.all "deny" }}
{{- /* A limit that only warns is no reason to fail closed. */}}
{{- $has := and (get . $key) (or (ne $key "limits") (and (eq $level "deny") (not $root.Values.warnOnly))) }}
{{- if and $has .selector }}
{{- $scopes = append $scopes (dict "names" $named "expressions" (include "kn-usher.expressions" .selector | fromJsonArray)) }}
{{- else if $has }}
{{- $byName = append $byName $named }}
{{- else if not .selector }}
{{- $earlier = concat $earlier $names }}
{{- end }}
{{- end }}
{{- with $byName }}
{{- $scopes = prepend $scopes (dict "names" (join " || " .)) }}
{{- end }}
{{- toJson $scopes }}
{{- end }}

{{/* Adds the webhooks that the policy needs to a webhook configuration. Takes (list $ CONFIGURATION). */}}
{{- define "kn-usher.addPolicyWebhooks" -}}
{{- $root := first . }}
{{- $configuration := last . }}
{{- $main := first $configuration.webhooks }}
{{- $key := eq $configuration.kind "ValidatingWebhookConfiguration" | ternary "limits" "defaults" }}
{{- range $position, $scope := include "kn-usher.scopes" (list $root $key) | fromJsonArray }}
{{- $webhook := mergeOverwrite (deepCopy $main) (get (include "kn-usher.file" (list $root "policy/webhooks.yaml") | fromYaml) $key) }}
{{- $_ := set $webhook "name" (printf "%s-%d.kn-usher.io" $key $position) }}
{{- $_ := set $webhook.namespaceSelector "matchExpressions" (concat $main.namespaceSelector.matchExpressions ($scope.expressions | default list)) }}
{{- $covered := $scope.names }}
{{- if eq $key "limits" }}
{{- /* Knative and kn-usher must be able to start, and Knative to run, while kn-usher is down. */}}
{{- $knative := $root.Values.knative.namespace }}
{{- $covered = printf "(%s) && !(request.namespace in ['%s', '%s']) && request.userInfo.username != 'system:serviceaccount:%s:controller'" $covered $knative $root.Release.Namespace $knative }}
{{- if not $scope.expressions }}
{{- $rest := printf "request.resource.group != 'serving.knative.dev' || request.operation == 'DELETE' || !(%s)" $covered }}
{{- $_ := set $main "matchConditions" (append $main.matchConditions (dict "name" "not-sent-for-its-limits" "expression" $rest)) }}
{{- end }}
{{- end }}
{{- $_ := set $webhook "matchConditions" (append $webhook.matchConditions (dict "name" (print "namespace-has-" $key) "expression" $covered)) }}
{{- $_ := set $configuration "webhooks" (append $configuration.webhooks $webhook) }}
{{- end }}
{{- end }}
