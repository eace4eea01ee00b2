-- Reads the StatefulSet's annotations. They say what to ask, and never whom: requests go only to its own Pods.
local neap = require("neap")

local PREFIX = "statefulset.neap.dev/"

local settings = { OPT_IN = PREFIX .. "roll" }

---@class statefulset.Request
---@field http? { port: integer, path?: string, method?: string, body?: string, scheme?: string }
---@field exec? { command: string[], container?: string }
---@field timeout? integer
---@field contains? string Of a probe: text that the answer must have.
---@field target? "primary"|"candidate" Of a switchover: who is asked.

---@class statefulset.Settings
---@field primary-label? string
---@field primary-probe? statefulset.Request
---@field health-probe? statefulset.Request
---@field switchover? statefulset.Request

---@alias statefulset.Rule fun(value: any): string? Returns what is wrong, as the rest of a message.

---@param pattern string
---@param what string
---@return statefulset.Rule
local function text(pattern, what)
  return function(value)
    return not (type(value) == "string" and value:find(pattern)) and ": must be " .. what or nil
  end
end

---@param most integer
---@return statefulset.Rule
local function up_to(most)
  return function(value)
    local fits = math.type(value) == "integer" and value >= 1 and value <= most
    return not fits and (": must be an integer from 1 to %d"):format(most) or nil
  end
end

---@param a string
---@param b string
---@return statefulset.Rule
local function either(a, b)
  return function(value)
    return value ~= a and value ~= b and (": must be %s or %s"):format(a, b) or nil
  end
end

---@type statefulset.Rule
local function command(value)
  local fits = type(value) == "table" and value[1] ~= nil
  for _, word in ipairs(fits and value or {}) do
    fits = fits and type(word) == "string"
  end
  return not fits and ": must be a list of strings" or nil
end

---@type statefulset.Rule
local function path(value)
  local fits = type(value) == "string"
    and value:find("^/[%w/._~?&=:,+$()-]*$")
    and not value:find("..", 1, true)
  return not fits and ": must start with a slash, and have no spaces, escapes or `..`" or nil
end

---@param rules table<string, statefulset.Rule>
---@param required? string
---@return statefulset.Rule
local function map(rules, required)
  return function(value)
    if type(value) ~= "table" or value[1] ~= nil then
      return ": must be a map"
    end
    for key, item in pairs(value) do
      local fault = not rules[key] and ": is not a field" or rules[key](item)
      if fault then
        return (".%s%s"):format(key, fault)
      end
    end
    return required and value[required] == nil and (".%s: is required"):format(required) or nil
  end
end

local STRING = text("", "a string")
local HTTP = { port = up_to(65535), path = path, scheme = either("http", "https") }
local EXEC = map({ command = command, container = text("^[a-z0-9-]+$", "a container's name") }, "command")

local PROBE = map({ http = map(HTTP, "port"), exec = EXEC, timeout = up_to(300), contains = STRING })
local SWITCHOVER = map({
  http = map({
    port = HTTP.port,
    path = HTTP.path,
    scheme = HTTP.scheme,
    method = either("POST", "PUT"),
    body = STRING,
  }, "port"),
  exec = EXEC,
  timeout = up_to(300),
  target = either("primary", "candidate"),
})

local REQUESTS = { ["primary-probe"] = PROBE, ["health-probe"] = PROBE, switchover = SWITCHOVER }

---@param ctx neap.Context
---@param key string
---@param value string
---@return any setting
---@return string? fault
local function parse(ctx, key, value)
  if key == "primary-label" then
    local fits = value:find("%S") and pcall(ctx.list, ctx, "v1/Pod", { selector = value })
    return value, not fits and ": must be a label selector, such as role=primary" or nil
  elseif not REQUESTS[key] then
    -- Ignoring a misspelt one could restart the primary first.
    return nil, ": is not a setting; there are primary-label, primary-probe, health-probe and switchover"
  end
  local request, err = neap.yaml.decode(value)
  local fault = err and ": " .. err or REQUESTS[key](request)
  return request,
    fault or (request.http == nil) == (request.exec == nil) and ": needs either http or exec" or nil
end

---Refuses annotations that cannot work.
---@param ctx neap.Context
---@return statefulset.Settings
function settings.read(ctx)
  local found = {}
  for name, value in pairs(ctx.parent.metadata.annotations or {}) do
    if name:sub(1, #PREFIX) == PREFIX then
      local key = name:sub(#PREFIX + 1)
      local setting, fault = parse(ctx, key, value)
      if fault then
        ctx:refuse(("metadata.annotations[%q]%s"):format(name, fault))
      end
      found[key] = setting
    end
  end
  if found["primary-label"] and found["primary-probe"] then
    ctx:refuse("metadata.annotations: give only one of primary-label and primary-probe")
  elseif found.switchover and not (found["primary-label"] or found["primary-probe"]) then
    ctx:refuse("metadata.annotations: switchover needs primary-label or primary-probe")
  end
  return found
end

return settings
