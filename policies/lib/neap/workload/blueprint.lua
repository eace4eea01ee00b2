-- Makes a member's blueprint from a policy's own Pod and what people lay over it. The Pod is the one that
-- `workload.override` gives, since its hash is the revision. All else is an improvement, and restarts nobody.
local neap = require("neap")
local format = require("neap.members.format")
local lists = require("neap.workload.lists")
local mounts = require("neap.workload.mounts")

---@class neap.Override
---@field field string Where the parent has it, such as "spec.pod".
---@field value? table Fits `workload.schema.pod()`.

---@class neap.WorkloadOptions
---@field overrides? neap.Override[] Later ones win.
---@field data? string[] The folders that hold the data, if they are deeper than the mounts of the claims.
---@field ndots? integer For a system whose peers have short names.

---@class neap.Layers
---@field pod table The overrides laid over the policy's Pod by name.
---@field specs table[] The policy's spec, and then that of each override.
---@field fields string Those of the overrides, for messages.
---@field folders neap.DataFolder[]

---@param blueprint neap.Blueprint
---@param options neap.WorkloadOptions
---@return neap.Layers
local function layers_of(blueprint, options)
  local own = assert(blueprint.pod)
  local specs, fields, overrides = { own.spec }, {}, nil
  for _, override in ipairs(options.overrides or {}) do
    if override.value then
      overrides = overrides and neap.merge(overrides, override.value) or override.value
      specs[#specs + 1], fields[#fields + 1] = override.value.spec, override.field
    end
  end
  return {
    pod = neap.merge(own, overrides, { metadata = own.metadata }),
    specs = specs,
    fields = fields[1] and table.concat(fields, " and ") or ((options.overrides or {})[1] or {}).field,
    folders = mounts.folders(own.spec, blueprint.claims or {}, options.data or {}),
  }
end

---An override may have moved the claim's mount to a folder above the data. That stays a move: with both mounts,
---the member would look for its data in another part of the claim.
---@param layers neap.Layers
---@param spec table Changed in place.
local function merge_by_keys(layers, spec)
  if not layers.specs[2] then
    return
  end
  local before = neap.merge(spec)
  lists.merge({ layers = layers.specs, by_name = layers.pod.spec, final = spec })
  for _, folder in ipairs(layers.folders) do
    local old, new = mounts.place(before, folder), mounts.place(spec, folder)
    if old and new and old ~= new then
      lists.named(spec.containers, folder.container).volumeMounts =
        lists.named(before.containers, folder.container).volumeMounts
    end
  end
end

---@param spec table
---@return table[]
local function preferences(spec)
  return ((spec.affinity or {}).podAntiAffinity or {}).preferredDuringSchedulingIgnoredDuringExecution or {}
end

---Adds zones to what `workload.spread` prefers, unless someone has chosen a spread of their own.
---@param own table
---@param spec table Changed in place.
local function spread_over_zones(own, spec)
  local terms = preferences(spec)
  if
    #terms == 1
    and neap.hash(terms) == neap.hash(preferences(own))
    and not spec.topologySpreadConstraints
  then
    terms[2] = neap.merge(terms[1], {
      weight = 50,
      podAffinityTerm = { topologyKey = "topology.kubernetes.io/zone" },
    })
  end
end

---@param spec table Changed in place.
---@param ndots integer
local function set_ndots(spec, ndots)
  if not lists.named((spec.dnsConfig or {}).options, "ndots") then
    spec.dnsConfig =
      neap.merge(spec.dnsConfig or {}, { options = { { name = "ndots", value = tostring(ndots) } } })
  end
end

---@param layers neap.Layers
---@param options neap.WorkloadOptions
---@return neap.Improvement[]
local function improvements(layers, options)
  return {
    {
      name = "list-keys",
      apply = function(pod)
        merge_by_keys(layers, pod.spec)
      end,
    },
    {
      name = "zones",
      apply = function(pod)
        spread_over_zones(layers.specs[1], pod.spec)
      end,
    },
    options.ndots and {
      name = "ndots",
      apply = function(pod)
        set_ndots(pod.spec, options.ndots)
      end,
    },
  }
end

---Refuses overrides that take the data off its claim, or to another place in it than the member uses.
---@param ctx neap.Context
---@param layers neap.Layers
---@param running table? The spec of the member's Pod.
local function check(ctx, layers, running)
  local spec = layers.specs[2] and neap.merge(layers.pod.spec) or layers.pod.spec
  merge_by_keys(layers, spec)
  for _, folder in ipairs(layers.folders) do
    local problem = mounts.problem(spec, folder)
    local old, new = running and mounts.place(running, folder), mounts.place(spec, folder)
    if not problem and old and old ~= new then
      problem = ("the data is in %s of the claim %q, and cannot move to %s"):format(old, folder.claim, new)
    end
    if problem then
      ctx:refuse(("%s: %s"):format(layers.fields or "spec", problem))
    end
  end
end

---@param layers neap.Layers
---@param running table?
---@return string?
local function folder_off_claim(layers, running)
  for _, folder in ipairs(running and layers.folders or {}) do
    if not mounts.place(assert(running), folder) then
      return folder.path
    end
  end
  return nil
end

---@param ctx neap.Context
---@param m neap.Member? Nil only checks the overrides, as `parent.validate` does.
---@param blueprint neap.Blueprint With the policy's own Pod, whose first container is the main one.
---@param options? neap.WorkloadOptions
---@return neap.Blueprint
return function(ctx, m, blueprint, options)
  options = options or {}
  local layers = layers_of(blueprint, options)
  local running = m and m.pod and m.revision ~= format.ADOPTED and m.pod.spec or nil
  check(ctx, layers, running)
  local result, own = {}, blueprint.improvements or {}
  for key, value in pairs(blueprint) do
    result[key] = value
  end
  local all = improvements(layers, options)
  result.pod, result.improvements = layers.pod, table.move(own, 1, #own, #all + 1, all)
  result.off_claim = folder_off_claim(layers, running)
  return result
end
