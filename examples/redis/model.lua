-- Plays Redis in `neap simulate`. The stock model keeps the data, and this file answers for redis-cli.
local models = require("neap.models")

local INFO = "role:%s master_host:%s master_link_status:%s master_replid:%s master_repl_offset:%d"

local function exec(request, m, system)
  local verb, first, second = table.unpack(request.command, 5)
  if verb == "INFO" then
    local role, link = m.role == "primary" and "master" or "slave", m.linked and "up" or "down"
    return 0, INFO:format(role, m.source or "localhost", link, m.history or "none", m.position)
  elseif verb == "FAILOVER" then
    return system.hand_over(m.name, second) and 0 or 1
  elseif verb == "REPLICAOF" and first == "NO" then
    return system.promote(m.name) and 0 or 1
  end
  return verb == "REPLICAOF" and system.follow(m.name, first) and 0 or 1
end

return models.tls(models.replication({ exec = exec }), {
  reloads = function(request)
    return request.command[5] == "CONFIG"
  end,
})
