spec:
  affinity: ${affinity}
  securityContext: { runAsUser: 999, runAsGroup: 999, fsGroup: 999 }
  containers:
    - name: redis
      image: ${spec.image}
      command:
        - redis-server
        - --dir /data
        - --unixsocket /tmp/redis.sock
        - --requirepass $(REDISCLI_AUTH)
        - --masterauth $(REDISCLI_AUTH)
        - --appendonly yes
        - --appendfsync always
        - --replicaof localhost 0 # nobody, so that only neap makes a primary
        - --min-replicas-to-write 1 # a primary that is cut off takes no writes
        - --min-replicas-max-lag 5
        - --replica-serve-stale-data no # a replica is ready only while it is linked
        - --repl-timeout 10
        - --repl-ping-replica-period 1
        - --repl-diskless-sync-delay 0
      args: ${args}
      env:
        - name: REDISCLI_AUTH
          valueFrom: { secretKeyRef: { name: "${name}", key: password } }
      readinessProbe:
        exec: { command: [redis-cli, -e, -s, /tmp/redis.sock, PING] }
        periodSeconds: 1
        timeoutSeconds: 5
      volumeMounts: [{ name: data, mountPath: /data }]
