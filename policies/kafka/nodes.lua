-- Turns the pools into members. What the disks depend on, such as the cluster's id, is part of every entry, so it
-- is stored on the claims and lasts exactly as long as the data.
local neap = require("neap")
local members = require("neap.members")
local names = require("names")
local stages = require("security.stages")
local workload = require("neap.workload")

local nodes = {}

-- A pass over this many nodes fits its limit of time.
local MAX_AT_ONCE, MAX_AT_ONCE_WITH_TLS = 300, 100

-- In place of a pool's name, for an id that no node may have.
local RESERVED = ""

---@class kafka.Entry: neap.Entry
---@field name string
---@field pool string
---@field broker? boolean
---@field controller? boolean
---@field cluster string The cluster's id.
---@field voters? table<string, integer[]> The ids of a static quorum, by pool. A dynamic one has none.
---@field tls? integer The stage of TLS, if it is not 0.

---@param pool table
---@param role string
---@return true?
local function has(pool, role)
  return pool.roles[1] == role or pool.roles[2] == role or nil
end

---@param ctx neap.Context
---@param name string
---@return table? pool
---@return string? field
function nodes.pool(ctx, name)
  for index, pool in ipairs(ctx.spec.pools) do
    if pool.name == name then
      return pool, ("spec.pools[%d]"):format(index - 1)
    end
  end
  return nil
end

---@param m neap.Member
---@param role "controller"|"broker"
---@return boolean
function nodes.is(m, role)
  return m.entry ~= nil and m.entry[role] == true
end

---@param set neap.Set
---@param role "controller"|"broker"
---@return neap.Member[]
function nodes.with_role(set, role)
  return set:where(function(m)
    return nodes.is(m, role)
  end)
end

---The nodes, for what runs after their component. Nil if that has failed, or has not run.
---@param ctx neap.Context
---@return neap.Set?
function nodes.set(ctx)
  local set = members.get(ctx.name)
  return set and set.entries and not set.repairing and set or nil
end

---Whether the member is to go for good.
---@param m neap.Member
---@return boolean
function nodes.departs(m)
  return (m.surplus or m.retired) == true
end

---Since when a node that serves has, as text that sorts by time. A sidecar may keep its Pod from being ready.
---@param m neap.Member
---@return string
function nodes.up_since(m)
  return workload.ready_since(m.pod) or m.pod.metadata.creationTimestamp
end

---Sixteen bytes in URL-safe base64. Hex digits are part of that alphabet, and the last letter has no spare bits.
---@param ctx neap.Context
---@return string
local function new_cluster_id(ctx)
  return neap.hash({ ctx.namespace, ctx.name, ctx.parent.metadata.uid }):sub(1, 21) .. "A"
end

---What the members that exist say of the cluster. While a change is written to their claims, the newer counts.
---@param ctx neap.Context
---@param set neap.Set
---@return { cluster?: string, voters?: table<string, integer[]>, tls?: integer }
local function founded(ctx, set)
  local known, dynamic = {}, ctx.memory.quorum == "dynamic"
  for _, m in ipairs(set.members) do
    if m.entry and m.entry.cluster then
      known.cluster, known.voters = known.cluster or m.entry.cluster, known.voters or m.entry.voters
      known.tls = not m.retired and math.max(known.tls or 0, m.entry.tls or 0) or known.tls
      dynamic = dynamic or not m.entry.voters
    end
  end
  known.voters = not dynamic and known.voters or nil
  return known
end

---@param set neap.Set
---@return boolean
function nodes.is_dynamic(set)
  return set.entries ~= nil and not set.entries[1].voters
end

---@param ctx neap.Context
---@param set neap.Set
local function check_roles(ctx, set)
  for _, m in ipairs(set.members) do
    local pool, field = nodes.pool(ctx, m.entry and m.entry.pool)
    if pool and (has(pool, "controller") ~= m.entry.controller or has(pool, "broker") ~= m.entry.broker) then
      ctx:refuse(("%s.roles: the roles of a pool cannot change; add another pool instead"):format(field))
    end
  end
end

local STATIC = "the controller quorum is static, so it cannot be resized"

