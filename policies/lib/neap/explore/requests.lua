-- Moves that ask for an operation, with arguments drawn from its schema, and that cancel one.
local requests = {}

---@class neap.explore.Operation
---@field args? table The schema of its arguments.
---@field destructive? boolean

---@type table<string, fun(schema: table, turn: neap.explore.Turn): any>
local BY_TYPE = {}

---@param schema table
---@param turn neap.explore.Turn
---@return any
local function value_for(schema, turn)
  if schema.enum then
    return turn.dice:pick(schema.enum)
  end
  return (BY_TYPE[schema.type] or BY_TYPE.string)(schema, turn)
end

---Free text most often names a member.
function BY_TYPE.string(schema, turn)
  local member = turn.pod and turn.dice:chance(90) and turn.pod.name
  return schema.example or schema.default or member or "example"
end

function BY_TYPE.boolean(_, turn)
  return turn.dice:chance(50)
end

function BY_TYPE.integer(schema, turn)
  local least = math.ceil(schema.minimum or math.min(0, schema.maximum or 0))
  return math.min(least + turn.dice:throw(4) - 1, math.floor(schema.maximum or math.maxinteger))
end

BY_TYPE.number = BY_TYPE.integer

function BY_TYPE.array(schema, turn)
  local list = {}
  for index = 1, math.max(schema.minItems or 1, 1) do
    list[index] = value_for(schema.items or {}, turn)
  end
  return list
end

function BY_TYPE.object(schema, turn)
  local values, required = {}, {}
  for _, key in ipairs(schema.required or {}) do
    required[key] = true
  end
  for key, part in pairs(schema.properties or {}) do
    if required[key] or turn.dice:chance(60) then
      values[key] = value_for(part, turn)
    end
  end
  return values
end

---@param destructive boolean Whether to draw from those alone, if there are any.
---@return fun(turn: neap.explore.Turn): neap.explore.Move?
function requests.ask(destructive)
  return function(turn)
    local choices = {}
    for name, operation in pairs(turn.scene.operations or {}) do
      local weight = operation.destructive and 1 or destructive and 0 or 3
      table.insert(choices, { name = name, args = operation.args, weight = weight })
    end
    local chosen = turn.dice:weighted(choices)
    if not chosen then
      return nil
    end
    local args = BY_TYPE.object(chosen.args or {}, turn)
    local step = { ["do"] = { name = chosen.name, args = next(args) and args or nil } }
    return { step = step, subject = (turn.pod or {}).name }
  end
end

---@param turn neap.explore.Turn
---@return neap.explore.Move?
function requests.cancel(turn)
  local name = turn.dice:pick(turn.scene.running)
  return name and { step = { delete = "Operation/" .. name } }
end

return requests
