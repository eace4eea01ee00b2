-- Finding the primary and moving it, in the way that the annotations describe.
local neap = require("neap")
local members = require("neap.members")
local settings = require("settings")

local roles = {}

---@param request statefulset.Request
---@param pod neap.Object
---@param timeout? integer The default.
---@return { http?: neap.Http, exec?: neap.Exec }
local function address(request, pod, timeout)
  local kind = request.http and "http" or "exec"
  local addressed = neap.merge(request[kind], { timeout = request.timeout or timeout })
  addressed.pod = pod
  if request.exec and not addressed.container then
    addressed.container = pod.spec.containers[1].name
  elseif addressed.scheme == "https" then
    addressed.tls = { insecure = true } -- as for the kubelet's probes: no certificate names a Pod's address
  end
  return { [kind] = addressed }
end

---@param probe statefulset.Request
---@param answer neap.Result
---@return boolean? passed Nil if there was no answer.
local function verdict(probe, answer)
  if answer.error then
    return nil
  end
  local ok = answer.code == 0 or answer.status ~= nil and answer.status // 100 == 2
  return ok and (answer.stdout or answer.body or ""):find(probe.contains or "", 1, true) ~= nil
end

---@param ctx neap.Context
---@param probe statefulset.Request
---@param targets neap.Member[]
---@return table<string, boolean> verdicts Of those that answered.
local function ask(ctx, probe, targets)
  local requests, verdicts = {}, {}
  for _, m in ipairs(targets) do
    requests[m.name] = address(probe, m.pod)
  end
  for name, answer in pairs(ctx:probe(requests)) do
    verdicts[name] = verdict(probe, answer)
  end
  return verdicts
end

---@param ctx neap.Context
---@param given statefulset.Settings
---@param running neap.Member[]
---@return table<string, boolean>? is_primary Nil if the system has no primary.
local function primaries(ctx, given, running)
  if given["primary-probe"] then
    return ask(ctx, given["primary-probe"], running)
  elseif not given["primary-label"] then
    return nil
  end
  local found = {}
  for _, m in ipairs(running) do
    found[m.name] = false
  end
  for _, pod in ipairs(ctx:list("v1/Pod", { selector = given["primary-label"] })) do
    found[pod.metadata.name] = true
  end
  return found
end

---@param ctx neap.Context
---@param set neap.Set
---@return table<string, neap.Observation>
function roles.observe(ctx, set)
  local given, seen = settings.read(ctx), {}
  local running = set:where(function(m)
    return m.running
  end)
  local is_primary = primaries(ctx, given, running)
  if not is_primary then
    set.memory.primary, set.memory.term = nil, nil -- the annotations may have named one before
  end
  local health = given["health-probe"] and ask(ctx, given["health-probe"], running)
  for _, m in ipairs(running) do
    local role = is_primary and is_primary[m.name] ~= nil and (is_primary[m.name] and "primary" or "replica")
      or nil
    -- A Pod that is ready may be serving, so a failed probe holds the roll and does not make it fair game.
    local note = is_primary and not role and "it does not answer primary-probe"
      or health and not health[m.name] and "it does not pass health-probe"
      or nil
    -- Only a probe that it passes vouches for a Pod that is not ready.
    local works = members.main_ready(m) or health or given["primary-probe"] and role == "primary"
    seen[m.name] = { healthy = not note and works and true or nil, role = role, note = note }
  end
  return seen
end

---@param value any
---@param names table<string, string>
---@return any
local function expand(value, names)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = expand(item, names)
    end
  end
  return type(value) == "string" and (value:gsub("%$%((%u+)%)", names)) or value
end

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@return boolean
---@return string?
function roles.hand_over(ctx, m, set)
  local request = settings.read(ctx).switchover
  if not (request and m.primary) or #set.members == 1 then
    return true
  end
  local heir = set:where(function(other)
    return other ~= m and other.healthy and other.current
  end)[1]
  if not heir then
    return false, "no replica can take over"
  end
  request = expand(request, { PRIMARY = m.name, CANDIDATE = heir.name })
  local call = address(request, (request.target == "candidate" and heir or m).pod, 60)
  ctx:act({
    key = ("switchover/%s/%s"):format(m.pod.metadata.uid, heir.name),
    reason = ("switch over from %s to %s"):format(m.name, heir.name),
    disruptive = true,
    http = call.http,
    exec = call.exec,
  })
  return false, ("the switchover to %s has not happened"):format(heir.name)
end

return roles
