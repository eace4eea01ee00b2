-- The model must refuse what the real API server refuses, in the same words.
local cluster = require("spec.support.cluster")
local json = require("spec.support.json")
local kit = require("spec.support.kit")
local testing = require("neap.testing")

local function pod(name, container)
  local object = kit.pod(name, kit.template(name, "app:1", container).spec)
  object.spec.nodeSelector = { pool = "none" }
  return object
end

local function memory(request, limit)
  return { resources = { requests = { memory = request }, limits = limit and { memory = limit } } }
end

local function quota(hard)
  return kit.object("v1", "ResourceQuota", "q", { spec = { hard = hard } })
end

local function class(name, expands)
  local fields = { provisioner = "specs.neap.dev/none", allowVolumeExpansion = expands }
  return kit.object("storage.k8s.io/v1", "StorageClass", name, fields)
end

local function claim(class_name, size)
  local object = kit.claim("c", size)
  object.spec.storageClassName = class_name
  return object
end

--- What the model says to the last of the objects; nil if it takes them all.
local function modelled(objects)
  local steps = { { apply = kit.parent({}) } }
  for index, object in ipairs(objects) do
    steps[index + 1] = { apply = object }
  end
  local taken, refusal = pcall(testing.simulate, { policy = kit.policy, steps = steps })
  return not taken and refusal or nil
end

local function try(ns, object)
  local result = ns:run({ "apply", "--server-side", "-f", "-" }, { stdin = json.encode(object) })
  return result.status ~= 0 and result.stderr or nil
end

local function await_quota(ns)
  ns:await("resourcequota/q", function(found)
    return (found.status or {}).used
  end)
end

local function agree(words, real, model)
  if words then
    assert.matches(words, real or "taken", 1, true)
    assert.matches(words, model or "taken", 1, true)
  else
    assert.same({}, { real = real, model = model })
  end
end

local MEMORY = { ["requests.memory"] = "1536Mi" }
local PODS = {
  {
    "a full quota",
    { quota(MEMORY), pod("a", memory("1Gi")), pod("b", memory("2Gi")) },
    'pods "b" is forbidden: exceeded quota: q, requested: requests.memory=2Gi, used: requests.memory=1Gi, '
      .. "limited: requests.memory=1536Mi",
  },
  { "a quota that is just filled", { quota(MEMORY), pod("a", memory("1Gi")), pod("b", memory("512Mi")) } },
  {
    "a count and a fraction",
    {
      quota({ pods = "1", cpu = "150m" }),
      pod("a", { resources = { limits = { cpu = "0.1" } } }),
      pod("b", { resources = { requests = { cpu = "100m" } } }),
    },
    "requested: cpu=100m,pods=1, used: cpu=100m,pods=1, limited: cpu=150m,pods=1",
  },
  {
    "a missing request",
    { quota(MEMORY), pod("a") },
    "failed quota: q: must specify requests.memory for: main",
  },
  {
    "validation before the quota",
    { quota(MEMORY), pod("a", memory("4Gi", "2Gi")) },
    'spec.containers[0].resources.requests: Invalid value: "4Gi": must be less than or equal to memory limit',
  },
  {
    "a mount without a volume",
    { pod("a", { volumeMounts = { { name = "data", mountPath = "/data" } } }) },
    'name: Not found: "data"',
  },
}

-- A claim of 2Gi, and the sizes that are then asked for.
local CLAIMS = {
  { "growing where the class does not allow it", false, { "3Gi" }, "the pvc must support resize" },
  { "correcting a resize that is not done", true, { "900Gi", "3Gi" } },
  { "going back to the capacity", true, { "900Gi", "2Gi" }, "can not be less than status.capacity" },
}

describe("the model and the API server agree on", function()
  for _, case in ipairs(PODS) do
    local name, objects, words = table.unpack(case)
    it(name, function()
      local ns = cluster.namespace()
      for index = 1, #objects - 1 do
        ns:apply(objects[index])
        await_quota(ns)
      end
      agree(words, try(ns, objects[#objects]), modelled(objects))
    end)
  end

  for _, case in ipairs(CLAIMS) do
    local name, expands, sizes, words = table.unpack(case)
    it(name, function()
      if sizes[2] and cluster.minor() < 32 then
        return pending("a resize can be taken back from Kubernetes 1.32")
      end
      local ns, refusal = cluster.namespace(), nil
      local objects = { class(cluster.unique("class"), expands) }
      local class_name = objects[1].metadata.name
      objects[1].parameters = { maxSize = "100Gi" }
      objects[2] = claim(class_name, "2Gi")
      cluster.create(objects[1])
      ns:apply(objects[2])
      ns:patch(
        "pvc/c",
        { status = { phase = "Bound", capacity = { storage = "2Gi" } } },
        "--subresource=status"
      )
      for _, size in ipairs(sizes) do
        table.insert(objects, claim(class_name, size))
        refusal = try(ns, objects[#objects])
      end
      agree(words, refusal, modelled(objects))
    end)
  end
end)
