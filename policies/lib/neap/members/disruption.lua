-- The field `spec.disruption`, by which people choose a member set's guard and have stranded members replaced.
local duration = require("neap.duration")

local disruption = {}

---It has no defaults, since a definition that lacks the field must mean the same.
---@return table
function disruption.schema()
  return {
    type = "object",
    description = "What happens on drains and dead nodes.",
    properties = {
      budget = {
        type = "string",
        enum = { "open", "closed" },
        description = "open (the default) lets one member go while any could be spared; closed opens only for a drain.",
      },
      replaceAfter = {
        ["x-kubernetes-int-or-string"] = true,
        pattern = "^([0-9]{1,6}[hms]){1,3}$",
        minimum = 0,
        description = "Replace a member whose node has been dead this long, such as 15m. Off by default, and at 0.",
      },
    },
  }
end

---Whether an extension has replaced a gate since `follow`. It was then written without a guard in mind.
---@param hooks neap.MemberHooks
---@return boolean
function disruption.gates_replaced(hooks)
  local own = hooks.followed
  return own ~= nil and (own.can_disrupt ~= hooks.can_disrupt or own.before_disrupt ~= hooks.before_disrupt)
end

---Has a member set follow the field. Call it when the set's gates are final.
---@param component neap.Component
---@param spec_of? fun(ctx: neap.Context): table? The value of the field; `ctx.spec.disruption` by default.
---@return neap.Component
function disruption.follow(component, spec_of)
  local hooks = component.hooks --[[@as neap.MemberHooks]]
  spec_of = spec_of
    or hooks.followed and hooks.followed.spec_of
    or function(ctx)
      return ctx.spec.disruption
    end
  hooks.followed =
    { can_disrupt = hooks.can_disrupt, before_disrupt = hooks.before_disrupt, spec_of = spec_of }
  function hooks.guard(ctx)
    return (spec_of(ctx) or {}).budget or not disruption.gates_replaced(hooks) and "open" or nil
  end
  function hooks.replace_after(ctx)
    local seconds = duration.seconds((spec_of(ctx) or {}).replaceAfter or 0)
    return seconds > 0 and seconds or nil
  end
  return component
end

return disruption
