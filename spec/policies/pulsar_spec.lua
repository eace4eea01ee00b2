local condition = require("spec.support.steps").condition
local testing = require("neap.testing")

local PARENT = "PulsarCluster/p"

local function merged(base, over)
  for key, value in pairs(over or {}) do
    base[key] = type(value) == "table" and type(base[key]) == "table" and merged(base[key], value) or value
  end
  return base
end

--- The smallest cluster from which a bookie can leave.
local function cluster(spec, name)
  local small =
    { image = "pulsar:1", zookeeper = { replicas = 1 }, broker = { replicas = 1 }, proxy = { replicas = 0 } }
  return {
    apiVersion = "apps.neap.dev/v1",
    kind = "PulsarCluster",
    metadata = { name = name or "p" },
    spec = merged(merged(small, { autoRecovery = { replicas = 0 } }), spec),
  }
end

local function play(spec, steps, faults)
  return testing.simulate({
    policy = "policies/pulsar",
    objects = { cluster(spec) },
    badImages = { "pulsar:bad" },
    params = { observeInterval = "60" },
    steps = steps,
    faults = faults,
  })
end

local function set(spec, expect)
  return { patch = { spec = spec }, expect = expect }
end

local function command(name, fields, expect)
  return { command = merged({ name = name }, fields), expect = expect }
end

local function lasting(seconds, step)
  step["for"] = seconds
  return step
end

local function blocked(text)
  return { waiting = text, disrupted = {} }
end

local function quorums(size)
  return {
    managedLedgerDefaultEnsembleSize = size,
    managedLedgerDefaultWriteQuorum = size,
    managedLedgerDefaultAckQuorum = size,
  }
end

--- Fails if a Pod was evicted before the one evicted last was ready again.
local function assert_one_at_a_time(run)
  local down
  for _, event in ipairs(run.timeline) do
    if event.verb == "evict" and not event.error then
      assert(not down, ("%s was evicted while %s was down"):format(event.name, down))
      down = event.name
    elseif event.name == down and event.state == "ready" then
      down = nil
    end
  end
end

local ALL_TIERS = { autoRecovery = { replicas = 1 }, proxy = { replicas = 1 } }
local SHRINK = { bookie = { replicas = 2 } }