---@param ctx neap.Context
---@param voters table<string, integer[]>
local function check_quorum(ctx, voters)
  for name in pairs(voters) do
    if not nodes.pool(ctx, name) then
      ctx:refuse(("spec.pools: %s; the pool %s must stay"):format(STATIC, name))
    end
  end
  for index, pool in ipairs(ctx.spec.pools) do
    local count = #(voters[pool.name] or {})
    if count ~= (has(pool, "controller") and pool.replicas or 0) then
      ctx:refuse(
        ("spec.pools[%d].replicas: %s; it must stay %d, unless you run migrate-quorum"):format(
          index - 1,
          STATIC,
          count
        )
      )
    end
  end
end

---The ids that are taken, each with its pool. Memory holds the place of a node whose claim is being replaced.
---@param ctx neap.Context
---@param set neap.Set
---@param voters table<string, integer[]>
---@return table<integer, string>
local function taken(ctx, set, voters)
  local pools = {}
  for pool, ids in pairs(ctx.memory.pools or {}) do
    for _, id in ipairs(ids) do
      pools[id] = pool
    end
  end
  for _, m in ipairs(set.members) do
    pools[m.id] = m.name:sub(#ctx.name + 2):match("^(.*)%-%d+$")
  end
  for id in pairs(set.reserved) do
    pools[id] = RESERVED
  end
  for pool, ids in pairs(voters) do
    for _, id in ipairs(ids) do
      pools[id] = pool
    end
  end
  return pools
end

---The ids of a pool, the one that it would least like to lose first.
---@param pool table
---@param pools table<integer, string>
---@param set neap.Set
---@return integer[]
local function by_worth(pool, pools, set)
  local ids, ranks = {}, {}
  for id, owner in pairs(pools) do
    ids[#ids + 1], ranks[id] = owner == pool.name and id or nil, 0
  end
  for _, m in ipairs(set.members) do
    local departing = (m.phase == "leaving" or m.phase == "left") and not m.replace
    ranks[m.id] = departing and 2 or m.stranded_since and 1 or 0
  end
  table.sort(ids, function(a, b)
    return ranks[a] < ranks[b] or ranks[a] == ranks[b] and a < b
  end)
  return ids
end

---A pool loses its stranded nodes first, and then its highest ids. It grows by the lowest that are free.
---@param pool table
---@param pools table<integer, string>
---@param set neap.Set
---@return integer[]
local function assign(pool, pools, set)
  local own, free = by_worth(pool, pools, set), 0
  local ids = table.move(own, 1, math.min(#own, pool.replicas), 1, neap.array({}))
  while #ids < pool.replicas do
    if not pools[free] then
      ids[#ids + 1], pools[free] = free, pool.name
    end
    free = free + 1
  end
  table.sort(ids)
  return ids
end

---Nodes of a pool that was removed stay for as long as they hold partitions, so the spec alone does not bound them.
---@param ctx neap.Context
---@param set neap.Set
---@param entries kafka.Entry[]
local function check_room(ctx, set, entries)
  local total = #set.members
  for _, entry in ipairs(entries) do
    total = total + (set.by_name[entry.name] and 0 or 1)
  end
  local most = stages.tls:memory(ctx) and MAX_AT_ONCE_WITH_TLS or MAX_AT_ONCE
  if total > math.max(most, #set.members) then
    local message = "spec.pools: with those that have yet to leave there can be at most %d nodes, not %d"
    ctx:refuse(message:format(most, total))
  end
end

---@param ctx neap.Context
---@param set neap.Set
---@return kafka.Entry[]
function nodes.entries(ctx, set)
  local known = founded(ctx, set)
  check_roles(ctx, set)
  if known.voters then
    check_quorum(ctx, known.voters)
  end
  stages.decide(ctx, known.tls)
  local cluster = known.cluster or new_cluster_id(ctx)
  local pools = taken(ctx, set, known.voters or {})
  local entries, assigned = {}, {}
  for _, pool in ipairs(ctx.spec.pools) do
    local ids = assign(pool, pools, set)
    assigned[pool.name] = ids
    for _, id in ipairs(ids) do
      table.insert(entries, {
        id = id,
        name = names.node(ctx, pool.name, id),
        pool = pool.name,
        controller = has(pool, "controller"),
        broker = has(pool, "broker"),
        cluster = cluster,
        voters = known.voters,
        tls = stages.now.tls > 0 and stages.now.tls or nil,
      })
    end
  end
  check_room(ctx, set, entries)
  ctx.memory.pools = assigned
  return entries
end

return nodes
