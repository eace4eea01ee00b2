-- Carries neap's requests. Each of Kafka's tools would start a JVM within the node's memory limit, for seconds, to
-- print text that is no interface. So requests are in Kafka's own protocol, which a shell in the Pod only carries.
local neap = require("neap")
local names = require("names")
local protocol = require("protocol")

local transport = {}

-- The time limit is on the reply's first byte, which is 0 below 16 MiB. BusyBox's `timeout` would leave zombies.
local CARRY = [[
set -eu -o pipefail
read -r request
exec 3<>"/dev/tcp/127.0.0.1/$1"
base64 -d <<<"$request" >&3
read -r -t 8 -d '' -n 1 first <&3
[ -z "$first" ]
set -- $(dd bs=1 count=3 <&3 2>/dev/null | od -An -tu1)
head -c $(($1 << 16 | $2 << 8 | $3)) <&3 | base64
]]

---@param m neap.Member
---@param role "controller"|"broker" Which of the node's servers is asked.
---@param api kafka.Api
---@param body table
---@return neap.Exec
function transport.exec(m, role, api, body)
  local port = role == "controller" and names.CONTROLLER_PORT or names.REPLICATION_PORT
  return {
    pod = m.pod,
    container = names.CONTAINER,
    command = { "bash", "-c", CARRY, "kafka-request", tostring(port) },
    stdin = neap.base64.encode(protocol.request(api, body)) .. "\n",
    timeout = 15,
  }
end

---@param api kafka.Api
---@param result neap.Result?
---@return table? body
function transport.answer(api, result)
  local bytes = result and result.code == 0 and neap.base64.decode((result.stdout:gsub("\n", "")))
  return bytes and protocol.response(api, bytes) or nil
end

return transport
