-- The script that starts a node. No value of the spec is part of its text: they arrive as files, variables and
-- arguments. The text is part of a node's revision, so a part that is released must not change.
local names = require("names")

local start = {}

local HEAD = [[
set -eu
# The kubelet's copy of the ConfigMap can be older than this Pod.
until [ "$(cat /etc/kafka/neap/hash)" = "$CONFIGURATION" ]; do echo "waiting for the configuration"; sleep 2; done
]]

local TLS = [[
hash openssl || { echo "neap: TLS needs openssl in the image" >/dev/termination-log; exit 1; }
]]

local NAMED = ([[
# A client gives up at a certificate that lacks the address. neap adds it once the Pod has a node.
while [ $SECONDS -lt 120 ]; do
  case $(openssl x509 -in %s/tls.crt -noout -checkip "$NODE_ADDRESS") in *"does match"*) break ;; esac
  echo "waiting for a certificate with the node's address"; sleep 1
done
]]):format(names.TLS)

local SETTINGS = ([[
case $NODE_ADDRESS in *:*) NODE_ADDRESS="[$NODE_ADDRESS]" ;; esac
sed "/^advertised\.listeners=/s/%s/$NODE_ADDRESS/g" /etc/kafka/neap/server.properties >/tmp/server.properties
]]):format(names.NODE_ADDRESS)

local RACK = ([[
# If neap cannot say, the rack is the one that this disk was in before.
rack=%s/rack
until [ -s /etc/kafka/node/rack ] || { [ -s $rack ] && [ $SECONDS -ge 60 ]; }; do
  echo "waiting for the rack"
  sleep 1
done
if [ -s /etc/kafka/node/rack ]; then cat /etc/kafka/node/rack >$rack; fi
echo "broker.rack=$(cat $rack)" >>/tmp/server.properties
]]):format(names.VOLUME)

local DYNAMIC = [[
# The Service outlasts every controller. The hosts answer even while none is ready.
servers=$(sed -n 's/^controller\.quorum\.bootstrap\.servers=//p' /tmp/server.properties)
for host in $(cat /etc/kafka/quorum/controllers); do servers="$servers,$host:${servers##*:}"; done
echo "controller.quorum.bootstrap.servers=$servers" >>/tmp/server.properties
]]

local VOTER = [[
quorum=--no-initial-controllers
if grep -qxF "node.id=$(cat /etc/kafka/quorum/founder)" /tmp/server.properties; then quorum=--standalone; fi
]]

local AGENT = [[
for agent in $METRICS_AGENT; do :; done
[ -f "$agent" ] || { echo "neap: monitoring needs $METRICS_AGENT in the image" >/dev/termination-log; exit 1; }
]]

local RUN = [[
set -- java -cp "$CLASSPATH" -Dlog4j2.configurationFile=/etc/kafka/neap/log4j2.properties "$@"
if [ ! -f %s/meta.properties ]; then
  "$@" kafka.tools.StorageTool format --cluster-id="$CLUSTER_ID" --config=/tmp/server.properties%s
fi
exec "$@"%s kafka.Kafka /tmp/server.properties
]]

---@class kafka.Start
---@field tls? boolean
---@field named? boolean Its certificate is to have its node's address.
---@field rack? boolean
---@field dynamic? boolean
---@field controller? boolean
---@field monitoring? boolean

---@param with kafka.Start
---@return string
function start.script(with)
  local voter = with.dynamic and with.controller
  local agent = (' "-javaagent:$agent=%d:/etc/kafka/neap/metrics.yaml"'):format(names.METRICS_PORT)
  return table.concat({
    HEAD,
    with.tls and TLS or "",
    with.named and NAMED or "",
    SETTINGS,
    with.rack and RACK or "",
    with.dynamic and DYNAMIC or "",
    voter and VOTER or "",
    with.monitoring and AGENT or "",
    RUN:format(names.LOGS, voter and ' "$quorum"' or "", with.monitoring and agent or ""),
  })
end

---@param script string?
---@return boolean
function start.is_own(script)
  return (script or ""):sub(1, #HEAD) == HEAD
end

return start
