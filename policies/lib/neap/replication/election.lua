-- Chooses a primary when there is none. A write that the primary and one replica have must survive, so the choice is
-- the last primary on its own disk, or else the furthest of all the other members. If neither is there, it waits.
local neap = require("neap")
local orders = require("neap.replication.orders")
local roles = require("neap.replication.roles")

local election = {}

---@class neap.Reign What is remembered of the last primary.
---@field disk? string A digest of its claims' uids, or of its Pod's.
---@field history? string
---@field vacant? integer Since when nobody can be promoted.

---@param m neap.Member
---@return string
local function disk_of(m)
  local uids = {}
  for _, claim in pairs(m.claims) do
    table.insert(uids, claim.metadata.uid)
  end
  return neap.hash(uids[1] and uids or { m.pod.metadata.uid }):sub(1, 8)
end

---There is a primary.
---@param set neap.Set
function election.settle(set)
  set.memory.reign = { disk = disk_of(set.primary), history = set.primary.observed.history }
end

---A replica that hears its source shows that only neap has lost touch. One on a dead node has no clients, though.
---@param set neap.Set
---@return string?
local function sign_of_life(set)
  for _, m in ipairs(set.members) do
    local feeder = roles.feeder(set, m.observed --[[@as neap.ReplicaObservation]])
    if feeder and not feeder.stranded_since then
      return ("%s still replicates from %s"):format(m.name, feeder.name)
    end
  end
  return nil
end

---@param set neap.Set
---@param reign neap.Reign
---@return neap.Member?
---@return string? why_none
local function furthest(set, reign)
  local best
  for _, m in ipairs(set.members) do
    local seen, counts = m.observed, m ~= set.last_primary and m.revision and (m.phase ~= "left" or m.role)
    if counts and not m.role then
      return nil, ("%s does not answer, and may have the newest writes"):format(m.name)
    elseif counts and not (seen.position and seen.history and seen.history == reign.history) then
      return nil, ("%s cannot tell how many of the last primary's writes it has"):format(m.name)
    elseif counts and (not best or seen.position > best.observed.position) then
      best = m
    end
  end
  return best, not best and "there is no replica" or nil
end

---@param set neap.Set
---@param reign neap.Reign
---@return neap.Member?
---@return string? why_none
local function choose(set, reign)
  local last = set.last_primary
  if set.unclear then
    return nil, set.unclear
  elseif not set.memory.term then
    return set:where(function(m)
      return m.role
    end)[1], "no member answers"
  elseif last and last.role and (reign.disk or disk_of(last)) == disk_of(last) then
    return last
  end
  return furthest(set, reign)
end

---@param set neap.Set
---@param reign neap.Reign
---@param why string
local function stand_by(set, reign, why)
  set:wait("cannot promote a member: %s", why)
  reign.vacant = set.memory.term and (reign.vacant or set.ctx:now())
  if reign.vacant and set:elapsed(reign.vacant, set:setting("patience")) then
    local way = set.last_primary and ("bring %s back, or "):format(set.last_primary.name) or ""
    set:raise("NoPrimary", "%s has no primary: %s; %spromote a member yourself", set.name, why, way)
  end
end

---Replicas are detached first. That fixes their positions, and leaves an old primary that still runs with no replica.
---@param driver neap.ReplicationDriver
---@param set neap.Set
function election.step(driver, set)
  local reign = set.memory.reign or {}
  set.memory.reign = reign
  local heir, why = choose(set, reign)
  local alive = sign_of_life(set)
  if alive or not heir then
    return set.members[1] and stand_by(set, reign, assert(alive or why))
  end
  local detached = true
  for _, m in ipairs(set.members) do
    detached = (not m.role or orders.follow(driver, set, m, nil)) and detached
  end
  set:wait("choosing a primary")
  if detached then
    for _, m in ipairs(set.members) do
      m.record.deposed = not m.role and m.pod and m.pod.metadata.uid or nil
    end
    orders.promote(driver, set, heir)
  end
end

return election
