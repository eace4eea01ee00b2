-- An ingress controller. Its webhook gets a certificate from two Jobs, which their TTL deletes at once.
local function job(name)
  return ([[
apiVersion: batch/v1
kind: Job
metadata: {name: %s, namespace: $NAME, labels: {version: $VERSION}}
spec:
  ttlSecondsAfterFinished: 0
  template:
    metadata: {labels: {version: $VERSION}}
    spec:
      restartPolicy: OnFailure
      serviceAccountName: gateway
      containers: [{name: main, image: "$IMAGE", command: ["true"]}]
]]):format(name)
end

return table.concat({
  [[
apiVersion: v1
kind: Namespace
metadata: {name: $NAME}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gateway, namespace: $NAME}
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $NAME}
rules: [{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: $NAME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NAME}
subjects: [{kind: ServiceAccount, name: gateway, namespace: $NAME}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: gateway, namespace: $NAME}
data: null
---
apiVersion: v1
kind: Service
metadata: {name: gateway, namespace: $NAME}
spec:
  type: NodePort
  externalTrafficPolicy: Local
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  selector: {app: gateway}
  ports: [{name: http, port: 80, targetPort: http, appProtocol: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, namespace: $NAME}
spec:
  minReadySeconds: 0
  selector: {matchLabels: {app: gateway}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
  template:
    metadata: {labels: {app: gateway, version: $VERSION}}
    spec:
      serviceAccountName: gateway
      terminationGracePeriodSeconds: 0
      volumes: [{name: certificate, secret: {secretName: admission}}]
      containers:
        - name: main
          image: "$IMAGE"
          command: [sleep, "3600"]
          env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          ports: [{name: http, containerPort: 8080}]
          resources: {requests: {cpu: 0.001, memory: 1024Ki}}
          volumeMounts: [{name: certificate, mountPath: /certificate, readOnly: true}]
]],
  job("make-certificate"),
  job("patch-webhook"),
  [[
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: $NAME}
spec: {controller: specs.neap.dev/gateway}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NAME, labels: {version: $VERSION}}
webhooks:
  - name: check.specs.neap.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig: {service: {name: gateway, namespace: $NAME, path: /check}}
    rules: [{apiGroups: [$NAME.specs.neap.dev], apiVersions: [v1], operations: [CREATE], resources: [routes]}]
]],
}, "---\n")
