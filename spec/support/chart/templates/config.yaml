apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data:
  start.sh: |
    echo "${HOME:-/} $${literal} ${spec.image} $(date) @name@"
  port: "8080"
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: "correct ${horse}"}
---
apiVersion: v1
kind: Secret
metadata: {name: filled-later}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "{{ .Release.Namespace }}"}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "{{ .Release.Namespace }}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{{ .Release.Namespace }}"}
subjects:
  - {kind: ServiceAccount, name: shop, namespace: "{{ .Release.Namespace }}"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: "{{ .Release.Namespace }}"}
webhooks:
  - name: check.spec.neap.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: web, namespace: "{{ .Release.Namespace }}"}
