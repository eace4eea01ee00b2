# shellcheck shell=bash disable=SC2034
# What policies/postgres/Dockerfile makes: PostgreSQL 15, Patroni 4, pgBackRest, PgBouncer and the exporter.

# shellcheck source=../sh/dockerfile.sh
source "$SUPPORT/sh/dockerfile.sh"
folder_of_policy=$SUPPORT/../../policies/postgres
inputs=("$SUPPORT/sh/dockerfile.sh" "$folder_of_policy/Dockerfile")

build() { dockerfile "$1" "$folder_of_policy/Dockerfile" "$folder_of_policy"; }
