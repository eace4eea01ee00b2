# shellcheck shell=bash disable=SC2034
# ZooKeeper 3.9 from Maven Central, with its libraries where the official image has them.

base=java
inputs=("$SUPPORT/sh/maven.sh")
# shellcheck source=spec/support/sh/maven.sh
source "$SUPPORT/sh/maven.sh"

build() {
  local version=3.9.3
  maven_jars "$1/apache-zookeeper-$version-bin/lib" org.apache.zookeeper:zookeeper{,-prometheus-metrics}:$version \
    org.eclipse.jetty:jetty-servlet:9.4.57.v20241219 jline:jline:2.14.6 \
    ch.qos.logback:logback-classic:1.2.13 commons-cli:commons-cli:1.5.0 \
    io.dropwizard.metrics:metrics-core:4.1.12.1 org.xerial.snappy:snappy-java:1.1.10.5
  # Without this file, which the official image has too, every request is logged.
  mkdir "$1/conf"
  cat >"$1/conf/logback.xml" <<END
<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%d %msg%n</pattern></encoder></appender>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>
END
}
