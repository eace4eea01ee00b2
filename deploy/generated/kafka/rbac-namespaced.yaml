# Written by deploy/generate.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: neap:kafka
  namespace: watched-namespace
rules:
- apiGroups:
  - apps.neap.dev
  resources:
  - kafkaclusters
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - apps.neap.dev
  resources:
  - kafkaclusters/status
  verbs:
  - patch
- apiGroups:
  - apps.neap.dev
  resources:
  - kafkaclusters/finalizers
  verbs:
  - update
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - apps
  resources:
  - controllerrevisions
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - configmaps
  - persistentvolumeclaims
  - pods
  - secrets
  - services
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
- apiGroups:
  - neap.dev
  resources:
  - operations
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - delete
- apiGroups:
  - neap.dev
  resources:
  - operations/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - pods/exec
  verbs:
  - get
  - create
- apiGroups:
  - ""
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: neap:kafka
  namespace: watched-namespace
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: neap:kafka
subjects:
- kind: ServiceAccount
  name: neap
  namespace: neap-system
