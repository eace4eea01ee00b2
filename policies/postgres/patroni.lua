-- Asks each instance's Patroni what it is. Only the primary can vouch for a replica's replication.
local neap = require("neap")
local tls = require("tls")
local version = require("version")

local patroni = {}

---@param ctx neap.Context
---@param set neap.Set
---@return table<string, table> answers By name; `has_lock` is added. Those that make no sense are left out.
local function ask(ctx, set)
  local requests, answers = {}, {}
  for _, m in ipairs(set.members) do
    local request = { pod = m.pod, port = 8008, path = "/primary", tls = tls.for_probes(m.pod) }
    request.heartbeat = { "/dcs_last_seen" }
    requests[m.name] = m.running and { http = request } or nil
  end
  for name, result in pairs(ctx:probe(requests)) do
    local answer = result.body and neap.json.decode(result.body)
    if type(answer) == "table" and type(answer.state) == "string" then
      answer.has_lock = result.status == 200
      answers[name] = answer
    end
  end
  return answers
end

---@param answer table
---@return boolean
local function is_primary(answer)
  return answer.has_lock
    and answer.state == "running"
    and (answer.role == "primary" or answer.role == "master")
end

---@param answer table
---@param key string
---@return number?
local function position(answer, key)
  local value = type(answer.xlog) == "table" and answer.xlog[key]
  return type(value) == "number" and value or nil
end

---@param name string
---@param answer table
---@param primary table?
---@return neap.Observation
local function replica(name, answer, primary)
  if answer.state ~= "running" or answer.role ~= "replica" then
    return { healthy = false, note = answer.state == "running" and "running without the lock" or answer.state }
  elseif not primary then
    local received, replayed = position(answer, "received_location"), position(answer, "replayed_location")
    return { role = "replica", healthy = true, position = math.max(received or 0, replayed or 0) }
  end
  for _, sender in ipairs(type(primary.replication) == "table" and primary.replication or {}) do
    if sender.application_name == name and (sender.state == "streaming" or sender.state == "catchup") then
      local written, replayed = position(primary, "location"), position(answer, "replayed_location")
      return {
        role = "replica",
        healthy = true,
        lag = sender.state == "streaming" and written and replayed and math.max(written - replayed, 0) or nil,
        synchronous = answer.sync_standby == true and sender.sync_state == "sync",
        eligible = not (type(answer.tags) == "table" and answer.tags.nofailover),
      }
    end
  end
  return { role = "replica", healthy = false, note = "not replicating" }
end

---@param ctx neap.Context
---@param set neap.Set
---@param answers table<string, table>
local function report_pending(ctx, set, answers)
  local pending = {}
  for _, m in ipairs(set.members) do
    pending[#pending + 1] = answers[m.name] and answers[m.name].pending_restart and m.name or nil
  end
  if pending[1] then
    local message = "a setting takes effect only after a restart of " .. table.concat(pending, ", ")
    ctx:condition({ type = "PendingRestart", status = true, reason = "SettingChanged", message = message })
  end
end

---@param ctx neap.Context
---@param set neap.Set
---@return table<string, neap.Observation>
function patroni.observe(ctx, set)
  local answers, seen, primary = ask(ctx, set), {}, nil
  for name, answer in pairs(answers) do
    if is_primary(answer) then
      primary, seen[name] = answer, { role = "primary", healthy = true }
      ctx.memory.timeline = math.tointeger(answer.timeline) or ctx.memory.timeline
    end
  end
  for name, answer in pairs(answers) do
    seen[name] = seen[name] or replica(name, answer, primary)
    seen[name].pending = answer.pending_restart == true or nil
  end
  version(ctx, set, seen)
  report_pending(ctx, set, answers)
  return seen
end

---Clients write through a Service, which has only a primary whose Pod is ready.
---@param _ neap.Context
---@param set neap.Set
---@return boolean
---@return string reason
---@return string message
function patroni.available(_, set)
  local primary = set.primary
  local message = primary and ("the primary %s %s"):format(primary.name, primary.problem)
  return primary ~= nil and primary.healthy == true,
    "NoPrimary",
    message or "no instance holds Patroni's lock"
end

return patroni
