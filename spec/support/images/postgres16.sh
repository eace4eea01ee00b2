# shellcheck shell=bash disable=SC2034
# Another major version: conda-forge's PostgreSQL 16, ahead of Debian's 15 on the path.

base=patroni4
user=999:999
environment=(PATH=/opt/postgres/bin:/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8)

build() {
  install_tools postgres16 "$CACHE/tools/postgres16/bin/postgres" postgresql=16
  mkdir -p "$1/opt/postgres"
  cp -a "$CACHE"/tools/postgres16/{bin,lib,share} "$1/opt/postgres"
}
