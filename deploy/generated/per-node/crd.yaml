# Written by deploy/generate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeservices.apps.neap.dev
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: apps.neap.dev
  names:
    kind: NodeService
    listKind: NodeServiceList
    plural: nodeservices
    singular: nodeservice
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
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.updated
      name: Updated
      type: integer
    - jsonPath: .status.available
      name: Available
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
              minReadySeconds:
                default: 0
                maximum: 86400
                minimum: 0
                type: integer
              nodeSelector:
                additionalProperties:
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                  type: string
                description: The labels of the nodes that get a Pod. Empty means every node.
                type: object
              progressDeadlineSeconds:
                default: 900
                description: How long a change may make no progress before it counts as an outage.
                maximum: 604800
                minimum: 1
                type: integer
              reloads:
                description: ConfigMaps and Secrets that the server reloads by itself, so that they cause no rollout.
                items:
                  pattern: ^(ConfigMap|Secret)/[a-z0-9.-]+$
                  type: string
                type: array
              template:
                description: The Pod to run on each node.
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
                required:
                - spec
                type: object
            required:
            - nodeSelector
            - template
            type: object
            x-kubernetes-validations:
            - fieldPath: .progressDeadlineSeconds
              message: must be greater than minReadySeconds
              rule: self.progressDeadlineSeconds > self.minReadySeconds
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
