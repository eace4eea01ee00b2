# shellcheck shell=bash disable=SC2034
# SeaweedFS from conda-forge, as an S3 server.

base=patroni4

build() {
  install_tools s3 weed seaweedfs=4.18
  install -D "$(type -P weed)" "$1/usr/local/bin/weed"
}
