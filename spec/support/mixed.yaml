# Objects for `neap new --from`, each before what it needs.
apiVersion: example.com/v1
kind: Shop
metadata: {name: first, namespace: one}
spec:
  free:
    "${key}": 9007199254740993
    ratio: 0.1
    words: ["yes", "1e3", "0644", "2025-01-31", ""]
    empty: {list: [], map: {}}
---
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: end, namespace: one}
    spec:
      replicas: 2
      selector: {matchLabels: {app: end}}
      template:
        metadata: {labels: {app: end}}
        spec:
          containers:
            - {name: app, image: "localhost:5000/team/my-app:1", args: ["${PORT}", "$(PORT)"], resources: {}}
            - {name: proxy, image: "proxy@sha256:00"}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: 1-db, namespace: two}
    spec:
      replicas: 0
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {app: db}}
        spec: {containers: [{name: db, image: "localhost:5000/team/my-app:0"}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: scaled, namespace: two}
    spec:
      replicas: 3
      selector: {matchLabels: {app: scaled}}
      template:
        metadata: {labels: {app: scaled}}
        spec: {containers: [{name: proxy, image: "proxy@sha256:00"}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaled, namespace: two}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}
  maxReplicas: 5
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: two}
spec:
  ttlSecondsAfterFinished: 10
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: "localhost:5000/team/my-app:1"}]
---
apiVersion: v1
kind: Service
metadata: {name: front, namespace: one}
spec: {type: LoadBalancer, selector: {app: end}, ports: [{port: 443}]}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.figures.example.org}
spec:
  group: figures.example.org
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: front, namespace: one}
---
apiVersion: monitoring.example.org/v1
kind: ServiceMonitor
metadata: {name: front, namespace: one}
spec: {endpoints: [{port: metrics}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: two}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: text, namespace: one}
data:
  dollars: "${a} $${b} $$${c} ${"
  lines: "  indented\r\ntrailing \n\ttab ü\n\n"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: text, namespace: two}
binaryData: {logo: /wA=}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: one}
data: {password: aHVudGVyMg==}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "shop:view", namespace: two}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: default, namespace: one}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgetry.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Shop, plural: widgetry}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              description: Names such as ${this} are not filled in.
              properties:
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: Namespace
metadata: {name: one}
---
apiVersion: v1
kind: Namespace
metadata: {name: two}
