local testing = require("neap.testing")

local null = testing.null

local PARENT = "NodeService/api"

local function node(name, role)
  local labels = { ["kubernetes.io/hostname"] = name, role = role }
  return { apiVersion = "v1", kind = "Node", metadata = { name = name, labels = labels } }
end

local function data(kind, name, values)
  local field = kind == "Secret" and "stringData" or "data"
  return { apiVersion = "v1", kind = kind, metadata = { name = name }, [field] = values }
end

--- `pod` and `container` are laid over a plain template.
local function service(pod, container, reloads)
  pod, container = pod or {}, container or {}
  container.name, container.image = "server", container.image or "server:1"
  pod.containers = { container }
  return {
    apiVersion = "apps.neap.dev/v1",
    kind = "NodeService",
    metadata = { name = "api" },
    spec = { nodeSelector = { role = "api" }, template = { spec = pod }, reloads = reloads },
  }
end

local function play(parent, steps, faults)
  return testing.simulate({
    policy = "policies/per-node",
    objects = {
      node("a", "api"),
      node("b", "api"),
      node("c", "api"),
      node("d"),
      data("ConfigMap", "settings", { used = "1", other = "1" }),
      data("Secret", "settings", { used = "1", other = "1" }),
      parent,
    },
    badImages = { "server:bad" },
    steps = steps,
    faults = faults,
  })
end

local function label(name, role, expect)
  return { target = "Node/" .. name, patch = { metadata = { labels = { role = role } } }, expect = expect }
end

