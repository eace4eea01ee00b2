{{- define "shop.pod" -}}
terminationGracePeriodSeconds: 0
containers:
  - {name: main, image: "{{ index . 0 }}", command: [sh, -c, {{ index . 1 | quote }}]}
{{- end }}
