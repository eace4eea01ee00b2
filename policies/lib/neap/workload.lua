-- What most policies that run Pods have in common: fragments of schema, and the objects that they lead to.
local neap = require("neap")
local objects = require("neap.workload.objects")
local settings = require("neap.settings")

local workload = {
  schema = {},
  blueprint = require("neap.workload.blueprint"),
  service = objects.service,
  headless = objects.headless,
  config_map = objects.config_map,
  passwords = objects.passwords,
  properties = settings.properties,
}

local QUANTITY = "^[0-9]+(\\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$"

---@return table
local function quantity()
  return { ["x-kubernetes-int-or-string"] = true, pattern = QUANTITY }
end

---@return table
local function strings()
  return { type = "object", additionalProperties = { type = "string" } }
end

---@return table
function workload.schema.image()
  return { type = "string", minLength = 1, description = "The container image." }
end

---@return table
function workload.schema.pull_policy()
  return { type = "string", enum = { "Always", "IfNotPresent", "Never" } }
end

---@return table
function workload.schema.resources()
  return {
    type = "object",
    description = "Requests and limits of the main container.",
    properties = {
      requests = { type = "object", additionalProperties = quantity() },
      limits = { type = "object", additionalProperties = quantity() },
    },
  }
end

---@param size string The default.
---@return table
function workload.schema.storage(size)
  return {
    type = "object",
    description = "Each member's claim.",
    default = { size = size },
    properties = {
      size = { type = "string", default = size, pattern = QUANTITY, description = "It can only grow." },
      storageClassName = { type = "string", description = "For claims that do not exist yet." },
    },
  }
end

---@return table
function workload.schema.pod()
  return {
    type = "object",
    description = "Laid over each Pod. Containers, volumes and variables merge by name.",
    properties = {
      metadata = { type = "object", properties = { labels = strings(), annotations = strings() } },
      spec = { type = "object", ["x-kubernetes-preserve-unknown-fields"] = true },
    },
  }
end

---@return table
function workload.schema.fixed_ids()
  return {
    type = "boolean",
    description = "False leaves the user and group ids to the cluster, as OpenShift requires, or to the image.",
  }
end

---@param description string
---@param properties? table
---@return table
function workload.schema.monitoring(description, properties)
  return { type = "object", description = description, properties = properties }
end

---The annotations by which Prometheus' usual configuration finds a Pod's metrics.
---@param port integer
---@param scheme? "http"|"https"
---@param path? string
---@return table<string, string>
function workload.scraped(port, scheme, path)
  return {
    ["prometheus.io/scrape"] = "true",
    ["prometheus.io/port"] = tostring(port),
    ["prometheus.io/scheme"] = scheme,
    ["prometheus.io/path"] = path,
  }
end

---A member's claim, from a value that fits `schema.storage`.
---@param name string
---@param storage { size: string, storageClassName?: string }
---@param field string Where the parent has `storage`, such as "spec.storage".
---@return neap.ClaimTemplate
function workload.claim(name, storage, field)
  return {
    metadata = { name = name },
    spec = {
      accessModes = { "ReadWriteOnce" },
      storageClassName = storage.storageClassName,
      resources = { requests = { storage = storage.size } },
    },
    field = field .. ".size",
  }
end

---Lays a value that fits `schema.pod` over a Pod. The Pod's own labels and annotations win, since Services and
---restarts depend on them.
---@param pod table
---@param overrides table?
---@return table
function workload.override(pod, overrides)
  return neap.merge(pod, overrides, { metadata = pod.metadata })
end

---A container's variable, from an entry of a Secret.
---@param name string
---@param secret string
---@param key string
---@return table
function workload.secret_env(name, secret, key)
  return { name = name, valueFrom = { secretKeyRef = { name = secret, key = key } } }
end

---A container's variable, from a field of its Pod.
---@param name string
---@param path string Such as "status.podIP".
---@return table
function workload.field_env(name, path)
  return { name = name, valueFrom = { fieldRef = { fieldPath = path } } }
end

---An affinity that prefers to keep Pods with these labels on different nodes.
---@param labels table<string, string>
---@return table
function workload.spread(labels)
  local term = { topologyKey = "kubernetes.io/hostname", labelSelector = { matchLabels = labels } }
  return {
    podAntiAffinity = {
      preferredDuringSchedulingIgnoredDuringExecution = { { weight = 100, podAffinityTerm = term } },
    },
  }
end

---A Pod's security context, with this id for its user, its group and its volumes.
---@param id integer
---@param fixed boolean? Fits `schema.fixed_ids`: false leaves the ids out.
---@return table
function workload.run_as(id, fixed)
  local own = fixed ~= false and id or nil
  return { runAsUser = own, runAsGroup = own, fsGroup = own, fsGroupChangePolicy = "OnRootMismatch" }
end

---A container's security context that the `restricted` Pod Security Standard accepts.
---@return table
function workload.restricted()
  return {
    runAsNonRoot = true,
    allowPrivilegeEscalation = false,
    capabilities = { drop = { "ALL" } },
    seccompProfile = { type = "RuntimeDefault" },
  }
end

---The timestamp since which the Pod has been ready, or nil if it is not.
---@param pod neap.Object
---@return string?
function workload.ready_since(pod)
  for _, condition in ipairs((pod.status or {}).conditions or {}) do
    if condition.type == "Ready" and condition.status == "True" then
      return condition.lastTransitionTime or ""
    end
  end
  return nil
end

return workload
