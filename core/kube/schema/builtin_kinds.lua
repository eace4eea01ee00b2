-- Prints builtin_kinds.inc, the table of built-in kinds, from the API server that kubectl reaches:
--
--     cd core/kube/schema
--     ../../../spec/support/bin/cluster exec lua5.4 builtin_kinds.lua > builtin_kinds.inc
--
-- Kinds that come from CRDs or from aggregated servers are left out. schema_table.h explains the layout.

local json = require("dkjson")

---@alias OpenApi table<string, any>

---@param path string
---@return table
local function fetch(path)
  local pipe = assert(io.popen(("kubectl get --raw '%s'"):format(path)))
  local text = pipe:read("a")
  assert(pipe:close(), "kubectl could not get " .. path)
  return (assert(json.decode(text)))
end

---@param map table<string, any>
---@return string[]
local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

local definitions = {} ---@type table<string, OpenApi>
local words, word_offsets, words_size = { "" }, { [""] = 0 }, 1
local schemas, schema_indexes = { "{NEAP_SCHEMA_ANY}," }, {}
local entries, entry_count = {}, 0

---@param text string
---@return integer offset
local function word(text)
  if not word_offsets[text] then
    words[#words + 1] = text
    word_offsets[text] = words_size
    words_size = words_size + #text + 1
  end
  return word_offsets[text]
end

---Follows a reference.
---@param schema OpenApi
---@return OpenApi definition
---@return string? name
local function resolve(schema)
  local reference = (schema.allOf and schema.allOf[1] or schema)["$ref"]
  local name = reference and reference:match("[^/]+$")
  return name and assert(definitions[name], name) or schema, name
end

---@param list string[] the entries of one schema
---@return integer first
local function add_entries(list)
  local first = entry_count
  entry_count = entry_count + #list
  entries[#entries + 1] = #list > 0 and table.concat(list, " ") or nil
  return first
end

---Gives each distinct schema one row. The index is known before `describe` runs, so a schema may hold itself.
---@param label string
---@param describe fun(): string
---@return integer index
local function intern(label, describe)
  if not schema_indexes[label] then
    local index = #schemas
    schema_indexes[label] = index
    schemas[index + 1] = ""
    schemas[index + 1] = ("{%s}, /* %d: %s */"):format(describe(), index, label)
  end
  return schema_indexes[label]
end

---@param type_name string
---@param flag? string
---@return integer index
local function scalar(type_name, flag)
  return intern((flag or type_name):lower(), function()
    return ("NEAP_SCHEMA_%s, %s"):format(type_name, flag and "SCHEMA_" .. flag or 0)
  end)
end

local add_schema ---@type fun(schema: OpenApi): integer

---@param schema OpenApi
---@param name string
---@param atomic boolean
---@return integer index
local function add_struct(schema, name, atomic)
  return intern((atomic and "atomic " or "") .. name:gsub("^io%.k8s%.", ""), function()
    local fields = {}
    for i, field in ipairs(sorted_keys(schema.properties)) do
      fields[i] = ("{%d, %d},"):format(word(field), add_schema(schema.properties[field]))
    end
    return ("NEAP_SCHEMA_STRUCT, %s, %d, %d"):format(
      atomic and "SCHEMA_ATOMIC" or 0,
      #fields,
      add_entries(fields)
    )
  end)
end

---@param schema OpenApi
---@return integer index
local function add_list(schema)
  local list_type = schema["x-kubernetes-list-type"] or "atomic"
  local keys = list_type == "map" and schema["x-kubernetes-list-map-keys"] or {}
  local item = add_schema(schema.items)
  local label = ("%s list of %d"):format(#keys > 0 and table.concat(keys, "+") .. "-keyed" or list_type, item)
  return intern(label, function()
    local list = {}
    for i, key in ipairs(keys) do
      local default = resolve(schema.items).properties[key].default
      list[i] = ("{%d, %d},"):format(word(key), word(default ~= nil and json.encode(default) or ""))
    end
    local flags = list_type == "atomic" and "SCHEMA_ATOMIC" or 0
    return ("NEAP_SCHEMA_LIST, %s, %d, %d, %d"):format(flags, #list, add_entries(list), item)
  end)
end

---@param schema OpenApi
---@param atomic boolean
---@return integer index
local function add_map(schema, atomic)
  local item = schema.additionalProperties and add_schema(schema.additionalProperties) or 0
  return intern(("%smap of %d"):format(atomic and "atomic " or "", item), function()
    return ("NEAP_SCHEMA_MAP, %s, 0, 0, %d"):format(atomic and "SCHEMA_ATOMIC" or 0, item)
  end)
end

local FORMATS = { byte = "BASE64", int32 = "INT32" }

function add_schema(use)
  local schema, name = resolve(use)
  local atomic = (use["x-kubernetes-map-type"] or schema["x-kubernetes-map-type"]) == "atomic"
  if name == "io.k8s.apimachinery.pkg.api.resource.Quantity" then
    return scalar("QUANTITY")
  elseif name == "io.k8s.apimachinery.pkg.runtime.RawExtension" then
    return scalar("ANY", "ATOMIC")
  elseif schema.format == "int-or-string" then
    return scalar("INT_OR_STRING")
  elseif schema.properties then
    return add_struct(schema, assert(name, "a struct has no name"), atomic)
  elseif schema.type == "object" then
    return add_map(schema, atomic)
  elseif schema.type == "array" then
    return add_list(schema)
  end
  return schema.type and scalar(schema.type:upper(), FORMATS[schema.format]) or 0
end

---@class Resource
---@field group string
---@field version string
---@field kind string
---@field plural string
---@field namespaced boolean
---@field status boolean

---Reads one group version's definitions and resources.
---@param found table<string, Resource> by kind and apiVersion, in the order that the registry searches
---@param group string
---@param version string
local function discover(found, group, version)
  local path = group == "" and "/api/" .. version or ("/apis/%s/%s"):format(group, version)
  for name, schema in pairs(fetch("/openapi/v3" .. path).components.schemas) do
    definitions[name] = schema
  end
  local resources = {}
  for _, resource in ipairs(fetch(path).resources) do
    resources[resource.name] = resource
  end
  for name, resource in pairs(resources) do
    if not name:find("/") or name == "pods/eviction" then
      found[("%s %s/%s"):format(resource.kind, resource.group or group, version)] = {
        group = resource.group or group,
        version = resource.version or version,
        kind = resource.kind,
        plural = name == "pods/eviction" and "evictions" or name,
        namespaced = resource.namespaced,
        status = resources[name .. "/status"] ~= nil,
      }
    end
  end
end

---@param resource Resource
---@return integer index
local function schema_of(resource)
  for _, name in ipairs(sorted_keys(definitions)) do
    for _, gvk in ipairs(definitions[name]["x-kubernetes-group-version-kind"] or {}) do
      if gvk.group == resource.group and gvk.version == resource.version and gvk.kind == resource.kind then
        return add_schema({ ["$ref"] = name })
      end
    end
  end
  error("no schema for " .. resource.kind)
end

---@param resource Resource
---@return string
local function kind_row(resource)
  local api_version = resource.group == "" and resource.version or resource.group .. "/" .. resource.version
  local id = api_version .. "/" .. resource.kind
  return ("{%d, %d, %d, %d, %d, %s, %s}, /* %s */"):format(
    word(id),
    word(api_version),
    word(resource.group),
    word(resource.plural),
    schema_of(resource),
    resource.namespaced,
    resource.status,
    id
  )
end

---@return string[]
local function word_rows()
  local rows = { "" }
  for _, text in ipairs(words) do
    assert(not text:find("[%c\\?]"), text)
    if #rows[#rows] + #text > 100 then
      rows[#rows + 1] = ""
    end
    rows[#rows] = ('%s%s"%s\\0"'):format(
      rows[#rows],
      rows[#rows] == "" and "" or " ",
      (text:gsub('"', '\\"'))
    )
  end
  return rows
end

local found = {} ---@type table<string, Resource>
discover(found, "apiregistration.k8s.io", "v1") -- the one group that has no APIService
for _, service in ipairs(fetch("/apis/apiregistration.k8s.io/v1/apiservices").items) do
  if (service.metadata.labels or {})["kube-aggregator.kubernetes.io/automanaged"] == "onstart" then
    discover(found, service.spec.group or "", service.spec.version)
  end
end

local kinds = {}
for i, key in ipairs(sorted_keys(found)) do
  kinds[i] = kind_row(found[key])
end
local metadata = add_schema({ ["$ref"] = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta" })
assert(words_size < 65536 and entry_count < 65536, "the table has outgrown its 16-bit indexes")

local server = fetch("/version")
print(
  ("/* Generated by builtin_kinds.lua from Kubernetes %s.%s. Do not edit. */\n"):format(
    server.major,
    server.minor
  )
)
print(("enum { METADATA_SCHEMA = %d };\n"):format(metadata))
print(("static const kind_row kinds[] = {\n%s\n};\n"):format(table.concat(kinds, "\n")))
print(("static const neap_schema schemas[] = {\n%s\n};\n"):format(table.concat(schemas, "\n")))
print(("static const entry_row entries[] = {\n%s\n};\n"):format(table.concat(entries, "\n")))
print(("static const char words[] =\n%s;"):format(table.concat(word_rows(), "\n")))
