# Written by deploy/generate.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: neap:zookeeper
  namespace: watched-namespace
rules:
- apiGroups:
  - apps.neap.dev
  resources:
  - zookeeperclusters
  verbs:
  - get
  - list
  - watch
  - patch
- apiGroups:
  - apps.neap.dev
  resources:
  - zookeeperclusters/status
  verbs:
  - patch
- apiGroups:
  - apps.neap.dev
  resources:
  - zookeeperclusters/finalizers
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
  name: neap:zookeeper
  namespace: watched-namespace
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: neap:zookeeper
subjects:
- kind: ServiceAccount
  name: neap
  namespace: neap-system
