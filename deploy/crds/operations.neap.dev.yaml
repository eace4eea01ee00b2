apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operations.neap.dev
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: neap.dev
  scope: Namespaced
  names:
    kind: Operation
    listKind: OperationList
    plural: operations
    singular: operation
    shortNames: [neapop]
    categories: [neap]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: .spec.parent.kind, priority: 1}
        - {name: Parent, type: string, jsonPath: .spec.parent.name}
        - {name: Operation, type: string, jsonPath: .spec.name}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message}
      schema:
        openAPIV3Schema:
          description: >-
            A request to run one of a policy's operations, once, and its outcome. Whoever may create one can run
            every operation on every parent in the namespace.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [parent, name]
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: the spec is immutable; create another Operation
              properties:
                parent:
                  description: The object to act on, in the same namespace.
                  type: object
                  required: [kind, name]
                  properties:
                    apiVersion:
                      description: Needed only if two served kinds have the same name.
                      type: string
                    kind: {type: string, minLength: 1}
                    name: {type: string, minLength: 1}
                    uid:
                      description: If set, the Operation fails on any other parent. A destructive one needs it.
                      type: string
                name:
                  description: The operation, as the policy names it.
                  type: string
                  minLength: 1
                  maxLength: 63
                args:
                  description: Its arguments, as text. The policy's schema gives them their types.
                  type: object
                  maxProperties: 64
                  additionalProperties: {type: string, maxLength: 4096}
                schedule:
                  description: The schedule that made it, if one did.
                  type: string
                  maxLength: 63
            status:
              type: object
              properties:
                phase:
                  type: string
                  enum: [Pending, Running, Succeeded, Failed]
                message:
                  description: What it waits for, or how it ended.
                  type: string
                result:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                startedAt: {type: string, format: date-time}
                updatedAt: {type: string, format: date-time}
                finishedAt: {type: string, format: date-time}
