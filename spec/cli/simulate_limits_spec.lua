-- What a real cluster would not let a policy do: its rights, its quotas and its storage.
local fs = require("spec.support.fs")
local kit = require("spec.support.kit")
local testing = require("neap.testing")

local function simulate(steps)
  return testing.simulate({ policy = kit.policy, steps = steps })
end

local function class(name, fields)
  local object = kit.object("storage.k8s.io/v1", "StorageClass", name, fields)
  object.provisioner = object.provisioner or "example.com/disks"
  return object
end

local function stored(class_name, size, expect)
  local claim = kit.claim("c", size)
  claim.spec.storageClassName = class_name
  local pod = kit.pod("p", { volumes = { { name = "v", persistentVolumeClaim = { claimName = "c" } } } })
  return { apply = kit.parent({ claim, pod }), expect = expect }
end

describe("the model's storage", function()
  it("takes any class for granted while the inputs hold none", function()
    assert.equal("Bound", simulate({ stored("fast", "1Gi") }):get("PersistentVolumeClaim/c").status.phase)
  end)

  it("leaves a claim of a missing class pending, with its Pod, until the class comes", function()
    local steps = { { apply = class("fast") }, stored("fsat", "1Gi", { ready = false }) }
    local run = simulate(steps)
    assert.equal("Pending", run:get("PersistentVolumeClaim/c").status.phase)
    assert.matches("unbound", run:get("Pod/p").status.conditions[1].message)
    table.insert(steps, { apply = class("fsat") })
    assert.is_true(simulate(steps).steps[3].pods.p.ready)
  end)

  it("reports a resize beyond `maxSize` as infeasible, and takes a correction", function()
    local limited = class("fast", { allowVolumeExpansion = true, parameters = { maxSize = "100Gi" } })
    local steps = { { apply = limited }, stored("fast", "1Gi"), stored("fast", "900Gi") }
    steps[3]["for"] = 60
    local status = simulate(steps):get("PersistentVolumeClaim/c").status
    assert.same(
      { "1Gi", "ControllerResizeInfeasible" },
      { status.capacity.storage, status.allocatedResourceStatuses.storage }
    )
    table.insert(steps, stored("fast", "2Gi"))
    status = simulate(steps):get("PersistentVolumeClaim/c").status
    assert.same({ "2Gi" }, { status.capacity.storage, status.allocatedResourceStatuses })
  end)

  it("keeps a Pod to the node of its local volume", function()
    local run = simulate({
      { apply = class("local", { provisioner = "kubernetes.io/no-provisioner" }) },
      stored("local", "1Gi"),
      { drain = "Pod/p", expect = { ready = false } },
      { uncordon = "Pod/p" },
    })
    assert.is_nil(run.steps[3].pods.p.node)
    assert.equal(run.steps[2].pods.p.node, run.steps[4].pods.p.node)
  end)
end)

describe("the model's API server", function()
  it("validates a Pod's successor before it finds the name taken", function()
    local function version(image, container, expect)
      local pod = kit.pod("p", kit.template("p", image, container).spec)
      pod.neap = { update = "manual" }
      return { apply = kit.parent({ pod }), expect = expect }
    end
    local mounts = { volumeMounts = { { name = "nothing", mountPath = "/data" } } }
    local run = simulate({ version("app:1"), version("app:2", mounts, { ready = false, disrupted = {} }) })
    assert.matches('Not found: "nothing"', run.steps[2].degraded, 1, true)
  end)

  it("refuses a workload whose Pods would have an invalid annotation", function()
    local job = kit.job("j", "app:1")
    job.spec.template.metadata = { annotations = { ["not a name"] = "1" } }
    assert.error_matches(function()
      simulate({ { apply = { kit.parent({}), job } } })
    end, "spec.template.*not a name")
  end)

  it("holds back what a quota has no room for, and reports its use", function()
    local function quota(pods)
      return { apply = kit.object("v1", "ResourceQuota", "q", { spec = { hard = { pods = pods } } }) }
    end
    local run = simulate({
      quota("1"),
      { apply = kit.parent({ kit.pod("p"), kit.pod("q") }), expect = { ready = false, pods = { "p" } } },
      quota("2"),
    })
    assert.same({ pods = "2" }, run:get("ResourceQuota/q").status.used)
  end)

  it("deletes a finished Job in the foreground after its TTL", function()
    local job = kit.job("j", "app:1")
    job.spec.ttlSecondsAfterFinished = 30
    local run = simulate({ { apply = { kit.parent({}), job } } })
    local order = {}
    for index, entry in ipairs(run:events({ actor = "cluster" })) do
      order[entry.verb .. " " .. entry.kind] = index
    end
    assert.is_true(order["delete Job"] < order["delete Pod"] and order["delete Pod"] < order["gone Job"])
  end)
end)

describe("the policy's rights", function()
  local SOURCE = [[
    local function desired(ctx)
      local pod = ctx:get("v1/Pod", "p")
      if pod and pod.status.podIP then
        %s
      end
      local spec = { containers = { { name = "main", image = "app:1" } } }
      return { { apiVersion = "v1", kind = "Pod", metadata = { name = "p" }, spec = spec } }
    end
    return require("neap").policy({
      name = "rights",
      parent = { apiVersion = "specs.neap.dev/v1", kind = "Rights", spec = { type = "object" } },
      owns = { "v1/Pod" },
      rbac = { %s },
      components = { pod = { desired = desired } },
    })
  ]]
  local EXEC = '{ apiGroups = { "" }, resources = { "pods/exec" }, verbs = { "get", "create" } }'
  local EVICT = '{ apiGroups = { "" }, resources = { "pods/eviction" }, verbs = { "create" } }'
  local PROBES = 'ctx:probe({ { exec = { pod = pod, command = { "true" } } } })'
  local EVICTS = [[
    ctx.memory.first = ctx.memory.first or pod.metadata.uid
    if ctx.memory.first == pod.metadata.uid then
      ctx:act({ key = "once", reason = "to see", evict = pod })
    end
  ]]

  local function run(code, rbac)
    local path = fs.tempfile("policy.lua", SOURCE:format(code, rbac))
    local parent = kit.object("specs.neap.dev/v1", "Rights", "r")
    return testing.simulate({ policy = path, objects = { parent }, may_fail = true })
  end

  it("must cover its probes", function()
    assert.matches("add " .. EXEC, run(PROBES, "").failures[1], 1, true)
    assert.is_true(run(PROBES, EXEC).ok)
    assert.is_true(run(PROBES, '{ apiGroups = { "*" }, resources = { "*" }, verbs = { "*" } }').ok)
  end)

  it("must cover its actions", function()
    local refused = run(EVICTS, EXEC)
    assert.matches("add " .. EVICT, refused.failures[1], 1, true)
    refused:assert_disrupted({})
    run(EVICTS, EVICT):assert_disrupted({ "p" })
  end)

  it("are only warned of for the writes of a policy that declares none", function()
    local warned = run(EVICTS, "")
    assert.is_true(warned.ok)
    assert.matches("add " .. EVICT, warned.warnings[1], 1, true)
  end)
end)
