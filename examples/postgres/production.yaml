# Everything that a cluster with real data needs. The Secrets s3 and backup-key are yours to make.
apiVersion: apps.neap.dev/v1
kind: PostgresCluster
metadata:
  name: db
spec:
  instances: 3
  image: patroni:15 # built from policies/postgres/Dockerfile
  storage:
    size: 10Gi
  tls: {}
  roles:
    - name: shop
  databases:
    - { name: shop, owner: shop, extensions: [pg_trgm] }
  pooler: {}
  monitoring: {}
  backup:
    s3: { bucket: backups, endpoint: s3.example.com, credentialsSecret: s3 }
    encryptionSecret: backup-key
    verify: { database: shop, query: select count(*) > 0 from orders }
