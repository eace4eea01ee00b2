-- Removing a member, because the set is too large, its claims are to be replaced, or it has a successor:
-- the gates, then `leaving` while `leave` runs, then `left` while its Pod stops and `forget` runs.
local Set = require("neap.members.set")
local actions = require("neap.members.actions")
local claims = require("neap.members.claims")
local consent = require("neap.members.consent")
local defaults = require("neap.members.defaults")
local format = require("neap.members.format")
local gates = require("neap.members.gates")
local live = require("neap.members.live")
local primary = require("neap.members.primary")
local removal = require("neap.members.removal")
local size = require("neap.members.size")

local shrink = {}

---Without a `leave` hook nothing is final until the Pod goes, so each pass decides anew.
---@param set neap.Set
function shrink.reconsider(set)
  if not next(set.remains) then
    set.memory.discard = nil
  end
  for _, m in ipairs(set.members) do
    m.record.unseated = (m.replace or m.record.retired) and m.record.unseated or nil
  end
  for _, m in ipairs(set:in_phase("leaving", "left")) do
    if not set.hooks.leave and live.present(m.pod) then
      Set.enter(m, m.record.from or "active")
      m.record.from = nil
    end
  end
end

---Of those that are to be replaced under their own names: one that is down, and the primary last.
---@param set neap.Set
---@return neap.Member?
local function to_replace(set)
  local asked = set:where(function(m)
    return m.replace and not (m.condition == "stranded" and set:setting("successors", m))
  end)
  return defaults.order(set.ctx, asked, set)[1]
end

---@param set neap.Set
---@return neap.Member?
local function choose(set)
  set.candidates = set.size > 0 and size.candidates(set) or {}
  local retired = set:where(function(m)
    return m.retired
  end)[1]
  if retired or #set.candidates == 0 then
    return set.size > 0 and (retired or to_replace(set)) or nil
  end
  local victim, reason = (set.hooks.victim or defaults.victim)(set.ctx, set)
  if not victim then
    return set:wait("cannot scale down: %s", reason or "no member can leave")
  end
  for _, m in ipairs(set.candidates) do
    -- Only a list can insist on the primary, which must then hand over first.
    if m == victim and (m ~= set.last_primary or set.entries) then
      set.victim = m
      return m
    end
  end
  assert(type(victim) == "table" and victim == set.last_primary, "victim must return one of set.candidates")
  return set:wait("cannot scale down: the policy chose %s, which is the primary", victim.name)
end

---@param set neap.Set
---@param m neap.Member
---@return boolean busy
local function leave(set, m)
  local unfinished = m.primary and gates.prepared(set, m)
  if not unfinished then
    local done, reason = set:ask("leave", m)
    if done then
      Set.enter(m, "left")
      m.record.since = nil
      return true
    end
    unfinished = reason
  end
  set:wait("%s is leaving%s", m.name, unfinished and ": " .. unfinished or "")
  m.record.since = m.record.since or set.ctx:now()
  return not set:elapsed(m.record.since, set:setting("patience"))
end

---A Pod on a dead node cannot be waited for. But `forget` is told that the Pod is gone, so it is called past one
---only in a set that knows of stranded members.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function can_abandon(set, m)
  local aware = not set.hooks.forget or set.guard ~= nil or m.retired == true
  return aware and m.condition == "stranded" and live.terminating(m.pod)
end

---@param set neap.Set
---@param m neap.Member
local function drop(set, m)
  set:remove(m)
  set.ctx:requeue(1)
  if m.pod then
    set.memory.members[m.name] = { id = m.id, phase = "left", abandoned = true, retired = m.retired }
  end
  if m.replace or m.retired then
    set.memory.replacing = { name = m.name, id = m.replace and m.id or nil }
  end
  if m.record.discard then
    set.memory.discard = set.memory.discard or {}
    set.memory.discard[m.name] = true
  end
  if set.memory.primary == m.name then
    set.memory.primary, set.memory.given_up = nil, { name = m.name, at = set.ctx:now() }
  end
end

