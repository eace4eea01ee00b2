{{- range $job := list
  (list "migrate" "pre-install,pre-upgrade" "5" "before-hook-creation")
  (list "prepare" "pre-install" "-1" "hook-succeeded")
  (list "announce" "post-install" "0" "before-hook-creation")
  (list "wipe" "pre-delete" "0" "hook-succeeded") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ index $job 0 }}
  annotations:
    helm.sh/hook: {{ index $job 1 }}
    helm.sh/hook-weight: "{{ index $job 2 }}"
    helm.sh/hook-delete-policy: {{ index $job 3 }}
spec:
  template:
    spec:
      restartPolicy: Never
      {{- include "shop.pod" (list $.Values.image "true") | nindent 6 }}
{{- end }}
