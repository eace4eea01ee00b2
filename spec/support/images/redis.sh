# shellcheck shell=bash
# Debian's Redis, with redis-cli, and openssl for handshakes.

build() { debian "$1" essential redis-server openssl; }
