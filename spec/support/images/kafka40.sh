# shellcheck shell=bash disable=SC2034
# The oldest Kafka that the policy runs, to upgrade from.

base=java
inputs=("$SUPPORT/sh/maven.sh")
# shellcheck source=spec/support/sh/maven.sh
source "$SUPPORT/sh/maven.sh"

build() {
  maven_jars "$1/opt/kafka/libs" org.apache.kafka:kafka_2.13:4.0.1 \
    org.apache.logging.log4j:{log4j-core,log4j-slf4j-impl,log4j-1.2-api}:2.24.3
}