---@param set neap.Set
---@param m neap.Member
local function finish(set, m)
  if m.primary then
    return set:wait("cannot stop %s: %s", m.name, gates.prepared(set, m) or "it is the primary")
  elseif m.pod and not can_abandon(set, m) then
    local reason = m.retired and "it has a successor" or m.replace and "its claims are to be replaced"
    return removal.stop(set, m, m.replace and "replace" or "scale", reason or "the set is too large")
  end
  local done, reason = set:ask("forget", m)
  for _, claim in pairs(m.claims) do
    -- From here on the claims are the only record.
    done = done and (live.annotation(claim, format.PHASE) == "left" or live.terminating(claim))
  end
  set:wait("%s has left%s", m.name, reason and ": " .. reason or "")
  if done then
    drop(set, m)
  end
end

---A system that has no switchover elects another primary when this one restarts. That is tried once.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function unseat(set, m)
  local uid = m.pod.metadata.uid
  if (m.record.unseated or uid) ~= uid or m.disk == "doomed" then
    return false
  end
  m.record.unseated = uid
  removal.stop(set, m, "roll", "it is to be replaced, so another member must lead")
  return true
end

---Waiting brings neither a second copy to a set of one, nor another leader to a system that elected this one again.
---@param set neap.Set
---@param m neap.Member
---@param why string
local function raise_if_hopeless(set, m, why)
  local alone = set.size == 1 and #set.members == 1
  if m.replace and (alone or why == gates.not_primary(set, m)) then
    local way = alone and "add a member" or "make another member the primary"
    local message = "%s cannot be replaced: %s; %s, or remove the annotation %s"
    set:raise("ReplaceBlocked", message, m.name, why, way, format.REPLACE)
  elseif m.retired and why == gates.not_primary(set, m) then
    set:raise("ReplaceBlocked", "%s has a successor, but %s; make another member the primary", m.name, why)
  end
end

---@param set neap.Set
---@param m neap.Member
---@return boolean begun
local function begin(set, m)
  local step = m == set.victim and consent.remove(set, m, #set.candidates) or consent.replace(set, m)
  if not (m.retired or consent.given(set, step)) then
    return false
  end
  local why = consent.begin(set, m, step, removal.obstacle, m.replace and "replace" or "scale")
  if not why then
    m.record.discard = m == set.victim and step.deletes and true or nil
    m.record.from = m.phase
    Set.enter(m, "leaving")
  elseif not ((m.replace or m.retired) and why == gates.not_primary(set, m) and unseat(set, m)) then
    set:wait("cannot %s %s yet: %s", m.replace and "replace" or "remove", m.name, why)
    raise_if_hopeless(set, m, why)
  end
  return not why
end

---@param set neap.Set
---@return boolean busy Nothing else that serves may be stopped in this pass.
function shrink.step(set)
  local m = set:in_phase("leaving", "left")[1] or choose(set)
  if not m or (m.phase == "joining" or m.phase == "active") and not begin(set, m) then
    return false
  end
  local busy = m.phase == "left" or leave(set, m)
  if m.phase == "left" then
    finish(set, m)
  end
  return busy
end

---While held, a member that is gone already is struck off if that takes no action. It would hold up every drain.
---@param set neap.Set
function shrink.strike_off(set)
  for _, m in ipairs(set:in_phase("left")) do
    if not m.pod or can_abandon(set, m) and not m.primary then
      actions.forbidden(set.ctx, finish, set, m)
    end
  end
end

---Claims that were retained when their member left were no part of that removal.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function may_discard(set, m)
  for _, claim in pairs(not (m.replace or m.retired or (set.memory.discard or {})[m.name]) and m.claims or {}) do
    if live.present(claim) and not consent.given(set, consent.discard(claim)) then
      return false
    end
  end
  return true
end

---@param set neap.Set
function shrink.discard_claims(set)
  if set:setting("retain") or primary.doubt(set) then
    return
  end
  for _, m in pairs(set.remains) do
    if not m.pod and may_discard(set, m) then
      claims.discard(set, m)
    end
  end
end

return shrink
