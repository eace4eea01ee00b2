-- Brings members back when the policy cannot run: from their stored revisions, and with none of its hooks.
local Set = require("neap.members.set")
local budget = require("neap.members.budget")
local census = require("neap.members.census")
local children = require("neap.members.children")
local condition = require("neap.members.condition")
local disks = require("neap.members.disks")
local endpoints = require("neap.members.endpoints")
local format = require("neap.members.format")
local live = require("neap.members.live")
local nodes = require("neap.members.nodes")
local primary = require("neap.members.primary")
local report = require("neap.members.report")

local repair = {}

---@param ctx neap.Context
---@return string? name
local function set_name(ctx)
  for _, object in ipairs(ctx:children(format.STORED)) do
    local name = (object.metadata.labels or {})[format.SET]
    if name and live.annotation(object, format.COMPONENT) == ctx.component then
      return name
    end
  end
  return nil
end

---A setting may be the very code that fails.
---@param ctx neap.Context
---@param setting any
---@param cautious any
---@return any
local function value_of(ctx, setting, cautious)
  if type(setting) ~= "function" then
    return setting
  end
  local ok, value = pcall(setting, ctx)
  if ok then
    return value
  end
  return cautious
end

---The record of the primary may be stale by now. A member that started alone could promote itself on old data.
---@param set neap.Set
---@return boolean
local function may_start(set)
  local ready = set:where(function(m)
    return m.healthy
  end)
  return not set.memory.asleep and (not set:setting("ordered") or #set.members == 1 or #ready > 0)
end

---@param ctx neap.Context
---@param hooks neap.MemberHooks
---@return neap.Object[]
---@return neap.Set?
function repair.run(ctx, hooks)
  local name = set_name(ctx)
  if not name then
    return {}
  end
  local set = Set.new(
    ctx,
    { name = name, ordered = value_of(ctx, hooks.ordered, true), endpoints = hooks.endpoints and {} }
  )
  set.repairing = true
  census.take(set)
  primary.recall(set)
  nodes.locate(set)
  condition.observe(set)
  set.size, set.guard = #set:in_phase("active"), value_of(ctx, hooks.guard, "closed") or nil
  set.closed = set.guard and not set.memory.asleep and "the policy cannot run" or nil
  local objects = { budget.object(set), table.unpack(endpoints.services(set)) }
  for _, m in ipairs(set:in_phase("active")) do
    disks.check_recorded(set, m)
    if not m.lost and (m.pod or may_start(set)) then
      local own = children.restore(set, m)
      table.move(own, 1, #own, #objects + 1, objects)
    end
  end
  children.clear_ended(set)
  report.unobserved(set)
  return objects, set
end

return repair
