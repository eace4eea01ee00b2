# Written by deploy/generate.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: neap:statefulset
  namespace: watched-namespace
rules:
- apiGroups:
  - apps
  resources:
  - statefulsets
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - apps
  resources:
  - statefulsets/status
  verbs:
  - patch
- apiGroups:
  - apps
  resources:
  - statefulsets/finalizers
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
  - create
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
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - neap.dev
  resources:
  - operations/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - pods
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
  - pods/proxy
  verbs:
  - get
  - create
  - update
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: neap:statefulset
  namespace: watched-namespace
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: neap:statefulset
subjects:
- kind: ServiceAccount
  name: neap
  namespace: neap-system
