# Build this image with deploy/Dockerfile or deploy/image/build, and put it where the nodes can get it.
image:
  repository: localhost/neap
  tag: ""  # the chart's appVersion by default
  digest: ""  # in place of the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The shipped policies to install, by name. Each gets its CRD, its RBAC and a Policy object.
#
#   postgres:
#     enabled: true
#     params: {}     # the Policy's spec.params
#     rollout: {}    # the Policy's spec.rollout
#     annotations: {}  # the Policy's, such as a default neap.dev/window
#     shared: false  # true: something else installs the CRD and the Policy, and this release needs only RBAC
policies: {}

# Serve only this namespace. The policies then get Roles there in place of ClusterRoles.
watchNamespace: ""
# With watchNamespace: let neap read Nodes, by a ClusterRole. Without that it sees no drain coming.
watchNodes: false
# Serve only parents with these labels, in kubectl's syntax: "shard=a".
selector: ""
# Serve only Policy objects with these labels. The release's own get them.
policySelector: {}
# false: serve the enabled policies straight from the image. That needs no right to Policy objects, but a
# new image's policies reach all parents at once.
policyObjects: true
# Defaults for every policy's params.
params: {}

replicas: 2
logLevel: info
logFormat: json
port: 8080

# No memory limit: the caches grow with the cluster. If you set one, allow 512Mi or more, since a runaway
# script may take 256Mi before it is stopped.
resources:
  requests:
    cpu: 10m
    memory: 64Mi

podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

serviceAccount:
  annotations: {}
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}  # by default the replicas prefer different nodes
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# The first two need the Prometheus Operator's CRDs.
monitoring:
  podMonitor: false
  alerts: false  # a PrometheusRule made of alerts.yaml
  dashboard: false  # dashboard.json, in a ConfigMap with the label grafana_dashboard
  labels: {}
