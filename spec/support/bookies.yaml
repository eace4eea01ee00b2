# Pulsar with little but bookies, so that stories are about those.
apiVersion: apps.neap.dev/v1
kind: PulsarCluster
metadata: { name: bus }
spec:
  image: pulsar:1
  zookeeper: { replicas: 1 }
  bookie: { replicas: 4 }
  broker: { replicas: 1 }
  proxy: { replicas: 0 }
