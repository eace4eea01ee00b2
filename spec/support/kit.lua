-- Objects for the policy in policies/kit.
local kit = { policy = "spec/support/policies/kit" }

local function with(object, fields)
  for key, value in pairs(fields or {}) do
    object[key] = value
  end
  return object
end

function kit.object(api_version, kind, name, fields)
  return with({ apiVersion = api_version, kind = kind, metadata = { name = name } }, fields)
end

function kit.parent(first, second)
  return kit.object("specs.neap.dev/v1", "ModelKit", "kit", { spec = { first = first, second = second } })
end

function kit.config(name, data, directives)
  return kit.object("v1", "ConfigMap", name, { data = data, neap = directives })
end

function kit.service(name, spec)
  return kit.object("v1", "Service", name, { spec = with({ ports = { { name = "a", port = 80 } } }, spec) })
end

function kit.claim(name, size, directives)
  local spec = { accessModes = { "ReadWriteOnce" }, resources = { requests = { storage = size } } }
  return kit.object("v1", "PersistentVolumeClaim", name, { spec = spec, neap = directives })
end

function kit.template(name, image, container)
  return {
    metadata = { labels = { app = name } },
    spec = { containers = { with({ name = "main", image = image }, container) } },
  }
end

--- A Pod with the label `app: web`.
function kit.pod(name, spec)
  local template = kit.template("web", "app:1")
  template.metadata.name = name
  return kit.object("v1", "Pod", name, { metadata = template.metadata, spec = with(template.spec, spec) })
end

--- A budget over such Pods.
function kit.budget(name, spec)
  spec = with({ selector = { matchLabels = { app = "web" } } }, spec)
  return kit.object("policy/v1", "PodDisruptionBudget", name, { spec = spec })
end

function kit.workload(kind, name, image, spec, directives)
  local base = { selector = { matchLabels = { app = name } }, template = kit.template(name, image) }
  return kit.object("apps/v1", kind, name, { spec = with(base, spec), neap = directives })
end

function kit.job(name, image)
  local template = kit.template(name, image)
  template.spec.restartPolicy = "Never"
  return kit.object("batch/v1", "Job", name, { spec = { template = template } })
end

return kit
