-- Carries neap's requests. Each of Kafka's tools would start a JVM within the node's memory limit, for seconds, to
-- print text that is no interface. So requests are in Kafka's own protocol, which a shell in the Pod only carries.
local neap = require("neap")
local names = require("names")
local protocol = require("protocol")
local rollout = require("neap.pki.rollout")

local transport = { TOO_LONG = 16 } -- the exit code for a reply of 16 MiB

local PLAIN = [[
exec 3<>"/dev/tcp/127.0.0.1/$1" 4>&3
]]

-- The server is the Pod's own, and must be asked even if its certificate has expired. Java reaps no orphans.
local SECURE = ([[
coproc TLS { exec openssl s_client -quiet -connect "127.0.0.1:$1" -cert %s/tls-combined.pem 2>/dev/null; }
tunnel=$TLS_PID
trap 'kill $tunnel 2>/dev/null || true; wait' EXIT
exec 3<&"${TLS[0]}" 4>&"${TLS[1]}"
]]):format(names.QUORUM_TLS)

-- Each line is a request, and a dot ends its reply. All are read first, so that they run even if neap goes away.
-- They are counted, since Kubernetes 1.29 never ends the input.
-- The time limit is on the reply's first byte, which is 0 below 16 MiB. BusyBox's `timeout` would leave zombies.
local CARRY = [[
mapfile -t -n %d requests
replies=
for request in "${requests[@]}"; do
  base64 -d <<<"$request" >&4
  read -r -t 8 -d '' -n 1 first <&3
  [ -z "$first" ] || exit %d
  set -- $(dd bs=1 count=3 <&3 2>/dev/null | od -An -tu1)
  size=$(($1 << 16 | $2 << 8 | $3))
%s  replies+=$(head -c $size <&3 | base64).
done
echo "$replies"
]]

local SHORTEN = "  if ((size > 262144)); then head -c $size <&3 | %s; exit; fi\n"

---@class kafka.Request
---@field [1] kafka.Api
---@field [2] table
---@field shorten? string A pipeline, whose output stands for the reply if that is long. Only for a request by itself.

---@param m neap.Member|{ pod: neap.Object }
---@param role "controller"|"broker" Which of the node's servers is asked.
---@param ... kafka.Request They are sent one after another.
---@return neap.Exec
function transport.exec(m, role, ...)
  local secure, lines = rollout.stages:of(m.pod) > 0, {}
  local port = secure and (role == "controller" and names.CONTROLLER_TLS_PORT or names.REPLICATION_TLS_PORT)
    or role == "controller" and names.CONTROLLER_PORT
    or names.REPLICATION_PORT
  for index, request in ipairs({ ... }) do
    lines[index] = neap.base64.encode(protocol.request(request[1], request[2])) .. "\n"
  end
  local shorten = (...).shorten
  local carry = CARRY:format(#lines, transport.TOO_LONG, shorten and SHORTEN:format(shorten) or "")
  local script = "set -eu -o pipefail\n" .. (secure and SECURE or PLAIN) .. carry
  return {
    pod = m.pod,
    container = names.CONTAINER,
    command = { "bash", "-c", script, "kafka-requests", tostring(port) },
    stdin = table.concat(lines),
    timeout = shorten and 40 or 15,
  }
end

---The reply to the first request.
---@param api kafka.Api
---@param result neap.Result?
---@return table? body
function transport.answer(api, result)
  local stdout = result and result.code == 0 and result.stdout or ""
  local stop = stdout:find(".", 1, true)
  local bytes = stop and neap.base64.decode((stdout:sub(1, stop - 1):gsub("\n", "")))
  return bytes and protocol.response(api, bytes) or nil
end

return transport
