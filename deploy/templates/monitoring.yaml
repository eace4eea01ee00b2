{{- $labels := merge (dict) .Values.monitoring.labels (include "neap.labels" . | fromYaml) }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "neap.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "neap.selectorLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "neap.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "neap.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml (merge (dict) $labels (dict "grafana_dashboard" "1")) | nindent 4 }}
data:
  neap.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
