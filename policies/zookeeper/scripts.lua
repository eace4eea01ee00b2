-- What runs inside a member's container. The scripts are constant: values reach them only as arguments,
-- variables and files.
local scripts = {}

local CONNECT = "exec 3<>/dev/tcp/127.0.0.1/2181 && "

-- These need none of the policy's files, so they also work in an adopted Pod.
scripts.alive = { "bash", "-c", CONNECT .. "printf ruok >&3 && read -rt 8 -n 4 -u 3 && [[ $REPLY == imok ]]" }
scripts.serving =
  { "bash", "-c", CONNECT .. "printf srvr >&3 && exec grep -Eq '^Mode: (leader|follower)' <&3" }

-- BusyBox's `timeout` would leave a zombie at each call.
local OBSERVE = [=[
ask() {
  local line
  printf %s "$1" >&3 || return
  while read -rt 10 -u 3 line || [[ $line ]]; do
    if [[ $line =~ $2 ]]; then echo "$line"; fi
    line=
  done
} 3<>/dev/tcp/127.0.0.1/2181
mode=$(ask srvr '^Mode: |not currently serving')
echo "$mode"
if [[ $mode == 'Mode: leader' ]]; then
  ask mntr '^zk_synced_'
  ask conf '^server\.|^version='
fi
]=]
scripts.observe = { "bash", "-c", OBSERVE }

---@param ... string The arguments of ZooKeeper's `reconfig`.
---@return string[]
function scripts.reconfigure(...)
  return { "bash", "/etc/neap/reconfigure.sh", ... }
end

local START = [=[
# Writes the configuration and becomes the server. The arguments go to the JVM.
set -euo pipefail
fail() { echo "$1" | tee /dev/termination-log >&2; exit 1; }

# The official image, Pulsar's, Debian's package.
if [[ -z ${ZOOKEEPER_CLASSPATH:-} ]]; then
  for lib in /apache-zookeeper-*/lib /pulsar/lib; do
    if [[ -d $lib ]]; then ZOOKEEPER_CLASSPATH="$lib/*"; fi
  done
  if [[ -z ${ZOOKEEPER_CLASSPATH:-} && -f /usr/share/java/zookeeper.jar ]]; then
    ZOOKEEPER_CLASSPATH=$(printf '/usr/share/java/%s.jar:' zookeeper zookeeper-jute slf4j-api slf4j-simple \
      metrics-core snappy-java commons-io)/usr/share/java/commons-cli.jar
  fi
fi
[[ ${ZOOKEEPER_CLASSPATH:-} ]] || fail "ZooKeeper is not in a known place in this image: set ZOOKEEPER_CLASSPATH"
echo "/etc/neap:$ZOOKEEPER_CLASSPATH" >/tmp/classpath

# A member must not vote with an empty log, or another's, because the data was not where it looked.
if [[ ! -d /data/version-2 ]] && compgen -G '/data/*/version-2' >/dev/null; then
  fail "the volume has ZooKeeper's data in a subfolder, not at its top"
elif [[ -s /data/myid && $(</data/myid) != "$SERVER_ID" ]]; then
  fail "the volume belongs to server $(</data/myid), and this is server $SERVER_ID"
fi
[[ -s /data/myid ]] || echo "$SERVER_ID" >/data/myid

# ZooKeeper keeps the membership beside zoo.cfg and points to it from there, so both are on the volume.
mkdir -p /data/neap
cd /data/neap
servers=$(sed -n 's/^dynamicConfigFile=//p' zoo.cfg 2>/dev/null || true)
if ! grep -qs "^server\.$SERVER_ID=" "$servers"; then
  servers=$PWD/seed.cfg
  grep . /etc/neap-ensemble/servers >seed.new || fail "the list of voters is empty"
  grep -q "^server\.$SERVER_ID=" seed.new || echo "$SERVER_LINE" >>seed.new
  mv seed.new "$servers"
fi

# Only a superuser may reconfigure. Its password is new at each start, and never leaves the container.
password=$(head -c 24 /dev/urandom | base64 | tr -d +/)
(umask 077 && echo "$password" >/tmp/password)
digest=$(printf %b "$(printf %s "neap:$password" | sha1sum | cut -c-40 | sed 's/../\\x&/g')" | base64)
{
  cat /etc/neap/zoo.cfg
  echo "DigestAuthenticationProvider.superDigest=neap:$digest"
  echo "dynamicConfigFile=$servers"
} >zoo.new
sync zoo.new "$servers"
mv zoo.new zoo.cfg

# A leader that started before its name resolved would take itself for another server when it reconfigures.
while ((SECONDS < 60)) && hash getent 2>/dev/null; do
  if getent ahosts "$SERVER_HOST" | grep -wF "$POD_IP" >/dev/null; then break; fi
  sleep 1
done

# Peers come back at new addresses, so their names are not cached for long.
exec java -cp "$(</tmp/classpath)" -XX:+ExitOnOutOfMemoryError -Dsun.net.inetaddr.ttl=1 \
  -Dsun.net.inetaddr.negative.ttl=0 "$@" org.apache.zookeeper.server.quorum.QuorumPeerMain "$PWD/zoo.cfg"
]=]

-- Pulsar's images have a class of their own for metrics, from 4.0.10.
scripts.monitored_start = START:gsub(
  "  cat /etc/neap/zoo.cfg\n",
  "%0  grep -s '^metricsProvider.className=' /pulsar/conf/zookeeper.conf || true\n"
)

local RECONFIGURE = [=[
# Runs `reconfig` as the superuser. The client may echo its input, so only its verdict is printed.
password=$(</tmp/password)
output=$(printf '%s\n' "addauth digest neap:$password" "reconfig $*" quit |
  timeout 80 java -cp "$(</tmp/classpath)" -Xmx48m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    org.apache.zookeeper.ZooKeeperMain -server 127.0.0.1:2181 2>&1)
if [[ $output == *"Committed new configuration"* ]]; then exit 0; fi
grep -vF "$password" <<<"$output" |
  grep -Eiom1 '(KeeperErrorCode|No quorum|Insufficient|Authentication is|Arguments are|version No).*'
exit 1
]=]

-- Each image logs through another library, and each of these looks for its file on the class path.
local LOGBACK = [[
<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d{ISO8601} %-5level [%thread] %logger{0}: %msg%n</pattern></encoder>
  </appender>
  <logger name="org.apache.zookeeper.server.NIOServerCnxn" level="WARN"/>
  <root level="INFO"><appender-ref ref="out"/></root>
</configuration>
]]

local LOG4J = [[
<Configuration>
  <Appenders>
    <Console name="out"><PatternLayout pattern="%d{ISO8601} %-5level [%thread] %logger{1}: %msg%n"/></Console>
  </Appenders>
  <Loggers>
    <Logger name="org.apache.zookeeper.server.NIOServerCnxn" level="WARN"/>
    <Root level="INFO"><AppenderRef ref="out"/></Root>
  </Loggers>
</Configuration>
]]

local SIMPLE_LOGGER = [[
org.slf4j.simpleLogger.showDateTime=true
org.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss,SSS
org.slf4j.simpleLogger.showShortLogName=true
org.slf4j.simpleLogger.log.org.apache.zookeeper.server.NIOServerCnxn=warn
]]

---The files of /etc/neap, besides zoo.cfg.
scripts.files = {
  ["start.sh"] = START,
  ["reconfigure.sh"] = RECONFIGURE,
  ["logback.xml"] = LOGBACK,
  ["log4j2.xml"] = LOG4J,
  ["simplelogger.properties"] = SIMPLE_LOGGER,
}

return scripts
