# shellcheck shell=bash disable=SC2034
# Pulsar 4.2 without a proxy. Like 4.0.10, it has Jetty 12, and so lacks BookKeeper's class for metrics.

base=java
inputs=("$SUPPORT/sh/maven.sh")
# shellcheck source=spec/support/sh/maven.sh
source "$SUPPORT/sh/maven.sh"

build() {
  local lib=$1/pulsar/lib
  maven_jars "$lib" org.apache.pulsar:pulsar-broker:4.2.4 org.apache.logging.log4j:log4j-{api,core}:2.25.4 \
    com.fasterxml.jackson.core:jackson-{annotations,databind}:2.18.9 \
    io.opentelemetry:opentelemetry-{api,common,context,sdk}:1.62.0 \
    io.opentelemetry:opentelemetry-sdk-{common,logs,metrics,trace,extension-autoconfigure{,-spi}}:1.62.0
  # Pulsar's own build leaves out the ZooKeeper that it has patched.
  rm "$lib"/*-{osx,windows}-*.jar "$lib"/grpc-{xds,netty-shaded}-*.jar "$lib"/zookeeper-3*.jar
}
