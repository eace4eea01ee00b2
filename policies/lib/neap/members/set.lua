-- A member set as one pass sees it.
local neap = require("neap")
local actions = require("neap.members.actions")
local defaults = require("neap.members.defaults")
local format = require("neap.members.format")

---@class neap.SetMemory
---@field members table<string, neap.MemberRecord>
---@field primary? string The last known primary.
---@field term? integer How many primaries there have been.
---@field asleep? boolean Hibernation has begun.
---@field given_up? { name: string, at: integer } The last primary, if it was removed and none has followed.
---@field replacing? { name: string, id?: integer } Who has left to be replaced, with its id if it is to return.
---@field drain? neap.DrainMemory
---@field reign? table What `neap.replication` knows of the last primary.
---@field discard? table<string, true> Members whose claims go as a part of their removal.

---@class neap.Set
---@field name string
---@field members neap.Member[] By id.
---@field by_name table<string, neap.Member>
---@field size integer How many members there should be.
---@field entries? neap.Entry[] What `size` gave, if it was a list.
---@field primary? neap.Member Nil if the system has none, or it is unknown.
---@field last_primary? neap.Member The primary, or else the last member that was known to be.
---@field roles boolean The system has a primary when it is well.
---@field founding boolean No member is active yet.
---@field candidates neap.Member[] Those among whom `victim` chooses.
---@field waiting? string The first reason that this pass gave for not being ready.
---@field preparing? boolean `before_disrupt` is at work on a member.
---@field successor? neap.Member The member to which `before_disrupt` is to hand over, if a person has named one.
---@field prepared table<neap.Member, table> What `before_disrupt` has answered in this pass.
---@field reserved table<integer, true> Ids that no new member may take.
---@field guard? "open"|"closed"
---@field remains table<string, neap.Member> Members that have left, of which claims or a stranded Pod remain.
---@field unclear? string Why the last primary cannot be told.
---@field scaling? boolean A member is being added or removed.
---@field deferred? string Why its next disruption waits for a window or an approval.
---@field handover? neap.Disruption The switchover that an operation asks for.
---@field acted? boolean A hook has asked for an action.
---@field order? neap.Member[] The restarts as this pass has ordered them.
---@field victim? neap.Member The one that this pass has chosen to leave.
---@field removal? neap.Removal The Pod that this pass stops.
---@field closed? string Why the budget is closed.
---@field unready_may_go? boolean The closed budget lets unready Pods go.
---@field foreign_budget? boolean The budget's name is taken.
---@field labels_replicas? boolean A Service reaches the healthy replicas.
---@field repairing? boolean The policy cannot run, so the set has none of its hooks.
---@field alarm? { reason: string, messages: string[] } Troubles that only a person can end; the reason is the first's.
---@field memory neap.SetMemory
---@field hooks neap.MemberHooks
---@field ctx neap.Context
local Set = {}
Set.__index = Set

local MAX_ALARMS = 5

-- The parent has one condition Degraded, so its sets share the alarm. A module's state lasts for one pass.
---@type { reason: string, messages: string[] }?
local alarm

---@param ctx neap.Context
---@param hooks neap.MemberHooks
---@return neap.Set
function Set.new(ctx, hooks)
  local set = setmetatable({ ctx = ctx, hooks = hooks, members = {}, by_name = {}, remains = {} }, Set)
  set.name, set.size, set.candidates, set.reserved = set:setting("name"), 0, {}, {}
  set.prepared = {}
  ctx.memory.members = ctx.memory.members or {}
  set.memory = ctx.memory.members[set.name] or {}
  set.memory.members = set.memory.members or {}
  ctx.memory.members[set.name] = set.memory
  return set
end

---@param key string
---@param ... any For a setting that is a function, after `ctx`.
---@return any
function Set:setting(key, ...)
  local value = self.hooks[key]
  if value == nil then
    value = defaults[key]
  end
  if type(value) == "function" then
    return value(self.ctx, ...)
  end
  return value
end

---Calls a hook about a member. One that the policy does not have agrees.
---@param hook string
---@param m neap.Member
---@return boolean agreed
---@return string? reason
function Set:ask(hook, m)
  if not self.hooks[hook] then
    return true
  end
  local agreed, reason = actions.permitted(self, self.hooks[hook], self.ctx, m, self)
  return agreed == true, reason
