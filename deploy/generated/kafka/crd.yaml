# Written by deploy/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kafkaclusters.apps.neap.dev
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: apps.neap.dev
  names:
    kind: KafkaCluster
    listKind: KafkaClusterList
    plural: kafkaclusters
    singular: kafkacluster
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
    - jsonPath: .status.healthyControllers
      name: Controllers
      type: integer
    - jsonPath: .status.healthyBrokers
      name: Brokers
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
              config:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: Settings of server.properties.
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
                description: Options of the Java runtime, one in each entry, such as -Xmx4g.
                items:
                  pattern: ^-
                  type: string
                type: array
              listeners:
                description: How clients reach the brokers.
                items:
                  properties:
                    advertisedHost:
                      description: "For a nodeport listener: a name that reaches the nodes, in place of each node's address."
                      maxLength: 253
                      pattern: ^[A-Za-z0-9:]([A-Za-z0-9.:-]*[A-Za-z0-9])?$
                      type: string
                    annotations:
                      additionalProperties:
                        type: string
                      description: For the listener's Services.
                      type: object
                    authentication:
                      description: It needs spec.users, and cannot change. None by default.
                      enum:
                      - scram-sha-512
                      - tls
                      type: string
                    name:
                      maxLength: 11
                      pattern: ^[a-z][a-z0-9]*$
                      type: string
                    nodePort:
                      description: Of the bootstrap Service.
                      maximum: 65535
                      minimum: 1
                      type: integer
                    port:
                      maximum: 65535
                      minimum: 1024
                      type: integer
                    sourceRanges:
                      description: "For a loadbalancer listener: the networks that may connect."
                      items:
                        format: cidr
                        type: string
                      type: array
                    tls:
                      description: It needs spec.tls, and cannot change.
                      type: boolean
                    type:
                      default: internal
                      enum:
                      - internal
                      - nodeport
                      - loadbalancer
                      type: string
                  required:
                  - name
                  - port
                  type: object
                  x-kubernetes-validations:
                  - message: the name is that of one of the cluster's own listeners
                    rule: "!(self.name in ['controller', 'replication'])"
                  - message: the ports 9090 and 9091 are the cluster's own
                    rule: "!(self.port in [9090, 9091])"
                  - message: nodePort does not apply to the type internal
                    rule: "!has(self.nodePort) || self.type != 'internal'"
                  - message: advertisedHost needs the type nodeport
                    rule: "!has(self.advertisedHost) || self.type == 'nodeport'"
                  - message: sourceRanges needs the type loadbalancer
                    rule: "!has(self.sourceRanges) || self.type == 'loadbalancer'"
                  - message: "authentication: tls needs tls: true"
                    rule: "!has(self.authentication) || self.authentication != 'tls' || has(self.tls) && self.tls"
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              monitoring:
                description: Serves Prometheus' metrics on port 9404 of each node.
                properties:
                  agent:
                    description: The JMX exporter's jar. By default, /opt/kafka/libs/jmx_prometheus_javaagent*.jar.
                    pattern: ^/[A-Za-z0-9_./-]+$
                    type: string
                type: object
              movePartitions:
                description: Empties a broker that is to leave.
                type: boolean
              moveRate:
                description: "Bytes a second that a broker sends or takes for moves: 50Mi by default."
                pattern: ^[1-9][0-9]{0,5}(Ki|Mi|Gi|k|M|G)$
                type: string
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
              pools:
                description: Groups of nodes that are alike.
                items:
                  properties:
                    config:
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                      description: Laid over spec.config.
                      type: object
                    jvmOptions:
                      description: Options of the Java runtime, one in each entry, such as -Xmx4g.
                      items:
                        pattern: ^-
                        type: string
                      type: array
                    name:
                      maxLength: 20
                      pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                      type: string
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
                      description: That of a pool of controllers cannot change while the quorum is static.
                      maximum: 250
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
                    roles:
                      description: They cannot change.
                      items:
                        enum:
                        - controller
                        - broker
                        type: string
                      maxItems: 2
                      minItems: 1
                      type: array
                      x-kubernetes-validations:
                      - message: has a role twice
                        rule: size(self) < 2 || self[0] != self[1]
                    storage:
                      description: Each member's claim.
                      properties:
                        size:
                          description: It can only grow.
                          pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$
                          type: string
                        storageClassName:
                          description: For claims that do not exist yet.
                          type: string
                      type: object
                  required:
                  - name
                  - roles
                  - replicas
                  type: object
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: at least one node must have the role controller
                  rule: self.exists(p, p.replicas > 0 && 'controller' in p.roles)
                - message: at least one node must have the role broker
                  rule: self.exists(p, p.replicas > 0 && 'broker' in p.roles)
              rack:
                description: The label of a broker's node that gives its rack, such as topology.kubernetes.io/zone.
                maxLength: 317
                pattern: ^([a-z0-9][-.a-z0-9]*/)?[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$
                type: string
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
              users:
                description: With them, whatever their ACLs do not allow is denied. They need spec.tls.
                items:
                  properties:
                    acls:
                      items:
                        properties:
                          name:
                            description: Of one resource, or * for all.
                            maxLength: 255
                            minLength: 1
                            type: string
                          operations:
                            items:
                              enum:
                              - All
                              - Alter
                              - AlterConfigs
                              - ClusterAction
                              - Create
                              - Delete
                              - Describe
                              - DescribeConfigs
                              - IdempotentWrite
                              - Read
                              - Write
                              type: string
                            maxItems: 11
                            minItems: 1
                            type: array
                          prefix:
                            description: In place of name.
                            maxLength: 255
                            minLength: 1
                            type: string
                          resource:
                            enum:
                            - cluster
                            - group
                            - topic
                            - transactionalId
                            type: string
                        required:
                        - resource
                        - operations
                        type: object
                      maxItems: 100
                      type: array
                    authentication:
                      description: scram-sha-512 by default.
                      enum:
                      - scram-sha-512
                      - tls
                      type: string
                    name:
                      description: ANONYMOUS stands for the clients of listeners without authentication.
                      maxLength: 63
                      pattern: ^(ANONYMOUS|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 200
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - image
            - pools
            - listeners
            type: object
            x-kubernetes-validations:
            - message: users need tls
              rule: "!has(self.users) || has(self.tls)"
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
