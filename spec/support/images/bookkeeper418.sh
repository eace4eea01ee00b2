# shellcheck shell=bash disable=SC2034
# BookKeeper 4.18, whose shell lists ledgers in another form, in the layout of Pulsar's image.

base=java
inputs=("$SUPPORT/sh/maven.sh")
# shellcheck source=spec/support/sh/maven.sh
source "$SUPPORT/sh/maven.sh"

build() {
  maven_jars "$1/pulsar/lib" org.apache.bookkeeper:bookkeeper-server:4.18.2 \
    org.apache.bookkeeper.http:vertx-http-server:4.18.2 org.apache.logging.log4j:log4j-{api,core,slf4j2-impl}:2.25.4
}