--- The names of the Pods after a step, by node.
local function placed(run, step)
  local pods = {}
  for name, pod in pairs(run.steps[step or #run.steps].pods) do
    assert.is_nil(pods[pod.node])
    pods[pod.node] = name
  end
  return pods
end

local function condition(run, name)
  for _, entry in ipairs(run:get(PARENT).status.conditions) do
    if entry.type == name then
      return entry.status .. " " .. entry.reason
    end
  end
  return nil
end

describe("a NodeService", function()
  it("is a Deployment that cannot surge, with an anti-affinity beside the template's own", function()
    local key = "requiredDuringSchedulingIgnoredDuringExecution"
    local own = { topologyKey = "kubernetes.io/hostname", labelSelector = { matchLabels = { app = "db" } } }
    local run = play(service({ affinity = { podAntiAffinity = { [key] = { own } } } }), {
      { restart = "controller", expect = { writes = 0 } },
    })
    local spec = run:get("Deployment/api").spec
    assert.equal(3, spec.replicas)
    assert.same({ maxSurge = 0, maxUnavailable = 1 }, spec.strategy.rollingUpdate)
    local ours = { topologyKey = "kubernetes.io/hostname", labelSelector = spec.selector }
    assert.same({ own, ours }, spec.template.spec.affinity.podAntiAffinity[key])
    assert.equal(1, run:get("PodDisruptionBudget/api").spec.maxUnavailable)
  end)

  describe("follows the nodes:", function()
    it("one more, with no restart", function()
      local run = play(service(), { label("d", "api") })
      local after = placed(run)
      assert.truthy(after.d)
      after.d = nil
      assert.same(placed(run, 1), after)
    end)

    for _, name in ipairs({ "a", "c" }) do
      it(("only the Pod on %s goes with its label"):format(name), function()
        local run = play(service(), { label(name, null) })
        local expected = placed(run, 1)
        expected[name] = nil
        assert.same(expected, placed(run))
      end)
    end

    it("a label that moves", function()
      local run = play(service(), { { apply = { node("a", "other"), node("d", "api") } } })
      local before, after = placed(run, 1), placed(run)
      assert.same({ b = before.b, c = before.c, d = after.d or "a Pod" }, after)
    end)

    it("cordoned ones count", function()
      play(
        service(),
        { { target = "Node/a", patch = { spec = { unschedulable = true } }, expect = { writes = 0 } } }
      )
    end)

    it("down to none", function()
      local run = play(service(), { label("a", null), label("b", null), label("c", null) })
      assert.same({}, placed(run))
      assert.equal("False NoPod", condition(run, "Available"))
    end)

    it("but not to a new selector that matches none", function()
      local expect = { degraded = "no node matches the new spec.nodeSelector", writes = 0 }
      play(service(), { { patch = { spec = { nodeSelector = { role = "apy" } } }, expect = expect } })
    end)
  end)

  describe("rolls for", function()
    local ref, items = { name = "settings" }, { { key = "used", path = "used" } }
    local key = { name = "settings", key = "used" }
    local function volume(source)
      source.name = "v"
      return service({ volumes = { source } })
    end
    local function variable(from)
      return service(nil, { env = { { name = "V", valueFrom = from } } })
    end
    local init = { name = "init", image = "init:1", envFrom = { { secretRef = ref } } }
    local cases = {
      { "a ConfigMap volume", "ConfigMap", volume({ configMap = ref }) },
      { "a Secret volume", "Secret", volume({ secret = { secretName = "settings" } }) },
      {
        "a projected key",
        "Secret",
        volume({ projected = { sources = { { secret = { name = "settings", items = items } } } } }),
        true,
      },
      { "envFrom", "ConfigMap", service(nil, { envFrom = { { configMapRef = ref } } }) },
      { "an init container's envFrom", "Secret", service({ initContainers = { init } }) },
      { "a ConfigMap's key in a variable", "ConfigMap", variable({ configMapKeyRef = key }), true },
      { "a Secret's key in a variable", "Secret", variable({ secretKeyRef = key }), true },
    }
    for _, case in ipairs(cases) do
      local what, kind, parent, one_key = table.unpack(case)
      it(what .. ", and for no unrelated edit", function()
        local unused = kind == "Secret" and "ConfigMap" or "Secret"
        local run = play(parent, {
          { apply = data(unused, "settings", { used = "2" }), expect = { writes = 0 } },
          {
            target = kind .. "/settings",
            patch = { metadata = { labels = { a = "b" } } },
            expect = { writes = 0 },
          },
          {
            apply = data(kind, "settings", { used = "1", other = "2" }),
            expect = { writes = one_key and 0 or 1 },
          },
          { apply = data(kind, "settings", { used = "2", other = "2" }), expect = { writes = 1 } },
        })
        for name, pod in pairs(placed(run)) do
          assert.not_equal(placed(run, 4)[name], pod)
        end
      end)
    end

    it("nothing that the server reloads", function()
      local parent = service({ volumes = { { name = "v", configMap = ref } } }, nil, { "ConfigMap/settings" })
      play(parent, { { apply = data("ConfigMap", "settings", { used = "2" }), expect = { writes = 0 } } })
    end)

    it("nothing while a ConfigMap or a key that it needs is missing", function()
      play(variable({ configMapKeyRef = key }), {
        {
          delete = "ConfigMap/settings",
          expect = { degraded = "the ConfigMap settings does not exist", writes = 0 },
        },
        {
          apply = data("ConfigMap", "settings", { other = "1" }),
          expect = { degraded = "has no key used", writes = 0 },
        },
        { apply = data("ConfigMap", "settings", { used = "1" }), expect = { writes = 0 } },
      })
    end)
  end)

  describe("says that", function()
    it("a rollout is no outage", function()
      local run = play(service(), { { apply = service(nil, { image = "server:2" }), ["for"] = 2 } })
      assert.equal("True PodsUpdating", condition(run, "Progressing"))
      assert.matches("^False", condition(run, "Degraded"))
    end)

    it("a Pod that fails at rest is one", function()
      local pod = placed(play(service())).a
      local run = play(service(), { { fail = pod, expect = { degraded = "2 of 3 Pods are available" } } })
      assert.equal("False UnavailablePod", condition(run, "Progressing"))
      assert.equal("True AsExpected", condition(run, "Available"))
    end)

    it("a rollout that stalls becomes one, having cost one Pod", function()
      local run = play(service(), {
        { apply = service(nil, { image = "server:bad" }), ["for"] = 800 },
        { wait = 200, expect = { degraded = "2 of 3 Pods are available" } },
      })
      assert.is_nil(run.steps[2].degraded)
      assert.equal("True RolloutStalled", condition(run, "Degraded"))
    end)
  end)

  describe("refuses", function()
    local cases = {
      ["spec.template.spec.nodeName"] = { template = { spec = { nodeName = "a" } } },
      ["spec.template.spec.nodeSelector"] = { template = { spec = { nodeSelector = { a = "b" } } } },
      ["spec.template.spec.containers"] = { template = { spec = { containers = null } } },
      ["spec.nodeSelector"] = { nodeSelector = { ["a b"] = "c" } },
      ["spec.progressDeadlineSeconds"] = { minReadySeconds = 900 },
    }
    for field, spec in pairs(cases) do
      it(field, function()
        play(service(), { { patch = { spec = spec }, expect = { degraded = field .. ":", writes = 0 } } })
      end)
    end
  end)

  it("ends with one Pod on each node under faults", function()
    play(
      service(),
      { label("d", "api"), { apply = service(nil, { image = "server:2" }) }, label("a", null) },
      25
    )
  end)
end)

describe("a NodeService whose nodes are disturbed", function()
  it("lets one drain through, and names the node that holds up the next", function()
    play(service(), {
      { drain = "a", expect = { drained = true, degraded = "the node a is cordoned" } },
      { drain = "b", ["for"] = 30, expect = { evicted = {}, degraded = "the node a is cordoned" } },
      { uncordon = "a", expect = { drained = true, degraded = "the node b is cordoned" } },
      { uncordon = "b" },
    })
  end)

  it("names a node that is dead", function()
    play(service(), {
      { loseNode = "b", ["for"] = 90, expect = { degraded = "the node b is not ready" } },
      { reviveNode = "b" },
    })
  end)

  it("gets its budget back while an input is missing", function()
    local missing = { degraded = "the ConfigMap settings does not exist" }
    local run = play(service(nil, { envFrom = { { configMapRef = { name = "settings" } } } }), {
      { delete = "ConfigMap/settings", expect = missing },
      { delete = "PodDisruptionBudget/api", expect = missing },
    })
    assert.truthy(run:get("PodDisruptionBudget/api"))
  end)
end)
