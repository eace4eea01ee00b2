-- The objects that stand beside most Pods: Services, ConfigMaps, and a Secret of generated passwords.
local neap = require("neap")

local objects = {}

---@alias neap.Ports table<string, integer>|table[] Numbers by name, or a list of ServicePorts.

---@param ports neap.Ports
---@return table[]
local function port_list(ports)
  local list = {}
  for key, port in pairs(ports) do
    table.insert(list, type(key) == "string" and { name = key, port = port } or port)
  end
  return list
end

---A Service for clients, which reach the Pods that are ready.
---@param name string
---@param selector table<string, string>?
---@param ports neap.Ports
---@param more table? Laid over the Service, such as `{ spec = { type = "LoadBalancer" } }`.
---@return neap.Object
function objects.service(name, selector, ports, more)
  local spec = { selector = selector, ports = port_list(ports) }
  return neap.merge({ apiVersion = "v1", kind = "Service", metadata = { name = name }, spec = spec }, more)
end

---A Service for peers, which must find each other before they are ready. It names each Pod that has it as `subdomain`.
---@param name string
---@param selector table<string, string>
---@param ports neap.Ports
---@param more table?
---@return neap.Object
function objects.headless(name, selector, ports, more)
  local unready = { spec = { clusterIP = "None", publishNotReadyAddresses = true } }
  return objects.service(name, selector, ports, neap.merge(unready, more))
end

---@param name string
---@param files table<string, string>
---@return neap.Object
function objects.config_map(name, files)
  return { apiVersion = "v1", kind = "ConfigMap", metadata = { name = name }, data = files }
end

---@class neap.PasswordOptions
---@field plain? table<string, string> Further entries, such as a user's name.
---@field in_data? boolean The system stores the passwords on the parent's claims, so the Secret is kept as those are.

---The parent's record knows of a lost Secret too, but claims outlive the parent.
---@param ctx neap.Context
---@param name string
---@return boolean
local function lost_beside_data(ctx, name)
  return #ctx:children("v1/PersistentVolumeClaim") > 0
    and not (ctx:get("v1/Secret", name) or ctx:fetch("v1/Secret", name))
end

---A component's objects: one Secret with a password under each key. It is made once, and never anew.
---@param ctx neap.Context
---@param name string
---@param keys string[]
---@param options? neap.PasswordOptions
---@return neap.Object[]
function objects.passwords(ctx, name, keys, options)
  options = options or {}
  if type(keys) ~= "table" or type(keys[1]) ~= "string" then
    error('the keys of the passwords must be a list, such as { "password" }', 2)
  elseif options.in_data and lost_beside_data(ctx, name) then
    local message = ("the Secret %s is missing, and new passwords would not fit the data"):format(name)
    ctx:condition({ type = "Degraded", status = true, reason = "CredentialsLost", message = message })
    ctx:wait(message)
    ctx:requeue(10)
    return {}
  end
  local entries = neap.merge(options.plain or {})
  for _, key in ipairs(keys) do
    entries[key] = ctx:random(32)
  end
  local directives = options.in_data and { update = "once", prune = "keep", adopt = true }
    or { update = "once" }
  return {
    {
      apiVersion = "v1",
      kind = "Secret",
      metadata = { name = name },
      stringData = entries,
      neap = directives,
    },
  }
end

return objects
