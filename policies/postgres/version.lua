-- Tells why an instance does not start, if its image has another major version than its data.
local shell = require("shell")

local SCRIPT = [[
PATH=$1:$PATH
cat "$PGDATA/PG_VERSION" && postgres --version
]]

---@param ctx neap.Context
---@param set neap.Set
---@param seen table<string, neap.Observation> The notes are added here.
return function(ctx, set, seen)
  local requests = {}
  for _, m in ipairs(set.members) do
    if m.running and m.record.untried and not (seen[m.name] or {}).role then
      local exec = shell.command(m.pod, "version", SCRIPT, { ctx.spec.patroni.binDir or "/bin" })
      exec.optional, exec.timeout = true, 5
      requests[m.name] = { exec = exec }
    end
  end
  for name, answer in pairs(ctx:probe(requests)) do
    local data, program = (answer.stdout or ""):match("^(%d+)\n.-%(PostgreSQL%) (%d+)")
    if data ~= program then
      local note = ("its image has PostgreSQL %s, and its data is of %s"):format(program, data)
      local message = ("%s cannot start: %s; revert spec.image"):format(name, note)
      ctx:condition({ type = "Degraded", status = true, reason = "MajorVersionChanged", message = message })
      seen[name] = { healthy = false, note = note }
    end
  end
end
