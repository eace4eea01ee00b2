local snippet = require("spec.support.snippet")

local PRELUDE = [[
local workload = require("neap.workload")
local own = {
  metadata = { labels = { app = "a" } },
  spec = {
    affinity = workload.spread({ app = "a" }),
    containers = { {
      name = "main",
      env = { { name = "A", valueFrom = { fieldRef = { fieldPath = "metadata.name" } } } },
      ports = { { name = "db", containerPort = 1 } },
      volumeMounts = { { name = "data", mountPath = "/var/data" }, { name = "tmp", mountPath = "/tmp" } },
    } },
    volumes = { { name = "tmp", emptyDir = {} } },
  },
}
local function main(fields)
  return { spec = { containers = { neap.merge({ name = "main" }, fields) } } }
end
local function mount(fields)
  return main({ volumeMounts = { fields } })
end
local function blueprint(m, ...)
  local overrides = {}
  for index, value in ipairs({ ... }) do
    overrides[index] = { field = "spec.pod" .. index, value = value }
  end
  local plain = { pod = own, claims = { workload.claim("data", { size = "1Gi" }, "spec.storage") } }
  return workload.blueprint(ctx, m, plain, { overrides = overrides, data = { "/var/data/db" }, ndots = 5 })
end
local function improve(made)
  local pod = neap.merge(made.pod)
  for _, improvement in ipairs(made.improvements) do
    improvement.apply(pod)
  end
  return pod.spec
end
local function improved(...)
  return improve(blueprint(nil, ...))
end
]]

local function value(expression)
  return snippet.value(PRELUDE .. "return " .. expression)
end

local function assert_refused(expression, text)
  local policy = snippet.policy(PRELUDE .. "local _ = " .. expression .. " return {}")
  local result = snippet.plan(require("spec.support.fs").tempfile("main.lua", policy))
  assert.truthy((result.stdout .. result.stderr):find(text, 1, true), result.stdout .. result.stderr)
  assert.not_equal(0, result.status)
end

local DATA, TMP = { name = "data", mountPath = "/var/data" }, { name = "tmp", mountPath = "/tmp" }
local BACKUP = 'mount({ name = "data", mountPath = "/backup", subPath = "b" })'

