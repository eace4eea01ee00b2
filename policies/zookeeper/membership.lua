-- Who votes. The leader's committed configuration is the truth, and only a reconfiguration changes it.
local names = require("names")
local scripts = require("scripts")

local membership = {}

local NO_QUORUM = "no leader with a quorum is known"

---@param set neap.Set
---@return zookeeper.View?
local function view_of(set)
  return set.primary and set.primary.observed.view
end

---@param set neap.Set
---@return string
local function servers(set)
  local view, lines = view_of(set), {}
  for _, line in pairs(view and view.voters or {}) do
    table.insert(lines, line .. "\n")
  end
  if not view then
    for _, m in ipairs(set.founding and set:in_phase("joining") or set:in_phase("active", "leaving")) do
      table.insert(lines, names.server(set, m) .. "\n")
    end
  end
  return table.concat(lines)
end

---The voters, for a member that starts on an empty disk. It adds only itself, so newcomers cannot form a quorum
---among themselves. Without a leader the list stays as it is, so that all founders start from the same one.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Object
function membership.seed(ctx, set)
  local stored = ((ctx:get("v1/ConfigMap", names.seed(set)) or {}).data or {}).servers
  local keep = stored and stored ~= "" and not view_of(set)
  return {
    apiVersion = "v1",
    kind = "ConfigMap",
    metadata = { name = names.seed(set) },
    data = { servers = keep and stored or servers(set) },
    neap = { repair = not set.founding },
  }
end

---@param _ neap.Context
---@param _m neap.Member
---@param set neap.Set
---@return boolean
---@return string?
function membership.known(_, _m, set)
  return view_of(set) ~= nil, not view_of(set) and NO_QUORUM or nil
end

---Every member votes under the name that its next Pod will have, and every voter follows the leader.
---@param _ neap.Context
---@param _m neap.Member
---@param set neap.Set
---@return boolean
---@return string?
function membership.in_sync(_, _m, set)
  local view = view_of(set)
  if not view then
    return false, NO_QUORUM
  end
  for _, other in ipairs(set:in_phase("active")) do
    local line, host = view.voters[names.id(other)], names.host(set, other)
    if not line then
      return false, ("%s does not vote"):format(other.name)
    elseif not line:find("=" .. host, 1, true) then
      return false, ("the leader does not know server %d as %s"):format(names.id(other), host)
    end
  end
  if view.synced < view.count - 1 then
    return false, ("only %d of the leader's %d followers are in sync"):format(view.synced, view.count - 1)
  end
  return true
end

---Any one voter could go and leave a majority. A single server has none to keep.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
---@return string?
function membership.can_spare(ctx, set)
  local synced, reason = membership.in_sync(ctx, set.members[1], set)
  if synced and assert(view_of(set)).count == 2 then
    return false, "a quorum of two voters needs both"
  end
  return synced, reason
end

---A leader exists only while it has a quorum. Clients reach it through any member that is ready.
---@param _ neap.Context
---@param set neap.Set
---@return boolean
---@return string reason
---@return string message
function membership.available(_, set)
  local healthy = set:where(function(m)
    return m.healthy
  end)
  local led = set.primary ~= nil
  return led and #healthy > 0, "NoQuorum", led and "no server's Pod is ready" or NO_QUORUM
end

---Asks the leader for one change, on the condition that the configuration is still the one that was observed.
---@param ctx neap.Context
---@param set neap.Set
---@param reason string
---@param option "-add"|"-remove"
---@param operand string
---@return boolean
---@return string
local function reconfigure(ctx, set, reason, option, operand)
  local version = assert(view_of(set)).version
  local last = ctx:act({
    key = ("reconfigure/%s/%s/%s"):format(version, option, operand),
    reason = reason,
    disruptive = option == "-remove",
    exec = {
      pod = assert(set.primary.pod),
      container = names.CONTAINER,
      command = scripts.reconfigure("-v", version, option, operand),
      timeout = 90,
    },
  })
  local refusal = last and not last.ok and (last.stdout or ""):match("[^\n]+")
  return false, refusal and "ZooKeeper answers: " .. refusal or "the ensemble is being reconfigured"
end

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@return boolean
---@return string?
function membership.add(ctx, m, set)
  local view = view_of(set)
  if not view then
    return false, NO_QUORUM
  elseif view.voters[names.id(m)] then
    return true
  elseif not m.healthy then
    return false, "it does not follow the leader yet"
  end
  return reconfigure(ctx, set, ("make %s a voter"):format(m.name), "-add", names.server(set, m))
end

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@return boolean
---@return string?
function membership.remove(ctx, m, set)
  local view = view_of(set)
  if not view then
    return false, NO_QUORUM
  elseif not view.voters[names.id(m)] then
    return true
  end
  return reconfigure(ctx, set, ("take the vote from %s"):format(m.name), "-remove", tostring(names.id(m)))
end

return membership