describe("a PulsarCluster", function()
  it("starts a tier at a time, rests, upgrades in the same order, and goes in reverse", function()
    local order =
      { "zookeeper-0", "bookie-0", "bookie-1", "bookie-2", "autorecovery-0", "broker-0", "proxy-0" }
    for index, name in ipairs(order) do
      order[index] = "p-" .. name
    end
    local run = play(ALL_TIERS, {
      { restart = "controller", expect = { writes = 0 } },
      { delete = "Job/p-init-pulsar", expect = { writes = 0 } },
      set({ image = "pulsar:2" }, { disrupted = order }),
      { delete = PARENT, expect = { pods = {} } },
    })
    assert_one_at_a_time(run)
    local function tiers(filter)
      local list = {}
      for _, event in ipairs(run:events(filter)) do
        local tier = event.kind == "Pod" and event.name:match("^p%-([a-z-]+)%-")
        list[#list + 1] = tier and tier ~= list[#list] and tier or nil
      end
      return table.concat(list, " ")
    end
    assert.equal(
      "zookeeper init-bookkeeper init-pulsar bookie autorecovery broker proxy",
      tiers({ step = 1, actor = "cluster" })
    )
    assert.matches("^proxy broker autorecovery bookie .*zookeeper$", tiers({ step = 5 }))
    assert.equal(2, #run:events({ verb = "create", kind = "Job" }))
    assert.truthy(run:get("PersistentVolumeClaim/ledgers-p-bookie-2"))
  end)

  it("gives each tier its own image, settings and Pod, over what the spec says for all", function()
    local run = play({
      jvmOptions = { "-Xmx1g" },
      pod = { spec = { priorityClassName = "high" } },
      bookie = { config = { zkTimeout = 5 }, ledgers = { size = "1Ti" } },
      autoRecovery = { replicas = 1 },
      broker = {
        image = "pulsar:b",
        jvmOptions = { "-Da=$(B)" },
        pod = { spec = { priorityClassName = "low" } },
      },
      proxy = { replicas = 1, service = { type = "NodePort" } },
    })
    local function config(pod)
      return run:get("Pod/" .. pod).spec.containers[1].env[2].value
    end
    local broker, zookeeper = run:get("Pod/p-broker-0").spec, run:get("Pod/p-zookeeper-0").spec
    local args = broker.containers[1].args
    assert.same({ "pulsar:b", "low" }, { broker.containers[1].image, broker.priorityClassName })
    assert.same({ "pulsar:1", "high" }, { zookeeper.containers[1].image, zookeeper.priorityClassName })
    assert.same({ "-Xmx1g", "-Da=$$(B)" }, { table.unpack(args, #args - 1) })
    assert.matches("\nzkTimeout=5\n", config("p-autorecovery-0"))
    assert.matches("metadataStoreUrl=zk:p-zookeeper:2181,", config("p-broker-0"), 1, true)
    assert.matches(";p-zookeeper:2181/ledgers\n", config("p-bookie-0"), 1, true)
    assert.matches("=p-broker-0.p-broker-headless.default.svc\n", config("p-broker-0"), 1, true)
    assert.is_true(run:get("Service/" .. broker.subdomain).spec.publishNotReadyAddresses)
    assert.is_nil(run:get("Service/p-broker").spec.publishNotReadyAddresses)
    assert.equal("NodePort", run:get("Service/p-proxy").spec.type)
    assert.equal("1Ti", run:get("PersistentVolumeClaim/ledgers-p-bookie-0").spec.resources.requests.storage)
    local status = run:get(PARENT).status
    assert.same({ "pulsar://p-proxy.default.svc:6650", 3 }, { status.serviceUrl, status.bookie.serving })
  end)

  it("replaces a metadata Job that cannot succeed, once the spec is corrected", function()
    local run = testing.simulate({
      policy = "policies/pulsar",
      badImages = { "pulsar:bad" },
      steps = {
        lasting(
          20,
          { apply = cluster({ broker = { image = "pulsar:bad" } }), expect = { waiting = "p-init-pulsar" } }
        ),
        { apply = cluster() },
        { delete = "Job/p-init-pulsar", expect = { writes = 0 } },
      },
    })
    assert.equal(2, #run:events({ verb = "create", name = "p-init-pulsar" }))
  end)

  it(
    "stops a bad image at the first bookie, and repairs a broker meanwhile at the image that it ran",
    function()
      local run = play({}, {
        lasting(
          20,
          set({ image = "pulsar:bad", zookeeper = { image = "pulsar:1" } }, { waiting = "p-bookie-0" })
        ),
        lasting(20, { delete = "Pod/p-broker-0", expect = { created = { "p-broker-0" }, ready = false } }),
        set({ image = "pulsar:1" }, { disrupted = { "p-bookie-0" } }),
      })
      assert.equal("ready", run.steps[3].pods["p-broker-0"].state)
    end
  )

  it("lets a broker's restart finish before it turns to an earlier tier", function()
    assert_one_at_a_time(play({}, {
      lasting(1, set({ broker = { image = "pulsar:2" } }, { disrupted = { "p-broker-0" }, ready = false })),
      set({ zookeeper = { image = "pulsar:2" } }, { disrupted = { "p-zookeeper-0", "p-broker-0" } }),
    }))
  end)

  it("waits only five minutes for a later tier that stays down", function()
    play({}, {
      lasting(10, set({ broker = { image = "pulsar:bad" } }, { ready = false })),
      lasting(280, set({ zookeeper = { image = "pulsar:2" } }, blocked("p-broker-0, of another tier"))),
      { wait = 30, ["for"] = 30, expect = { disrupted = { "p-zookeeper-0" }, ready = false } },
    })
  end)

  it("restarts no bookie while ledgers lack copies, or it cannot tell", function()
    local function garble(path, status, body, reason)
      return lasting(5, command("garble", { path = path, status = status, body = body }, blocked(reason)))
    end
    play({}, {
      command("under-replicated"),
      lasting(5, set({ bookie = { image = "pulsar:2" } }, blocked("some ledgers are under-replicated"))),
      garble("under_replicated", 404, "Exception when get.", "it is unknown whether"),
      lasting(5, command("under-replicated", { on = false }, blocked("it is unknown whether"))),
      garble("state", 200, "<html>", "p-bookie-1 does not say that it is running"),
      garble("state", 200, '{"running":true,"shuttingDown":false}', "p-bookie-1 does not say"),
      command("garble", {}, { disrupted = { "p-bookie-0", "p-bookie-1", "p-bookie-2" } }),
    })
  end)

  it("restarts a full bookie first, and the others only while enough stay writable", function()
    local held = { disrupted = { "p-bookie-2" }, waiting = "the other writable bookies are 1" }
    play({}, {
      command("full", { pod = "p-bookie-2" }),
      lasting(40, set({ bookie = { image = "pulsar:2" } }, held)),
      command("full", { pod = "p-bookie-2", on = false }, { disrupted = { "p-bookie-0", "p-bookie-1" } }),
    })
  end)

  it("starts and changes autorecovery while the bookies wait for its copies, and only then", function()
    local waiting = "some ledgers are under-replicated"
    local recovery = { "p-autorecovery-0" }
    play({}, {
      command("under-replicated"),
      lasting(10, set({ bookie = { image = "pulsar:2" } }, blocked(waiting))),
      lasting(20, set({ autoRecovery = { replicas = 1 } }, { created = recovery, waiting = waiting })),
      lasting(
        20,
        set({ autoRecovery = { image = "pulsar:2" } }, { disrupted = recovery, waiting = waiting })
      ),
      command(
        "under-replicated",
        { on = false },
        { disrupted = { "p-bookie-0", "p-bookie-1", "p-bookie-2" } }
      ),
      set(
        { bookie = { config = { zkTimeout = 5 } } },
        { disrupted = { "p-bookie-0", "p-bookie-1", "p-bookie-2", "p-autorecovery-0" } }
      ),
    })
  end)

  it("leaves the user and group ids out of every Pod if it is asked to", function()
    local run = play({ fixedIds = false })
    for _, name in ipairs({ "Pod/p-bookie-0", "Pod/p-broker-0", "Job/p-init-pulsar" }) do
      local spec = run:get(name).spec
      assert.same(
        { fsGroupChangePolicy = "OnRootMismatch" },
        (spec.template or { spec = spec }).spec.securityContext
      )
    end
  end)

  describe("guards its bookies:", function()
    local function evict(refused)
      return { evict = "p-bookie-0", expect = { refused = refused } }
    end

    for cause, fields in pairs({
      ["ledgers lack copies"] = { name = "under-replicated" },
      ["too few would be left writable"] = { name = "full", pod = "p-bookie-2" },
    }) do
      it("none is evicted while " .. cause, function()
        local undo = merged({ on = false }, fields)
        play({}, {
          { command = fields },
          { wait = 70 },
          evict(true),
          { command = undo },
          { wait = 70 },
          evict(false),
        })
      end)
    end

    it("a closed budget opens for a drain, which does not wait for another tier", function()
      local run = play({ disruption = { budget = "closed" }, zookeeper = { replicas = 3 } }, {
        evict(true),
        { evict = "p-zookeeper-0", expect = { refused = true } },
        lasting(10, set({ broker = { image = "pulsar:bad" } }, { ready = false })),
        lasting(60, { drain = "Pod/p-bookie-0", expect = { drained = true } }),
      })
      assert.equal(0, run:get("PodDisruptionBudget/p-broker").spec.minAvailable)
    end)

    it("it is Available without autorecovery, but not with too few bookies", function()
      local function available(spec, pod)
        local run = play(spec, { lasting(20, { fail = pod }) })
        return condition(run:get(PARENT), "Available").reason
      end
      assert.equal("Serving", available(ALL_TIERS, "p-autorecovery-0"))
      assert.equal("NoQuorum", available(SHRINK, "p-bookie-0"))
    end)
  end)

  it("replaces every tier's members on a dead node, and is not harmed by its return", function()
    local spec = merged({ zookeeper = { replicas = 3 }, disruption = { replaceAfter = "1m" } }, ALL_TIERS)
    local run = play(spec, {
      lasting(70, { loseNode = "Pod/p-autorecovery-0", expect = { degraded = "is stranded on the node" } }),
      { wait = 300 },
      { reviveNode = "Pod/p-autorecovery-0" },
    })
    local dead = run.steps[1].pods["p-autorecovery-0"].node
    for name, pod in pairs(run.steps[2].pods) do
      if pod.node == dead and not name:find("init") then
        assert.matches(name .. " is stranded", run.steps[2].degraded, 1, true)
      end
    end
    for name, pod in pairs(run.steps[1].pods) do
      assert.is_true(pod.node ~= dead or name:find("init") ~= nil or run:get("Pod/" .. name) == nil, name)
    end
    assert.truthy(run:get("Pod/p-autorecovery-1") and run:get("Pod/p-bookie-3"))
  end)

  it("restarts the brokers at once when a stranded bookie has left", function()
    local pinned = { spec = { nodeSelector = { ["kubernetes.io/hostname"] = "node-1" } } }
    local replace = { metadata = { annotations = { ["neap.dev/replace"] = "true" } } }
    local spec = { zookeeper = { pod = pinned }, broker = { pod = pinned } }
    local bookie
    for name, pod in pairs(play(spec).steps[1].pods) do
      bookie = pod.node == "node-2" and name:match("^p%-bookie%-%d$") or bookie
    end
    play(spec, {
      lasting(70, { loseNode = "node-2" }),
      lasting(90, {
        target = "PersistentVolumeClaim/ledgers-" .. bookie,
        patch = replace,
        expect = { disrupted = { bookie, "p-broker-0" } },
      }),
    })
  end)

  describe("removes a bookie", function()
    local GONE = { disrupted = { "p-bookie-2", "p-broker-0" } }

    it("after making it read-only and draining it, and can use its name again", function()
      local run = play({}, { set(SHRINK, GONE), set({ bookie = { replicas = 3 } }, { disrupted = {} }) })
      run:assert_order({
        "create Job/p-bookie-2-survey",
        "exec Pod/p-bookie-2",
        "http Pod/p-bookie-2",
        "create Job/p-bookie-2-decommission",
        "evict Pod/p-bookie-2",
        "delete PersistentVolumeClaim/ledgers-p-bookie-2",
        "create Pod/p-bookie-2",
      })
      assert.is_nil(run:get("Job/p-bookie-2-decommission"))
    end)

    it("only if enough others are writable and every ledger fits, and until then can be reverted", function()
      local run = play({}, {
        command("full", { pod = "p-bookie-0" }),
        lasting(10, set(SHRINK, blocked("the other writable bookies are 1"))),
        lasting(0, command("ledgers", { ensemble = 3 }, { ready = false })),
        lasting(
          20,
          command("full", { pod = "p-bookie-0", on = false }, blocked("every ledger fits on 2 bookies"))
        ),
        set({ bookie = { replicas = 3 } }, { disrupted = {} }),
      })
      assert.same({}, run:events({ verb = "http" }))
      assert.is_nil(run:get("Job/p-bookie-2-survey"))
    end)

    it("that restarts, turns writable or stops answering while it is drained", function()
      local moving = blocked("the Job p-bookie-2-decommission is moving its ledgers")
      local run = play({}, {
        command("stall"),
        lasting(10, set(SHRINK, moving)),
        lasting(15, { delete = "Pod/p-bookie-2", expect = moving }),
        lasting(10, command("writable", { pod = "p-bookie-2" }, moving)),
        lasting(0, command("garble", { path = "state", body = "{}" }, { ready = false })),
        lasting(10, command("stall", { on = false }, blocked("it is unknown whether it is read-only"))),
        command("garble", {}, GONE),
      })
      run:assert_created({ "p-bookie-2" }, 4)
      assert.same({}, run:events({ verb = "http", step = 4 }))
      assert.equal(1, #run:events({ verb = "create", name = "p-bookie-2-decommission", step = 5 }))
    end)

    it("after another, and restarts the brokers once", function()
      local order = { "p-bookie-3", "p-bookie-2", "p-broker-0" }
      play({ bookie = { replicas = 4 } }, { set(SHRINK, { disrupted = order }) })
    end)

    it("that is down, before one that serves", function()
      local run = play({}, {
        lasting(5, { fail = "p-bookie-0", expect = { ready = false } }),
        set(SHRINK, { disrupted = { "p-bookie-0", "p-broker-0" } }),
      })
      run:assert_order({ "create Job/p-bookie-0-decommission", "evict Pod/p-bookie-0" })
    end)

    it("only once the brokers run with an ensemble that allows it", function()
      local fewer = { bookie = { replicas = 1 }, broker = { config = quorums(1) } }
      play({ bookie = { replicas = 2 } }, {
        set(fewer, { degraded = "below the ensemble size that p-broker-0 still runs with, 2", writes = 0 }),
        set({ bookie = { replicas = 2 } }, { disrupted = { "p-broker-0" } }),
        command("ledgers", { ensemble = 1 }),
        set(fewer, { disrupted = { "p-bookie-1", "p-broker-0" } }),
      })
    end)
  end)

  describe("refuses", function()
    local cases = {
      ["spec.bookie.replicas: 1 is below the ensemble size, 2"] = { bookie = { replicas = 1 } },
      ["spec.bookie.replicas: 3 is below the ensemble size, 4"] = { broker = { config = quorums(4) } },
      ['EnsembleSize"]: must be an integer'] = { broker = { config = quorums("two") } },
      ['AckQuorum"]: 3 is more than'] = { broker = { config = { managedLedgerDefaultAckQuorum = 3 } } },
      ['spec.bookie.config["ledgerDirectories"]: the policy'] = {
        bookie = { config = { ledgerDirectories = "/" } },
      },
      ['spec.broker.config["zookeeperServers"]: the policy'] = {
        broker = { config = { zookeeperServers = "a" } },
      },
      ['spec.bookie.config["Include"]: the policy'] = { bookie = { config = { Include = "/tmp/more" } } },
      ["spec.bookie.pod: "] = {
        bookie = {
          pod = {
            spec = {
              containers = { { name = "bookie", volumeMounts = { { name = "ledgers", readOnly = true } } } },
            },
          },
        },
      },
      ['spec.proxy.config["a"]: a value has only'] = { proxy = { config = { a = "b\nservicePort=1" } } },
      ['spec.proxy.config["b"]: a value has only'] = { proxy = { config = { a = "any ~text~", b = "C:\\" } } },
      ['spec.autoRecovery.config["a b"]: a name has only'] = { autoRecovery = { config = { ["a b"] = 1 } } },
      ['spec.zookeeper.config["dataDir"]: the policy'] = { zookeeper = { config = { dataDir = "/" } } },
      ["at most 60 replicas together, not 61"] = { bookie = { replicas = 59 } },
    }
    local function assert_refused(object, message)
      local step = { apply = object, expect = { degraded = message, writes = 0 } }
      testing.simulate({ policy = "policies/pulsar", steps = { step } })
    end
    for message, spec in pairs(cases) do
      it(message, function()
        assert_refused(cluster(spec), message)
      end)
    end

    it("a name that is too long", function()
      assert_refused(cluster({}, ("p"):rep(27)), "metadata.name")
    end)
  end)

  for tag, schedules in pairs({ [""] = 1, [" #long"] = 6 }) do
    it("loses no ledger under faults while it upgrades, shrinks and grows" .. tag, function()
      play({}, { set({ image = "pulsar:2" }), set(SHRINK), set({ bookie = { replicas = 3 } }) }, schedules)
    end)
  end
end)
