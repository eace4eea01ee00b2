--- Short ways to write the steps of a scenario, and to read a parent after it.
local steps = {}

function steps.set(spec, expect)
  return { patch = { spec = spec }, expect = expect }
end

function steps.annotate(target, key, value, expect)
  return { target = target, patch = { metadata = { annotations = { [key] = value } } }, expect = expect }
end

function steps.label(target, key, value, expect)
  return { target = target, patch = { metadata = { labels = { [key] = value } } }, expect = expect }
end

function steps.replace(member, expect)
  return steps.annotate("PersistentVolumeClaim/data-" .. member, "neap.dev/replace", "true", expect)
end

--- Goes on to the next step after 30 seconds, or as many as given, whether or not things have settled.
function steps.briefly(step, seconds)
  step["for"] = seconds or 30
  return step
end

function steps.storage_class(name, fields)
  local class = { apiVersion = "storage.k8s.io/v1", kind = "StorageClass", metadata = { name = name } }
  class.provisioner, class.allowVolumeExpansion = "disks.example.com", true
  for key, value in pairs(fields or {}) do
    class[key] = value
  end
  return class
end

---@return table condition empty if the parent has none of that type
function steps.condition(parent, type)
  for _, condition in ipairs(parent.status.conditions) do
    if condition.type == type then
      return condition
    end
  end
  return {}
end

--- The step `do`.
function steps.ask(name, args, expect)
  return { ["do"] = { name = name, args = args }, expect = expect }
end

return steps
