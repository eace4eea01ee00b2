# shellcheck shell=bash disable=SC2034
# Pulsar 4.0 with its BookKeeper and ZooKeeper, from Maven Central, with the jars where the official image has them.

base=java
inputs=("$SUPPORT/sh/maven.sh")
# shellcheck source=spec/support/sh/maven.sh
source "$SUPPORT/sh/maven.sh"

build() {
  local lib=$1/pulsar/lib
  # After the broker: what the proxy needs, and versions that Pulsar's own build would pin.
  maven_jars "$lib" org.apache.pulsar:pulsar-broker:4.0.7 \
    org.eclipse.jetty:jetty-proxy:9.4.57.v20241219 com.github.seancfoley:ipaddress:5.5.0 \
    org.apache.zookeeper:zookeeper-prometheus-metrics:3.9.3 \
    org.apache.logging.log4j:log4j-{api,core}:2.23.1 com.fasterxml.jackson.core:jackson-{annotations,databind}:2.17.2
  # Not every mirror has the proxy and the broker's modules at one patch release, so the proxy's jar comes alone.
  mvn --batch-mode --quiet -Dartifact=org.apache.pulsar:pulsar-proxy:4.0.6 -DoutputDirectory="$lib" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy
  # Other platforms' libraries, and gRPC's, which only other metadata stores and functions use.
  rm "$lib"/*-{osx,windows}-*.jar "$lib"/grpc-{xds,netty-shaded}-*.jar
  mkdir "$1/pulsar/conf"
  echo statsProviderClass=org.apache.bookkeeper.stats.prometheus.PrometheusMetricsProvider \
    >"$1/pulsar/conf/bookkeeper.conf"
}
