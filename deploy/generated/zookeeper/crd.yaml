# Written by deploy/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zookeeperclusters.apps.neap.dev
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: apps.neap.dev
  names:
    kind: ZookeeperCluster
    listKind: ZookeeperClusterList
    plural: zookeeperclusters
    singular: zookeepercluster
    shortNames:
    - zkc
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.serving
      name: Serving
      type: integer
    - jsonPath: .status.leader
      name: Leader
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
              allowPlaintext:
                description: "With tls: whether clients may do without it. By default, only if they could before."
                type: boolean
              config:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: Settings of zoo.cfg.
                type: object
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
              ephemeral:
                default: false
                description: Keep data in an emptyDir, not a claim.
                type: boolean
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
              jvmOptions:
                description: Options of the server's JVM, one argument each.
                items:
                  pattern: ^-
                  type: string
                type: array
              monitoring:
                description: Serves Prometheus' metrics on port 7000 of each server.
                type: object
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
              replicas:
                default: 3
                description: 0 hibernates.
                maximum: 15
                minimum: 0
                type: integer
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
                  size: 10Gi
                description: Each member's claim.
                properties:
                  size:
                    default: 10Gi
                    description: It can only grow.
                    pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                    type: string
                  storageClassName:
                    description: For claims that do not exist yet.
                    type: string
                type: object
              tls:
                description: Turns TLS on. Without secretName, neap runs a CA for this parent.
                properties:
                  caGeneration:
                    description: Set it above the number of the present CA to change the CA.
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  caLifetime:
                    description: "Of the CA: 1825d by default. It is changed when a third is left."
                    pattern: ^([0-9]{1,6}[dhms]){1,4}$
                    type: string
                  lifetime:
                    description: "Of a certificate: 90d by default. It is renewed when a third is left."
                    pattern: ^([0-9]{1,6}[dhms]){1,4}$
                    type: string
                  names:
                    description: Further DNS names and IP addresses for every certificate.
                    items:
                      maxLength: 253
                      pattern: ^((\*\.)?[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?(\.[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?)*|[0-9A-Fa-f:]+)$
                      type: string
                    maxItems: 64
                    type: array
                  notice:
                    description: "How long clients get to take up a new CA before it is used: 24h by default."
                    pattern: ^([0-9]{1,6}[dhms]){1,4}$
                    type: string
                  secretName:
                    description: Your own Secret, with tls.crt, tls.key and ca.crt, for all members.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                type: object
            required:
            - image
            type: object
            x-kubernetes-validations:
            - fieldPath: .replicas
              message: 0 would lose the data of an ephemeral ensemble
              rule: "!self.ephemeral || self.replicas > 0"
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            default:
              observedGeneration: -1
            properties:
              observedGeneration:
                type: integer
                format: int64
              neap:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-map-type: atomic
              conditions:
                type: array
                x-kubernetes-list-type: atomic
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
