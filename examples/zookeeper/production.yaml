apiVersion: apps.neap.dev/v1
kind: ZookeeperCluster
metadata:
  name: zk
spec:
  image: zookeeper:3.9
  tls: {}
  monitoring: {}
