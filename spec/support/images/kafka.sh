# shellcheck shell=bash disable=SC2034
# Kafka 4 and its tools from Maven Central, with the jars where the official image has them.

base=java
inputs=("$SUPPORT/sh/maven.sh")
# shellcheck source=spec/support/sh/maven.sh
source "$SUPPORT/sh/maven.sh"

build() {
  local version=4.1.1 log4j=2.24.3
  maven_jars "$1/opt/kafka/libs" org.apache.kafka:{kafka_2.13,kafka-tools}:$version \
    org.apache.logging.log4j:{log4j-core,log4j-slf4j-impl,log4j-1.2-api}:$log4j io.prometheus.jmx:jmx_prometheus_javaagent:1.0.1
  # Nothing here uses Kafka Streams' state store, which is half of the size.
  rm -f "$1"/opt/kafka/libs/rocksdbjni-*.jar
}
