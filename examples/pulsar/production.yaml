apiVersion: apps.neap.dev/v1
kind: PulsarCluster
metadata:
  name: bus
spec:
  image: apachepulsar/pulsar:4.0.10
  tls: {}
  monitoring: {}
  roles:
    - { name: admin, superuser: true }
    - name: shop
      grants:
        - { namespace: public/default, actions: [produce, consume] }
