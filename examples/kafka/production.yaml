apiVersion: apps.neap.dev/v1
kind: KafkaCluster
metadata:
  name: events
spec:
  image: apache/kafka:4.1.0
  pools:
    - { name: controller, roles: [controller], replicas: 3, storage: { size: 2Gi } }
    - { name: broker, roles: [broker], replicas: 4 }
  rack: topology.kubernetes.io/zone
  movePartitions: true
  tls: {}
  listeners:
    - { name: apps, port: 9093, tls: true, authentication: tls }
    - { name: external, port: 9094, type: nodeport, tls: true, authentication: scram-sha-512 }
  users:
    - name: shop
      authentication: tls
      acls:
        - { resource: topic, name: orders, operations: [Create, Write] }
    - name: billing
      acls:
        - { resource: topic, name: orders, operations: [Read] }
        - { resource: group, prefix: billing-, operations: [Read] }
  config:
    default.replication.factor: 3
    min.insync.replicas: 2
    log.retention.ms: 604800000
