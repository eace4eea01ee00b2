-- Calls a policy's hook with a say over the actions that it asks for.
local neap = require("neap")

local actions = {}

---@param ctx neap.Context
---@param act fun(ctx: neap.Context, action: neap.Action): neap.Result?
---@param body function
---@param ... any
---@return any, any
local function with(ctx, act, body, ...)
  local own = rawget(ctx, "act")
  local _ <close> = setmetatable({}, {
    __close = function()
      rawset(ctx, "act", own)
    end,
  })
  rawset(ctx, "act", act)
  local first, second = body(...)
  return first, second
end

---Its actions run even while the component is held.
---@param ctx neap.Context
---@param body function
---@param ... any
---@return any, any
function actions.as_repair(ctx, body, ...)
  local act = ctx.act
  return with(ctx, function(_, action)
    return act(ctx, neap.merge(action, { repair = true }))
  end, body, ...)
end

---Its actions wait for no window or approval, since the set has asked for those that need one.
---@param set neap.Set
---@param body function
---@param ... any
---@return any, any
function actions.permitted(set, body, ...)
  local ctx, act = set.ctx, set.ctx.act
  if rawget(ctx, "act") then -- they are repairs, or dropped
    return body(...)
  end
  return with(ctx, function(_, action)
    set.acted = true
    return act(ctx, type(action) == "table" and neap.merge(action, { permitted = true }) or action)
  end, body, ...)
end

---Its actions are dropped: it is only asked a question.
---@param ctx neap.Context
---@param body function
---@param ... any
---@return any, any
function actions.forbidden(ctx, body, ...)
  return with(ctx, function() end, body, ...)
end

return actions
