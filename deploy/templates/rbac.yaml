{{- /* What the controller needs for itself. Each policy brings its own roles. */ -}}
{{- $name := include "neap.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "neap.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}

{{- $leases := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") }}
{{- $own := list (merge (dict "verbs" (list "create")) $leases) }}
{{- $own = append $own (merge (dict "verbs" (list "get" "update") "resourceNames" (list $name)) $leases) }}

{{- if .Values.policyObjects }}
{{- $own = append $own (dict "apiGroups" (list "apps") "resources" (list "controllerrevisions") "verbs" (list "list" "watch" "create" "delete")) }}
{{- $read := dict "apiGroups" (list "neap.dev") "resources" (list "policies") "verbs" (list "list" "watch") }}
{{- $report := dict "apiGroups" (list "neap.dev") "resources" (list "policies/status") "verbs" (list "patch") }}
{{- include "neap.role" (dict "root" . "name" (include "neap.rolePrefix" .) "rules" (list $read $report)) }}
{{- end }}

{{- include "neap.role" (dict "root" . "name" $name "namespace" .Release.Namespace "rules" $own) }}

{{- if and .Values.watchNamespace .Values.watchNodes }}
{{- $nodes := dict "apiGroups" (list "") "resources" (list "nodes") "verbs" (list "get" "list" "watch") }}
{{- include "neap.role" (dict "root" . "name" (print (include "neap.rolePrefix" .) "-nodes") "rules" (list $nodes)) }}
{{- end }}
