# An image for the postgres policy: docker build -t patroni:15 policies/postgres
# An empty PATRONI_VERSION keeps Debian's Patroni 3.
FROM debian:bookworm-slim

ARG PATRONI_VERSION=4.1.0

RUN groupadd --gid 999 postgres \
 && useradd --uid 999 --gid 999 --home-dir /var/lib/postgresql --shell /bin/bash postgres \
 && mkdir -p /etc/postgresql-common/createcluster.d \
 && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf \
 && apt-get update \
 && apt-get install -y --no-install-recommends postgresql-15 patroni python3-kubernetes \
      ca-certificates pgbackrest pgbouncer prometheus-postgres-exporter \
 && if [ -n "$PATRONI_VERSION" ]; then \
      apt-get install -y --no-install-recommends python3-pip \
      && pip install --no-cache-dir --break-system-packages --no-deps "patroni==$PATRONI_VERSION" ydiff==1.4.2 \
      && apt-get purge -y --auto-remove python3-pip; \
    fi \
 && rm -rf /var/lib/apt/lists/*

ENV PATH=$PATH:/usr/lib/postgresql/15/bin LANG=C.UTF-8
USER 999:999
