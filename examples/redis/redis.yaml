apiVersion: example.com/v1
kind: Redis
metadata:
  name: cache
spec:
  image: redis:7
  replicas: 3
