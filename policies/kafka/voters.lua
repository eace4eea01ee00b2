-- Who votes in a dynamic quorum. A voter is an id and a disk; the active controller's list is the truth.
local admin = require("admin")
local endpoints = require("endpoints")
local listeners = require("listeners")
local names = require("names")
local nodes = require("nodes")
local protocol = require("protocol")
local roll = require("roll")
local workload = require("neap.workload")

local voters = {}

---What a node reads when it starts, and what is no part of its revision: the controllers of the moment, and the one
---that may found the quorum on an empty disk. There is no founder once any node has served.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Object[]
function voters.objects(ctx, set)
  local controllers, hosts = nodes.with_role(set, "controller"), {}
  for index, m in ipairs(controllers) do
    hosts[index] = names.host(ctx, m.name) .. "\n"
  end
  local founding = not next(set.remains) and #set:in_phase("joining") == #set.members
  local seed = workload.config_map(
    names.quorum(ctx),
    { controllers = table.concat(hosts), founder = founding and tostring(controllers[1].id) or "" }
  )
  seed.neap = { repair = true }
  return { seed, listeners.quorum_service(ctx) }
end

---@param ctx neap.Context
---@param set neap.Set
---@param m neap.Member
---@param directory string
---@return string reason
local function add(ctx, set, m, directory)
  local body = { cluster = m.entry.cluster, timeout = 5000, id = m.id, directory = directory, listeners = {} }
  for _, port in ipairs(m.pod.spec.containers[1].ports or {}) do
    if port.name == "controller" or port.name == "controller-tls" then
      table.insert(
        body.listeners,
        { name = port.name:upper(), host = names.host(ctx, m.name), port = port.containerPort }
      )
    end
  end
  local change = { { protocol.AddRaftVoter, body }, reason = ("make %s a voter"):format(m.name) }
  return select(2, admin.change(ctx, set, change))
end

---@param ctx neap.Context
---@param set neap.Set
---@param m neap.Member
---@param directory string
---@param disruptive boolean
---@return string reason
local function remove(ctx, set, m, directory, disruptive)
  local body = { cluster = m.entry.cluster, id = m.id, directory = directory }
  local reason = ("take the vote from %s"):format(m.name)
  return select(
    2,
    admin.change(ctx, set, { { protocol.RemoveRaftVoter, body }, reason = reason, disruptive = disruptive })
  )
end

---Gives one controller its vote, once it has caught up. One that is back on an empty disk first loses the old vote.
---@param ctx neap.Context
---@param set neap.Set
function voters.admit(ctx, set)
  local controllers = set:where(function(m)
    local due = m.phase == "active" or m.phase == "joining" and not ctx.held
    return nodes.is(m, "controller")
      and m.running
      and due
      and not nodes.departs(m)
      and (m.starting or set.guard)
  end)
  local quorum = nodes.is_dynamic(set) and controllers[1] and admin.led(ctx, set)
  for _, m in ipairs(quorum and controllers or {}) do
    local has, votes_with = assert(quorum).observers[m.id], assert(quorum).directories[m.id]
    if has and has ~= votes_with and not (votes_with and assert(quorum).caught_up[m.id]) then
      return set:wait("%s", votes_with and remove(ctx, set, m, votes_with, false) or add(ctx, set, m, has))
    end
  end
end

---Whether the others would be a working quorum without it.
---@type neap.MemberHook
function voters.can_lose(ctx, m, set)
  local quorum, reason = admin.led(ctx, set)
  if not quorum then
    return false, reason
  elseif not nodes.is_dynamic(set) then
    return roll.other_voters(ctx, m, set, roll.majority)
  elseif (((ctx:get("v1/ConfigMap", names.quorum(ctx)) or {}).data or {}).founder or "") ~= "" then
    return false, "the quorum is still being founded"
  elseif not quorum.directories[m.id] then
    return true
  end
  return roll.other_voters(ctx, m, set, function(count)
    return roll.majority(count - 1)
  end)
end

---@type neap.MemberHook
function voters.dismiss(ctx, m, set)
  if not (nodes.is_dynamic(set) and nodes.is(m, "controller")) then
    return true
  end
  local allowed, reason = voters.can_lose(ctx, m, set)
  local directory = allowed and assert(admin.led(ctx, set)).directories[m.id]
  if directory then
    return false, remove(ctx, set, m, directory, true)
  end
  return allowed, reason
end

---A controller that is leaving may still vote, and the others may need that vote to elect a leader.
---@type neap.MemberHook
function voters.is_needed(ctx, m, set)
  return nodes.is(m, "controller") and not voters.can_lose(ctx, m, set)
end

---Nodes take the voters' addresses from the quorum's log, which each voter updates after it has started.
---@param ctx neap.Context
---@param set neap.Set
---@return string? obstacle
function voters.unannounced(ctx, set)
  local quorum, reason = admin.led(ctx, set)
  for _, id in ipairs(quorum and quorum.dynamic and quorum.voters or {}) do
    for _, endpoint in ipairs(endpoints.own("controller")) do
      if not (assert(quorum).listeners[id] or {})[endpoint.name:upper()] then
        return ("the quorum does not know the listener %s of controller %d yet"):format(endpoint.name, id)
      end
    end
  end
  return reason
end

return voters
