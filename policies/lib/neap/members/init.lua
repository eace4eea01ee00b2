-- Member sets: Pods with an identity, disturbed one at a time in an order that the policy decides.
-- The manual is docs/members.md. Every pass starts from live state and takes at most one destructive step.
local Set = require("neap.members.set")
local format = require("neap.members.format")
local live = require("neap.members.live")
local operations = require("neap.members.operations")
local pass = require("neap.members.pass")
local repair = require("neap.members.repair")

local members = {
  defaults = require("neap.members.defaults"),
  disruption = require("neap.members.disruption"),
  of_statefulset = require("neap.members.statefulset"),
  add_operation = operations.add,
  switchover = operations.switchover,
}

local OPTIONS = {}
for key in
  ([[size member pods shared observe recall order victim can_disrupt before_disrupt join can_leave
  leave needed forget can_adopt can_spare available heal before_start name interval patience ordered retain
  adopt guard followed successors replace_after endpoints operate narrow]]):gmatch("%S+")
do
  OPTIONS[key] = true
end

---@type table<string, neap.Set>
local evaluated = {}

---@param ctx neap.Context
---@param hooks neap.MemberHooks
---@return neap.Set
local function open(ctx, hooks)
  for key in pairs(hooks) do
    assert(OPTIONS[key], ("a member set has no hook or setting named %q"):format(key))
  end
  local set = Set.new(ctx, hooks)
  set.guard = set:setting("guard") or nil
  assert(set.guard == nil or set.guard == "open" or set.guard == "closed", 'guard must be "open" or "closed"')
  assert(not (set.guard and hooks.pods), "a set of someone else's Pods has no budget to guard")
  assert(not (hooks.endpoints and hooks.pods), "a set of someone else's Pods has no endpoints")
  evaluated[set.name] = set
  return set
end

---@generic T
---@param list T[]
---@param more T[]?
---@return T[]
local function extend(list, more)
  return table.move(more or {}, 1, #(more or {}), #list + 1, list)
end

---A component that runs a member set. Its hooks and settings stay replaceable, in its `hooks`.
---@param options neap.MemberOptions
---@return neap.Component
function members.component(options)
  local foreign = options.pods ~= nil
  if foreign == (options.size ~= nil) or foreign == (options.member ~= nil) then
    error("a member set needs either `size` and `member`, or `pods`", 2)
  end
  local component = {
    after = options.after,
    owns = extend(foreign and {} or { format.POD, format.CLAIM, format.STORED, format.BUDGET }, options.owns),
    reads = extend({ { kind = format.NODE, optional = true }, foreign and format.POD or nil }, options.reads),
    rbac = extend({
      { apiGroups = { "" }, resources = { "pods/eviction" }, verbs = { "create" } },
      { apiGroups = { "" }, resources = { "pods" }, verbs = { "delete" } }, -- completes an eviction
    }, options.rbac),
    hooks = {},
    operations = {},
    schedules = options.schedules,
  }
  extend(component.owns, { options.endpoints and format.SERVICE })
  for key, value in pairs(options) do
    if component[key] == nil then
      component.hooks[key] = value
    end
  end
  operations.add(component, "restart", operations.restart)
  for name, operation in pairs(options.operations or {}) do
    if operation.step then
      operations.add(component, name, operation)
    else
      component.operations[name] = operation
    end
  end
  function component.desired(ctx)
    return (foreign and pass.foreign or pass.own)(open(ctx, component.hooks))
  end
  if not foreign then
    function component.finalize(ctx)
      return pass.teardown(open(ctx, component.hooks))
    end
    function component.repair(ctx)
      local objects, set = repair.run(ctx, component.hooks)
      if set then
        evaluated[set.name] = set
      end
      return objects
    end
  end
  return component
end

---The labels of a set's Pods, or of one member's. For a Service, add `ctx.selector`.
---@param set string
---@param member? string
---@return table<string, string>
function members.selector(set, member)
  return { [format.SET] = set, [format.MEMBER] = member }
end

---Whether the member's main container is ready, whatever its sidecars say: for an `observe` that asks nothing.
---@param m neap.Member
---@return boolean
function members.main_ready(m)
  return m.running == true and not m.stranded_since and live.main_ready(m.pod)
end

---What `parent.scale` wants in the status. It is for `status`.
---@param name string The set's.
---@return integer pods How many members have a Pod.
---@return string? selector Those Pods' labels, as text.
function members.scale(name)
  local set = evaluated[name]
  if not set then
    return 0
  end
  local terms = {}
  for key, value in pairs(set:selector()) do
    table.insert(terms, key .. "=" .. value)
  end
  table.sort(terms)
  local running = set:where(function(m)
    return m.pod
  end)
  return #running, table.concat(terms, ",")
end

---A set as this pass left it, for `status` and for components that come after it.
---@param name string
---@return neap.Set?
function members.get(name)
  return evaluated[name]
end

return members
