-- A monitoring stack. Its files come in the order of their names, so objects precede their CRDs and namespace.
local function crd(kind)
  return ([[
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: PLURAL.watch.specs.neap.dev, creationTimestamp: null}
spec:
  group: watch.specs.neap.dev
  scope: Namespaced
  names: {kind: KIND, plural: PLURAL}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                version: {type: string}
                interval: {type: string, default: 30s}
                selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                endpoints: {type: array, items: {type: object, properties: {port: {type: string}}}}
status:
  acceptedNames: {kind: "", plural: ""}
  conditions: []
  storedVersions: []
]]):gsub("%u%u%u%u+", { KIND = kind, PLURAL = kind:lower() .. "s" })
end

return table.concat({
  [[
apiVersion: watch.specs.neap.dev/v1
kind: Collector
metadata: {name: main, namespace: $NAME}
spec: {version: $VERSION, selector: {}, endpoints: []}
---
apiVersion: v1
kind: Secret
metadata: {name: routes, namespace: $NAME}
stringData:
  routes.yaml: |
    receiver: nobody
---
apiVersion: v1
kind: ConfigMapList
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: board-a, namespace: $NAME}, data: {a.json: "{}"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: board-b, namespace: $NAME}, data: {b.json: "[]"}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: exporter, namespace: $NAME}
spec:
  selector: {matchLabels: {app: exporter}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 100%}}
  template:
    metadata: {labels: {app: exporter, version: $VERSION}}
    spec:
      terminationGracePeriodSeconds: 0
      tolerations: [{operator: Exists}]
      securityContext: {}
      containers: [{name: main, image: "$IMAGE", command: [sleep, "3600"], args: [], env: []}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: exporter, namespace: $NAME}
spec: {podSelector: {matchLabels: {app: exporter}}, policyTypes: [Egress, Ingress], egress: [{}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: main, namespace: $NAME}
spec: {minAvailable: 1, selector: {matchLabels: {app: collector}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBindingList
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: $NAME, namespace: default}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: $NAME}
    subjects: [{kind: ServiceAccount, name: default, namespace: $NAME}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleList
items:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: $NAME, namespace: default}
    rules: [{apiGroups: [""], resources: [services], verbs: [list]}]
---
apiVersion: watch.specs.neap.dev/v1
kind: Target
metadata: {name: exporter, namespace: $NAME}
spec: {selector: {app: exporter}, endpoints: [{port: metrics}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: $NAME}
]],
  (crd("Collector")),
  (crd("Target")),
}, "---\n")
