-- Edits of a parent's spec, drawn from its schema and its present values. The server or the policy may refuse one.
local neap = require("neap")

local edits = {}

---@alias neap.explore.Sort "image"|"count"|"tune"|"mistake"

---@class neap.explore.Edit
---@field path (string|integer)[]
---@field value any
---@field old any
---@field sort neap.explore.Sort
---@field discrete boolean The field is a boolean, or has an `enum`.
---@field remote boolean It is inside an object that the spec leaves out, such as a feature that is off.

local LARGEST_COUNT, DEEPEST = 7, 6

---For what the schema leaves open, and for a kind that the policy does not define.
---@param value any
---@return table
local function infer(value)
  if type(value) ~= "table" then
    return { type = math.type(value) == "integer" and "integer" or type(value) }
  elseif value[1] ~= nil then
    return { type = "array" }
  end
  local properties = {}
  for key in pairs(value) do
    properties[key] = {}
  end
  return { type = "object", properties = properties }
end

---@alias neap.explore.Offer fun(sort: neap.explore.Sort, value: any)

---@type table<string, fun(offer: neap.explore.Offer, schema: table, value: any, key: string|integer)>
local BY_TYPE = {}

function BY_TYPE.boolean(offer, _, value)
  offer("tune", not value)
end

---A small number is taken for a number of members.
function BY_TYPE.integer(offer, schema, value)
  local least, most = schema.minimum or 0, schema.maximum or math.maxinteger
  if not value or value > LARGEST_COUNT then
    offer("tune", math.min(value and value * 2 or math.max(least, 1), most))
    return offer("tune", value and math.max(value // 2, least))
  end
  for _, count in ipairs({ value - 1, value - 1, value + 1, value - 2, value + 2, least }) do
    offer("count", count >= least and count <= math.min(most, LARGEST_COUNT) and count or nil)
  end
end

function BY_TYPE.string(offer, schema, value, key)
  local amount, unit = tostring(value):match("^(%d+)([KMGT]i?)$")
  if amount then
    offer("tune", ("%d%s"):format(tonumber(amount) * 2, unit))
    offer("mistake", tonumber(amount) > 1 and ("%d%s"):format(tonumber(amount) // 2, unit) or nil)
  elseif key == "image" and value and not value:find("@", 1, true) then
    offer("image", value .. (value:find(":[^/]*$") and "-1" or ":1"))
  elseif schema.pattern and not value then
    for _, guess in ipairs({ "2m", "2Gi" }) do
      offer("tune", guess)
    end
  end
end

function BY_TYPE.array(offer, _, value)
  if value and #value > 1 then
    offer("tune", table.move(value, 1, #value - 1, 1, neap.array({})))
  end
end

---A map of settings gets one with a plausible name, and one with a name that no system has.
function BY_TYPE.object(offer, schema, value)
  if type(schema.additionalProperties) == "table" then
    offer("tune", neap.merge(value or {}, { ["example.setting"] = "1" }))
    offer("mistake", neap.merge(value or {}, { ["not a name"] = "1" }))
  end
end

---@param path (string|integer)[]
---@param key string|integer
---@return (string|integer)[]
local function below(path, key)
  local longer = table.move(path, 1, #path, 1, {})
  table.insert(longer, key)
  return longer
end

---@param found table<neap.explore.Sort, neap.explore.Edit[]>
---@param schema table
---@param value any
---@param path (string|integer)[]
---@param remote boolean
local function collect(found, schema, value, path, remote)
  if not schema.type or schema["x-kubernetes-preserve-unknown-fields"] then
    schema = neap.merge(schema, value ~= nil and infer(value) or { type = schema.type or "string" })
  end
  ---@type neap.explore.Offer
  local function offer(sort, new)
    if new ~= nil and new ~= value then
      local discrete = schema.enum ~= nil or schema.type == "boolean"
      table.insert(
        found[sort],
        { path = path, value = new, old = value, sort = sort, discrete = discrete, remote = remote }
      )
    end
  end
  for _, choice in ipairs(schema.enum or {}) do
    offer("tune", choice)
  end
  if BY_TYPE[schema.type] and not schema.enum then
    BY_TYPE[schema.type](offer, schema, value, path[#path])
  end
  local can_enter = #path < DEEPEST and (value ~= nil or not schema.required)
  for key, part in pairs(can_enter and schema.properties or {}) do
    collect(found, part, (value or {})[key], below(path, key), value == nil)
  end
  for index, item in ipairs(schema.type == "array" and value or {}) do
    collect(found, schema.items or {}, item, below(path, index), false)
  end
end

---@param schema table?
---@param spec table
---@return table<neap.explore.Sort, neap.explore.Edit[]>
function edits.of(schema, spec)
  local found = { image = {}, count = {}, tune = {}, mistake = {} }
  collect(found, schema or {}, spec, {}, false)
  return found
end

---The edit as a merge patch of `spec`, in which a list can only be replaced whole.
---@param edit neap.explore.Edit
---@param spec any
---@param depth? integer
---@param whole? boolean
---@return any
function edits.patch(edit, spec, depth, whole)
  local key = edit.path[depth or 1]
  if key == nil then
    return edit.value
  end
  whole = whole or math.type(key) == "integer"
  local patch = whole and neap.merge(spec or {}) or {}
  patch[key] = edits.patch(edit, (spec or {})[key], (depth or 1) + 1, whole)
  return patch
end

---The merge patch that leads from `patch` back to `value`.
---@param patch any
---@param value any
---@return any
local function inverse(patch, value)
  if value == nil then
    return neap.null
  elseif type(patch) ~= "table" or type(value) ~= "table" or value[1] ~= nil then
    return value
  end
  local back = {}
  for key, part in pairs(patch) do
    back[key] = inverse(part, value[key])
  end
  return back
end

---The merge patch that takes the edit back.
---@param edit neap.explore.Edit
---@param spec table As it was before.
---@return table
function edits.revert(edit, spec)
  return inverse(edits.patch(edit, spec), spec)
end

return edits
