# Written by deploy/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: postgresclusters.apps.neap.dev
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: apps.neap.dev
  names:
    kind: PostgresCluster
    listKind: PostgresClusterList
    plural: postgresclusters
    singular: postgrescluster
    shortNames:
    - pgc
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.instances
        statusReplicasPath: .status.instances
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - jsonPath: .spec.instances
      name: Instances
      type: integer
    - jsonPath: .status.healthyInstances
      name: Healthy
      type: integer
    - jsonPath: .status.primary
      name: Primary
      type: string
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              disruption:
                description: What happens on drains and dead nodes.
                properties:
                  budget:
                    description: open (the default) lets one member go while any could be spared; closed opens only for a drain.
                    enum:
                    - open
                    - closed
                    type: string
                  replaceAfter:
                    description: Replace a member whose node has been dead this long, such as 15m. Off by default, and at 0.
                    minimum: 0
                    pattern: ^([0-9]{1,6}[hms]){1,3}$
                    x-kubernetes-int-or-string: true
                type: object
              fixedIds:
                description: False leaves the user and group ids to the cluster, as OpenShift requires, or to the image.
                type: boolean
              image:
                description: The container image.
                minLength: 1
                type: string
              imagePullPolicy:
                enum:
                - Always
                - IfNotPresent
                - Never
                type: string
              instances:
                description: 0 hibernates the cluster.
                maximum: 32
                minimum: 0
                type: integer
              maxLagBytes:
                default: 16777216
                description: How far a replica may lag and still count as caught up.
                minimum: 0
                type: integer
              parameters:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: Settings of postgresql.conf.
                type: object
              patroni:
                default:
                  loopWait: 10
                  retryTimeout: 10
                  ttl: 30
                  maximumLagOnFailover: 1048576
                properties:
                  binDir:
                    description: PostgreSQL's programs, if they are not on the PATH.
                    type: string
                  loopWait:
                    default: 10
                    description: Seconds between Patroni's rounds.
                    minimum: 1
                    type: integer
                  maximumLagOnFailover:
                    default: 1048576
                    description: Bytes that a failover may lose.
                    minimum: 0
                    type: integer
                  retryTimeout:
                    default: 10
                    description: Seconds for which Patroni retries the API server.
                    minimum: 3
                    type: integer
                  ttl:
                    default: 30
                    description: Seconds until a silent primary loses its lock.
                    minimum: 20
                    type: integer
                type: object
                x-kubernetes-validations:
                - fieldPath: .ttl
                  message: must be at least loopWait + 2 * retryTimeout
                  rule: self.ttl >= self.loopWait + 2 * self.retryTimeout
              pod:
                description: Laid over each Pod. Containers, volumes and variables merge by name.
                properties:
                  metadata:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  spec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              resources:
                description: Requests and limits of the main container.
                properties:
                  limits:
                    additionalProperties:
                      pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                      x-kubernetes-int-or-string: true
                    type: object
                  requests:
                    additionalProperties:
                      pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                      x-kubernetes-int-or-string: true
                    type: object
                type: object
              storage:
                default:
                  size: 1Gi
                description: Each member's claim.
                properties:
                  size:
                    default: 1Gi
                    description: It can only grow.
                    pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                    type: string
                  storageClassName:
                    description: For claims that do not exist yet.
                    type: string
                type: object
              synchronous:
                default: false
                description: Commits wait for one replica, if any is up.
                type: boolean
            required:
            - instances
            - image
            type: object
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            default:
              observedGeneration: -1
            properties:
              observedGeneration:
                type: integer
                format: int64
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
                items:
                  type: object
                  required:
                  - type
                  - status
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                      format: int64
                    lastTransitionTime:
                      type: string
                      format: date-time