end

---@param reason string A format.
---@param ... any
function Set:wait(reason, ...)
  reason = reason:format(...)
  self.waiting = self.waiting or reason
  self.ctx:wait(reason)
end

---Makes the parent Degraded, since only a person can go on.
---@param reason string
---@param message string A format. It names the way out.
---@param ... any
function Set:raise(reason, message, ...)
  alarm = alarm or { reason = reason, messages = {} }
  self.alarm = alarm
  local messages, text = self.alarm.messages, message:format(...)
  if #messages < MAX_ALARMS and not table.concat(messages):find(text, 1, true) then
    table.insert(messages, text)
  end
end

---Whether a period is over. Until then it asks for a pass at its end.
---@param since integer
---@param period number
---@return boolean
function Set:elapsed(since, period)
  return self.ctx:reached(since + period)
end

---Stops a member's Pod past every gate, budget and protection. It comes back at the revision that it ran.
---@param m neap.Member
---@param reason string
function Set:force_stop(m, reason)
  if m.pod and not m.pod.metadata.deletionTimestamp and not self.removal then
    m.stopping, self.removal = true, { member = m, reason = reason, repair = true }
    self:wait("stopping %s: %s", m.name, reason)
  end
end

---@param m neap.Member
function Set:add(m)
  local at = #self.members + 1
  while at > 1 and self.members[at - 1].id > m.id do
    at = at - 1
  end
  table.insert(self.members, at, m)
  self.by_name[m.name], self.memory.members[m.name] = m, m.record
end

---@param m neap.Member
function Set:remove(m)
  self.members = self:where(function(other)
    return other ~= m
  end)
  self.by_name[m.name], self.memory.members[m.name] = nil, nil
end

---The members that pass a test, by id.
---@param test fun(m: neap.Member): any
---@return neap.Member[]
function Set:where(test)
  local found = {}
  for _, m in ipairs(self.members) do
    if test(m) then
      table.insert(found, m)
    end
  end
  return found
end

---The members that are in one of these phases, by id.
---@param ... neap.Phase
---@return neap.Member[]
function Set:in_phase(...)
  local wanted = {}
  for _, phase in ipairs({ ... }) do
    wanted[phase] = true
  end
  return self:where(function(m)
    return wanted[m.phase]
  end)
end

---To whom `before_disrupt` should hand the primary's role: a healthy replica that is here to stay, on a node that is
---not being drained if there is one. If a person has named a member, only that one will do.
---@param fit? fun(m: neap.Member): any A further test, such as of its lag.
---@return neap.Member?
function Set:next_primary(fit)
  local chosen
  for _, m in ipairs(self:in_phase("active")) do
    local serves = m.healthy and m.condition == "serving" and not m.primary
    local stays = m.disk == "sound" and not (m.replace or m.retired or m.surplus)
    local eligible = serves and stays and (self.successor or m) == m and (not fit or fit(m))
    if eligible and (not chosen or chosen.draining and not m.draining) then
      chosen = m
    end
  end
  return chosen
end

---Whether some member still runs the Pod that it was adopted with.
---@return boolean
function Set:moving_in()
  return #self:where(function(m)
    return m.pod and m.revision == format.ADOPTED
  end) > 0
end

---@param m? neap.Member
---@return table<string, string> labels Those of the set's Pods, or of the member's. A namesake's have them too.
function Set:labels(m)
  return { [format.SET] = self.name, [format.MEMBER] = m and m.name }
end

---For a Service or a budget. It differs between namespaces, so keep it out of a Pod.
---@param m? neap.Member
---@return table<string, string> labels They select the set's Pods, or the member's, and no other parent's.
function Set:selector(m)
  return neap.merge(self:labels(m), self.ctx.selector)
end

---@param name string
---@param record neap.MemberRecord
---@return neap.Member
function Set.member(name, record)
  return {
    id = record.id,
    name = name,
    phase = record.phase,
    revision = record.revision,
    retired = record.retired,
    record = record,
    claims = {},
    revisions = {},
    observed = {},
    blueprint = {},
  }
end

---The phase is stored, in memory and on the claims, before any action of the pass runs.
---@param m neap.Member
---@param phase neap.Phase
function Set.enter(m, phase)
  m.phase, m.record.phase = phase, phase
end

return Set
