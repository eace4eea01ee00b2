apiVersion: examples.neap.dev/v1
kind: Cache
metadata:
  name: sessions
spec:
  image: memcached:1.6
