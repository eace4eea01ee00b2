-- What the containers run. The scripts are constant: values reach them as variables, and the JVM's options as
-- arguments.
local names = require("names")

local scripts = {}

local PRELUDE = [=[
set -euo pipefail
fail() { echo "$1" | tee /dev/termination-log >&2; exit 1; }
conf=]=] .. names.CONFIGURATION .. [=[

printf %s "${CONFIGURATION:-}" >"$conf"
cat >/tmp/log4j2.properties <<'END'
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d{ISO8601} %-5level [%thread] %logger{1}: %msg%n
rootLogger.level=${sys:pulsar.log.level:-INFO}
rootLogger.appenderRef.out.ref=out
logger.requests.name=org.eclipse.jetty.server.RequestLog
logger.requests.level=WARN
logger.connections.name=org.apache.bookkeeper.proto.BookieRequestHandler
logger.connections.level=WARN
logger.logins.name=org.apache.bookkeeper.proto.AuthHandler
logger.logins.level=WARN
END
java=(java -cp "$CLASSPATH" -Dlog4j2.configurationFile=/tmp/log4j2.properties "$@")
]=]

scripts.bookie = PRELUDE
  .. ([=[
if [[ -e %s ]]; then echo forceReadOnlyBookie=true >>"$conf"; fi
exec "${java[@]}" org.apache.bookkeeper.server.Main --conf "$conf"
]=]):format(names.LEAVING)

scripts.autoRecovery = PRELUDE
  .. [=[
exec "${java[@]}" org.apache.bookkeeper.replication.AutoRecoveryMain --conf "$conf"
]=]

scripts.broker = PRELUDE
  .. [=[
exec "${java[@]}" org.apache.pulsar.PulsarBrokerStarter --broker-conf "$conf"
]=]

scripts.proxy = PRELUDE
  .. [=[
exec "${java[@]}" org.apache.pulsar.proxy.server.ProxyServiceStarter --config "$conf"
]=]

-- BookKeeper's shell answers through its log, so the log's level and form are not the user's to choose.
-- From BookKeeper 4.18 a line's values are in its context.
local SHELL = PRELUDE
  .. [=[
echo 'appender.out.layout.pattern=%d{ISO8601} %-5level [%thread] %logger{1}: %msg %X%n' >>/tmp/log4j2.properties
shell() {
  "${java[@]}" -Dlog4j2.configurationFile=/tmp/log4j2.properties -Dpulsar.log.level=INFO \
    org.apache.bookkeeper.bookie.BookieShell -conf "$conf" "$@"
}
]=]

-- Neither of these changes metadata that exists, so they may run again on the claims of an earlier parent.
scripts.init_bookkeeper = SHELL .. [=[
shell initnewcluster || shell whatisinstanceid
]=]

scripts.init_pulsar = PRELUDE
  .. [=[
exec "${java[@]}" org.apache.pulsar.PulsarClusterMetadataSetup --cluster "$CLUSTER" \
  --metadata-store "$METADATA_STORE" --configuration-metadata-store "$METADATA_STORE" \
  --existing-bk-metadata-service-uri "$LEDGER_STORE" \
  --broker-service-url "$SERVICE_URL" --web-service-url "$WEB_SERVICE_URL"
]=]

-- Silence must not pass for "no ledgers": the log has to show a session, and a known form for each ledger.
-- That is two lines, or from BookKeeper 4.18 one.
local LEDGERS = SHELL
  .. [=[
count() { grep -cE "$1" /tmp/listing || true; }
list_ledgers() {
  shell listledgers -meta >/tmp/listing || { tail -n 40 /tmp/listing; fail "the ledgers cannot be listed"; }
  local described='ListLedgersCommand: (log entry .*metadata=)?LedgerMetadata\{.*'
  described+=' ensembleSize=[0-9]+,.* ensembles=\{[0-9]+=\['
  local headed=$(count 'ListLedgersCommand: ledgerID: ')
  local ids=$((headed + $(count 'ListLedgersCommand: log entry')))
  if (($(count 'Session establishment complete') == 0 || $(count "$described") != ids ||
    $(count 'ListLedgersCommand: |ensembleSize') != headed + ids)); then
    fail "the list of ledgers cannot be understood"
  fi
  grep -E "$described" /tmp/listing >/tmp/ledgers || ((ids == 0))
}
]=]

scripts.survey = LEDGERS
  .. [=[
list_ledgers
widest=$(sed -E 's/.* ensembleSize=([0-9]+),.*/\1/' /tmp/ledgers | sort -n | tail -n 1)
((${widest:-0} <= BOOKIES)) || fail "a ledger has an ensemble of $widest bookies, and only $BOOKIES would be left"
]=]

scripts.decommission = LEDGERS
  .. [=[
shell recover -f "$BOOKIE"
list_ledgers
held=$(grep -cF -e "[$BOOKIE" -e " $BOOKIE" /tmp/ledgers || true)
[[ $held == 0 ]] || fail "$BOOKIE still holds $held ledgers"
shell recover -f --deleteCookie "$BOOKIE"
]=]

return scripts