describe("workload.blueprint", function()
  it("has the Pod that workload.override gives, so that the revision stays", function()
    assert.same(
      value("workload.override(own, " .. BACKUP .. ")"),
      value("blueprint(nil, " .. BACKUP .. ").pod")
    )
  end)

  it("needs no options", function()
    assert.same(value("own"), value("workload.blueprint(ctx, nil, { pod = own }).pod"))
  end)

  for title, case in pairs({
    ["adds a second mount of a volume"] = {
      BACKUP,
      volumeMounts = { DATA, TMP, { name = "data", mountPath = "/backup", subPath = "b" } },
    },
    ["keeps the mounts of each layer"] = {
      BACKUP .. ', mount({ name = "data", mountPath = "/c" })',
      volumeMounts = {
        DATA,
        TMP,
        { name = "data", mountPath = "/backup", subPath = "b" },
        { name = "data", mountPath = "/c" },
      },
    },
    ["gives a path to another volume"] = {
      'mount({ name = "fast", mountPath = "/tmp" })',
      volumeMounts = { DATA, { name = "fast", mountPath = "/tmp" } },
    },
    ["finds a mount without a path by its name"] = {
      'mount({ name = "tmp", readOnly = true })',
      volumeMounts = { DATA, { name = "tmp", mountPath = "/tmp", readOnly = true } },
    },
    ["leaves the claim where it was moved to, above the data"] = {
      'mount({ name = "data", mountPath = "/var" })',
      volumeMounts = { { name = "data", mountPath = "/var" }, TMP },
    },
    ["merges ports by number and protocol"] = {
      'main({ ports = { { containerPort = 1, hostPort = 9 }, { containerPort = 1, protocol = "UDP" } } })',
      ports = { { name = "db", containerPort = 1, hostPort = 9 }, { containerPort = 1, protocol = "UDP" } },
    },
    ["leaves a variable one source"] = {
      'main({ env = { { name = "A", value = "x" } } })',
      env = { { name = "A", value = "x" } },
    },
  }) do
    it(title, function()
      local container = value("improved(" .. case[1] .. ")").containers[1]
      for _, field in ipairs({ "volumeMounts", "ports", "env" }) do
        assert.same(case[field], case[field] and container[field])
      end
    end)
  end

  it("leaves a volume one source", function()
    local spec = value('improved({ spec = { volumes = { { name = "tmp", hostPath = { path = "/t" } } } } })')
    assert.same({ { name = "tmp", hostPath = { path = "/t" } } }, spec.volumes)
  end)

  it("keeps what an extension has added", function()
    local extra = '{ pod = mount({ name = "extra", mountPath = "/extra" }) }'
    local spec = value(("improve(neap.merge(blueprint(nil, %s), %s))"):format(BACKUP, extra))
    local paths = {}
    for index, mount in ipairs(spec.containers[1].volumeMounts) do
      paths[index] = mount.mountPath
    end
    assert.same({ "/var/data", "/tmp", "/backup", "/extra" }, paths)
  end)

  it("prefers other nodes and then other zones, and sets ndots", function()
    local spec = value("improved()")
    local terms = spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution
    assert.same({ 100, 50 }, { terms[1].weight, terms[2].weight })
    assert.same(
      { topologyKey = "topology.kubernetes.io/zone", labelSelector = { matchLabels = { app = "a" } } },
      terms[2].podAffinityTerm
    )
    assert.same({ { name = "ndots", value = "5" } }, spec.dnsConfig.options)
  end)

  it("leaves a spread and an ndots that someone chose", function()
    local spec = value([[improved({ spec = {
      topologySpreadConstraints = { { topologyKey = "rack" } },
      dnsConfig = { options = { { name = "ndots", value = "4" } } },
    } })]])
    assert.equal(1, #spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution)
    assert.same({ { name = "ndots", value = "4" } }, spec.dnsConfig.options)
  end)

  for override, message in pairs({
    ['mount({ name = "tmp", mountPath = "/var/data" })'] = "/var/data/db must stay a writable mount",
    ['mount({ name = "tmp", mountPath = "/var/data//db/" })'] = "/var/data/db must stay a writable mount",
    ['mount({ name = "data", readOnly = true })'] = "/var/data/db must stay a writable mount",
    ['mount({ name = "tmp", mountPath = "/var/data/db/wal" })'] = "the mount at /var/data/db/wal would take",
    ['{ spec = { volumes = { { name = "data", emptyDir = {} } } } }'] = 'the volume "data" is the member\'s claim',
  }) do
    it("refuses " .. override, function()
      assert_refused("blueprint(nil, " .. override .. ")", "spec.pod1: " .. message)
    end)
  end

  it("takes a subPath for a new member, but not for one whose data is elsewhere in the claim", function()
    local override = 'mount({ name = "data", subPath = "s" })'
    assert.equal("s", value("improved(" .. override .. ")").containers[1].volumeMounts[1].subPath)
    assert_refused("blueprint({ pod = own }, " .. override .. ")", "cannot move to /s/db/")
  end)

  it("says when the running Pod keeps its data off its claim", function()
    local expression = "{ blueprint({ pod = workload.override(own, %s) }).off_claim or false }"
    assert.same({ "/var/data/db" }, value(expression:format(BACKUP)))
    assert.same({ false }, value(expression:format("nil")))
  end)
end)

describe("workload.run_as", function()
  it("leaves the ids out only when told to", function()
    local policy = { fsGroupChangePolicy = "OnRootMismatch" }
    assert.same(policy, value("workload.run_as(7, false)"))
    policy.runAsUser, policy.runAsGroup, policy.fsGroup = 7, 7, 7
    assert.same(policy, value("workload.run_as(7)"))
  end)
end)
