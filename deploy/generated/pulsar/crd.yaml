# Written by deploy/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pulsarclusters.apps.neap.dev
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: apps.neap.dev
  names:
    kind: PulsarCluster
    listKind: PulsarClusterList
    plural: pulsarclusters
    singular: pulsarcluster
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - jsonPath: .status.zookeeper.serving
      name: ZooKeepers
      type: integer
    - jsonPath: .status.bookie.serving
      name: Bookies
      type: integer
    - jsonPath: .status.broker.serving
      name: Brokers
      type: integer
    - jsonPath: .status.proxy.serving
      name: Proxies
      type: integer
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
              autoRecovery:
                default: {}
                description: They copy what a lost bookie held.
                properties:
                  config:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: Settings of bookkeeper.conf.
                    type: object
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
                    description: Options of the Java runtime, one in each entry, such as -Xmx4g.
                    items:
                      pattern: ^-
                      type: string
                    type: array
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
                    default: 1
                    maximum: 60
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
                type: object
              bookie:
                default: {}
                description: They store the messages.
                properties:
                  config:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: Settings of bookkeeper.conf.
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
                  journal:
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
                  jvmOptions:
                    description: Options of the Java runtime, one in each entry, such as -Xmx4g.
                    items:
                      pattern: ^-
                      type: string
                    type: array
                  ledgers:
                    default:
                      size: 50Gi
                    description: Each member's claim.
                    properties:
                      size:
                        default: 50Gi
                        description: It can only grow.
                        pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                        type: string
                      storageClassName:
                        description: For claims that do not exist yet.
                        type: string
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
                    maximum: 60
                    minimum: 1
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
                type: object
              broker:
                default: {}
                description: They serve the topics.
                properties:
                  config:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: Settings of broker.conf.
                    type: object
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
                    description: Options of the Java runtime, one in each entry, such as -Xmx4g.
                    items:
                      pattern: ^-
                      type: string
                    type: array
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
                    default: 2
                    maximum: 60
                    minimum: 1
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
              jobs:
                default: {}
                description: The Jobs that create the metadata and decommission bookies.
                properties:
                  jvmOptions:
                    description: Options of the Java runtime, one in each entry, such as -Xmx4g.
                    items:
                      pattern: ^-
                      type: string
                    type: array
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
                type: object
              jvmOptions:
                description: Options of the Java runtime, one in each entry, such as -Xmx4g.
                items:
                  pattern: ^-
                  type: string
                type: array
              monitoring:
                description: Has Prometheus scrape every tier.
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
              proxy:
                default: {}
                description: One address for all brokers.
                properties:
                  config:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: Settings of proxy.conf.
                    type: object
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
                    description: Options of the Java runtime, one in each entry, such as -Xmx4g.
                    items:
                      pattern: ^-
                      type: string
                    type: array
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
                    default: 2
                    maximum: 60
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
                  service:
                    default: {}
                    description: The proxies' Service.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      type:
                        default: ClusterIP
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                type: object
              roles:
                description: With them, clients need a token, and whatever is not granted is denied. They need spec.tls.
                items:
                  properties:
                    grants:
                      items:
                        properties:
                          actions:
                            items:
                              enum:
                              - produce
                              - consume
                              - functions
                              - sources
                              - sinks
                              - packages
                              type: string
                            maxItems: 6
                            minItems: 1
                            type: array
                          namespace:
                            description: As TENANT/NAMESPACE.
                            maxLength: 127
                            pattern: ^[A-Za-z0-9_][-A-Za-z0-9_.]*/[A-Za-z0-9_][-A-Za-z0-9_.]*$
                            type: string
                        required:
                        - namespace
                        - actions
                        type: object
                      maxItems: 50
                      type: array
                    name:
                      description: anonymous stands for clients without a token.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    superuser:
                      description: Changing it restarts the brokers.
                      type: boolean
                  required:
                  - name
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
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
              zookeeper:
                default: {}
                description: The metadata store.
                properties:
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
                    maximum: 15
                    minimum: 1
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
                type: object
            required:
            - image
            type: object
            x-kubernetes-validations:
            - message: the tiers can have at most 60 replicas together
              rule: self.zookeeper.replicas + self.bookie.replicas + self.autoRecovery.replicas + self.broker.replicas + self.proxy.replicas <= 60
            - message: roles need tls
              rule: "!has(self.roles) || has(self.tls)"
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
