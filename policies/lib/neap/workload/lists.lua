-- The lists of a Pod, merged by the keys that Kubernetes gives them. `neap.merge` knows only `name`, so it takes
-- two mounts of one volume for the same mount, and lets a port without a name replace all the others.
local neap = require("neap")

local lists = {}

---@alias neap.Match fun(entry: table, change: table): boolean

---A change that leaves out the key means the entry of its name.
---@param key string
---@return neap.Match
local function by(key)
  return function(entry, change)
    local field = change[key] ~= nil and key or "name"
    return change[field] ~= nil and entry[field] == change[field]
  end
end

---No two ports may have one name, so the name identifies a port too.
---@type neap.Match
local function same_port(entry, change)
  local protocols_agree = (entry.protocol or "TCP") == (change.protocol or "TCP")
  return by("name")(entry, change) or entry.containerPort == change.containerPort and protocols_agree
end

---@type neap.Match
local function same_constraint(entry, change)
  return by("topologyKey")(entry, change) and entry.whenUnsatisfiable == change.whenUnsatisfiable
end

local OF_POD = { volumes = by("name"), hostAliases = by("ip"), topologySpreadConstraints = same_constraint }
local OF_CONTAINER =
  { env = by("name"), ports = same_port, volumeMounts = by("mountPath"), volumeDevices = by("devicePath") }

-- Beside its name, an entry of these has exactly one field: its source.
local ONE_SOURCE = { volumes = true, env = true }

---The tables of a list. Overrides are not checked by any schema, so it may be anything.
---@param list any
---@return table[]
function lists.entries(list)
  local entries = {}
  for _, entry in ipairs(type(list) == "table" and list or {}) do
    entries[#entries + 1] = type(entry) == "table" and entry or nil
  end
  return entries
end

---@param list any
---@param name string
---@return table?
function lists.named(list, name)
  for _, entry in ipairs(lists.entries(list)) do
    if entry.name == name then
      return entry
    end
  end
  return nil
end

---@param entry table
---@param change table
---@return boolean
local function has_other_source(entry, change)
  for field, value in pairs(change) do
    if entry[field] == nil and value ~= neap.null then
      return true
    end
  end
  return false
end

---@param list table[] Changed in place.
---@param change table
---@param field string
---@param match neap.Match
local function lay_over(list, change, field, match)
  for index, entry in ipairs(list) do
    if match(entry, change) then
      local replaced = ONE_SOURCE[field] and has_other_source(entry, change)
      list[index] = neap.merge(replaced and {} or entry, change)
      return
    end
  end
  table.insert(list, neap.merge({}, change))
end

---@class neap.Holders A Pod's spec, or one of its containers, at each stage.
---@field layers table[] The policy's own, and then each override.
---@field by_name table What `neap.merge` made of them.
---@field final table That, with what extensions and the member library have added.

---@param holders neap.Holders
---@param field string
---@param match neap.Match
local function merge_list(holders, field, match)
  local list, layers, merged = {}, 0, {}
  for _, layer in ipairs(holders.layers) do
    list, layers = layer[field] == neap.null and {} or list, layers + (layer[field] and 1 or 0)
    for _, change in ipairs(lists.entries(layer[field])) do
      lay_over(list, change, field, match)
    end
  end
  if layers < 2 or not list[1] or neap.hash(list) == neap.hash(holders.by_name[field] or {}) then
    return
  end
  for _, entry in ipairs(lists.entries(holders.by_name[field])) do
    merged[neap.hash(entry)] = true
  end
  for _, entry in ipairs(lists.entries(holders.final[field])) do
    if not merged[neap.hash(entry)] then
      lay_over(list, entry, field, match)
    end
  end
  holders.final[field] = list
end

---@param specs neap.Holders
---@param group "containers"|"initContainers"
---@param final table
---@return neap.Holders
local function containers_like(specs, group, final)
  local layers = {}
  for _, spec in ipairs(specs.layers) do
    layers[#layers + 1] = lists.named(spec[group], final.name)
  end
  return { layers = layers, by_name = lists.named(specs.by_name[group], final.name) or {}, final = final }
end

---Merges the lists of `specs.final` again, in place, by their keys.
---@param specs neap.Holders
function lists.merge(specs)
  for field, match in pairs(OF_POD) do
    merge_list(specs, field, match)
  end
  for _, group in ipairs({ "initContainers", "containers" }) do
    for _, container in ipairs(lists.entries(specs.final[group])) do
      local holders = containers_like(specs, group, container)
      for field, match in pairs(OF_CONTAINER) do
        merge_list(holders, field, match)
      end
    end
  end
end

return lists
