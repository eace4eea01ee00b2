{{- /* For each enabled policy: its roles and its CRD, from what deploy/generate wrote, and its Policy. */ -}}
{{- range $name, $policy := .Values.policies }}
{{- if $policy.enabled }}

{{- $rbac := $.Files.Get (printf "generated/%s/rbac%s.yaml" $name (ternary "" "-namespaced" (empty $.Values.watchNamespace))) }}
{{- if not $rbac }}
  {{- $shipped := list }}
  {{- range $path, $_ := $.Files.Glob "generated/*/rbac.yaml" }}
    {{- $shipped = append $shipped (base (dir $path)) }}
  {{- end }}
  {{- fail (printf "policies.%s: the shipped policies are %s" $name (join ", " $shipped)) }}
{{- end }}
{{- range splitList "\n---\n" $rbac }}
  {{- $role := fromYaml . }}
  {{- if $role.rules }}
    {{- $namespace := $role.metadata.namespace | default "" | replace "watched-namespace" $.Values.watchNamespace }}
    {{- $roleName := $role.metadata.name | trimPrefix "neap" | replace ":watched-namespace" ":beyond" }}
    {{- $roleName = print (include "neap.rolePrefix" $) $roleName }}
    {{- include "neap.role" (dict "root" $ "name" $roleName "namespace" $namespace "rules" $role.rules) }}
  {{- end }}
{{- end }}

{{- if not $policy.shared }}
{{- with $.Files.Get (printf "generated/%s/crd.yaml" $name) }}
---
{{ . }}
{{- end }}
{{- if $.Values.policyObjects }}
{{- if and $.Release.IsUpgrade ($.Capabilities.APIVersions.Has "neap.dev/v1") }}
  {{- $live := lookup "neap.dev/v1" "Policy" "" $name }}
  {{- $kept := eq (dig "metadata" "annotations" "helm.sh/resource-policy" "" $live) "keep" }}
  {{- $shipped := printf "return require(\"neap.policies.%s\")" $name }}
  {{- if and $kept (ne (dig "spec" "source" "" $live | trim) $shipped) }}
    {{- fail (printf "Policy %s now comes from `neap manifests`. To keep it, set policies.%s.shared=true. To go back to the shipped policy, first remove its annotation helm.sh/resource-policy." $name $name) }}
  {{- end }}
{{- end }}
---
apiVersion: neap.dev/v1
kind: Policy
metadata:
  name: {{ $name }}
  labels: {{- merge (dict) $.Values.policySelector (include "neap.labels" $ | fromYaml) | toYaml | nindent 4 }}
  {{- with $policy.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  source: |
    return require("neap.policies.{{ $name }}")
  {{- with $policy.params }}
  params: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $policy.rollout }}
  rollout: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}

{{- end }}
{{- end }}
