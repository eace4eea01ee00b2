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
              backup:
                description: Archives WAL and takes backups, by default under /NAMESPACE/NAME.
                properties:
                  claimName:
                    description: "In place of s3: a claim that every instance can mount."
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  encryptionSecret:
                    description: With the key passphrase. Without it there is no restore.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  keep:
                    description: Full backups; 2 by default.
                    maximum: 9999
                    minimum: 1
                    type: integer
                  maxAge:
                    description: "When a backup is overdue: 36h by default, and 8d with your own schedules."
                    pattern: ^([0-9]{1,6}[dhms]){1,4}$
                    type: string
                  options:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: Further options of pgBackRest, such as process-max.
                    type: object
                  path:
                    description: In the bucket or the volume.
                    maxLength: 253
                    pattern: ^(/[A-Za-z0-9_][-A-Za-z0-9_.]*)+$
                    type: string
                  s3:
                    properties:
                      bucket:
                        description: It must exist.
                        maxLength: 253
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                        type: string
                      caSecret:
                        description: With ca.crt, if the server's CA is not a public one.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      credentialsSecret:
                        description: With AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      endpoint:
                        description: A host that speaks TLS, and optionally a port.
                        maxLength: 253
                        pattern: ^(https://)?[-A-Za-z0-9.]+(:[0-9]+)?$
                        type: string
                      pathStyle:
                        description: The bucket goes in the path, and not in the host's name.
                        type: boolean
                      region:
                        description: us-east-1 by default.
                        maxLength: 253
                        pattern: ^[-A-Za-z0-9_]+$
                        type: string
                    required:
                    - bucket
                    - endpoint
                    type: object
                  schedules:
                    description: "By default at 1:00: full on Sundays, and diff on other days."
                    properties:
                      diff:
                        description: A cron line.
                        type: string
                      full:
                        description: A cron line.
                        type: string
                      incr:
                        description: A cron line.
                        type: string
                    type: object
                  seedReplicas:
                    description: New replicas start from the last backup.
                    type: boolean
                  timeZone:
                    description: Of the schedules; UTC by default.
                    type: string
                  verify:
                    description: Proves the backups by restoring them.
                    properties:
                      database:
                        description: postgres by default.
                        maxLength: 63
                        type: string
                      query:
                        description: It fails with an error, no row, or false.
                        maxLength: 16384
                        type: string
                      schedule:
                        description: A cron line; Sundays at 4:00 by default.
                        type: string
                      timeout:
                        description: 12h by default.
                        pattern: ^([0-9]{1,6}[dhms]){1,4}$
                        type: string
                    type: object
                type: object
              databases:
                description: Removing an entry drops nothing.
                items:
                  properties:
                    extensions:
                      items:
                        description: An extension that the image has.
                        maxLength: 63
                        minLength: 1
                        type: string
                      type: array
                    name:
                      description: The database's name.
                      maxLength: 63
                      minLength: 1
                      type: string
                    owner:
                      description: A role.
                      maxLength: 63
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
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
              hba:
                description: Lines of pg_hba.conf. They come before the rule that lets every role in with its password.
                items:
                  type: string
                type: array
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
              monitoring:
                description: Runs the Prometheus exporter on port 9187 of each instance.
                properties:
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
              parameters:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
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
              pooler:
                description: Runs PgBouncer behind the Service NAME-pooler.
                properties:
                  maxClients:
                    description: Of each replica; 1000 by default.
                    minimum: 1
                    type: integer
                  mode:
                    description: transaction by default.
                    enum:
                    - transaction
                    - session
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
                  poolSize:
                    description: For each role and database; 20 by default.
                    minimum: 1
                    type: integer
                  replicas:
                    description: 2 by default.
                    maximum: 16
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
              restore:
                description: Starts a new cluster from another's backups. It only reads them.
                properties:
                  claimName:
                    description: "In place of s3: a claim that every instance can mount."
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  encryptionSecret:
                    description: With the key passphrase. Without it there is no restore.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  options:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: Further options of pgBackRest, such as process-max.
                    type: object
                  path:
                    description: In the bucket or the volume.
                    maxLength: 253
                    pattern: ^(/[A-Za-z0-9_][-A-Za-z0-9_.]*)+$
                    type: string
                  s3:
                    properties:
                      bucket:
                        description: It must exist.
                        maxLength: 253
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                        type: string
                      caSecret:
                        description: With ca.crt, if the server's CA is not a public one.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      credentialsSecret:
                        description: With AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      endpoint:
                        description: A host that speaks TLS, and optionally a port.
                        maxLength: 253
                        pattern: ^(https://)?[-A-Za-z0-9.]+(:[0-9]+)?$
                        type: string
                      pathStyle:
                        description: The bucket goes in the path, and not in the host's name.
                        type: boolean
                      region:
                        description: us-east-1 by default.
                        maxLength: 253
                        pattern: ^[-A-Za-z0-9_]+$
                        type: string
                    required:
                    - bucket
                    - endpoint
                    type: object
                  targetTime:
                    description: Such as 2025-01-31T12:00:00Z. By default, the archive's end.
                    type: string
                required:
                - path
                type: object
              roles:
                description: Removing an entry drops nothing.
                items:
                  properties:
                    bypassrls:
                      type: boolean
                    connectionLimit:
                      maximum: 262143
                      minimum: -1
                      type: integer
                    createdb:
                      type: boolean
                    createrole:
                      type: boolean
                    database:
                      description: For the URI in its Secret. By default the first that it owns.
                      maxLength: 63
                      minLength: 1
                      type: string
                    inRoles:
                      items:
                        description: A role that it is a member of.
                        maxLength: 63
                        minLength: 1
                        type: string
                      type: array
                    login:
                      description: True by default. A login gets a Secret.
                      type: boolean
                    name:
                      description: The role's name.
                      maxLength: 63
                      minLength: 1
                      type: string
                    replication:
                      type: boolean
                    superuser:
                      type: boolean
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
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
