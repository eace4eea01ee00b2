-- Member sets under a window or an approval.
local cli = require("spec.support.cli")
local forecasts = require("spec.support.forecasts")
local json = require("spec.support.json")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local APPROVE, at, lines, rule, set =
  forecasts.APPROVE, forecasts.at, forecasts.lines, forecasts.rule, steps.set
local WAITS = { ready = true, waiting = "waits for an approval", disrupted = {} }

local function play(policy, parent, list, options)
  options = options or {}
  options.policy, options.objects, options.steps = policy, { parent }, list
  options.badImages = { "pg:bad" }
  return testing.simulate(options)
end

local function postgres(annotations, list, options)
  local parent = {
    apiVersion = "apps.neap.dev/v1",
    kind = "PostgresCluster",
    metadata = { name = "db", annotations = annotations },
    spec = { instances = 3, image = "pg:1" },
  }
  return play("postgres", parent, list, options)
end

local ALL = { ["neap.dev/approval"] = "all" }

local function ring(spec, list, annotations)
  local metadata = { name = "r", annotations = annotations or ALL }
  local parent = { apiVersion = "spec.neap.dev/v1", kind = "Ring", metadata = metadata, spec = spec }
  return play("spec/policies/fixtures/ring.lua", parent, list)
end

local function image(run, pod)
  return run:get("Pod/" .. pod).spec.containers[1].image
end

describe("under `approval: all`", function()
  it("a change waits at rest, and the parent is ready and says what is ahead", function()
    local run = postgres(ALL, {
      set({ image = "pg:2" }, WAITS),
      { wait = 120, expect = { writes = 0 } },
      { restart = "controller", expect = { writes = 0 } },
    })
    local parent = run:get("PostgresCluster/db")
    local forecast, current = parent.status.neap.forecast, steps.condition(parent, "UpToDate")
    assert.same({ "restart db-1", "restart db-2", "restart db-0" }, lines(forecast.steps))
    assert.equal("image pg:1 -> pg:2 (spec generation 2)", forecast.steps[1].reason)
    assert.same({ 3, true, at(run, 2).id }, { forecast.restarts, forecast.primaryMoves, forecast.id })
    assert.equal("True", steps.condition(parent, "Ready").status)
    assert.same({ "False", "AwaitingApproval" }, { current.status, current.reason })
    cli.assert_contains(current.message, forecast.id, "neap approve postgrescluster/db")
  end)

  it("repair, failover, a drain and growth go on, and leave the id as it is", function()
    local run = postgres(ALL, {
      set({ image = "pg:2" }),
      { delete = "Pod/db-1", expect = { created = { "db-1" } } },
      { primary = "db-2", expect = WAITS },
      { drain = "Pod/db-2", expect = { evicted = { "db-2" }, disrupted = {} } },
      { uncordon = "Pod/db-2" },
      set({ instances = 4 }, { created = { "db-3" }, disrupted = {} }),
    })
    assert.same({ "pg:1", "pg:1", "pg:1" }, { image(run, "db-0"), image(run, "db-1"), image(run, "db-2") })
    assert.equal(at(run, 2).id, at(run).id)
  end)

  it("an approval rolls it, whatever crashes, and the history tells", function()
    local run = postgres(ALL, {
      set({ image = "pg:2" }),
      { approve = true, expect = { disrupted = { "db-1", "db-2", "db-0" } } },
    }, { faults = 15 })
    local parent = run:get("PostgresCluster/db")
    local history = forecasts.history(parent)
    assert.same({ "restart db-1", "restart db-2", "act db-failover", "restart db-0" }, lines(history))
    assert.same({ at(run, 2).id, true }, { history[4].forecast, history[4].approved })
    assert.equal("True", steps.condition(parent, "UpToDate").status)
    assert.is_nil(at(run))
  end)

  it("a revert, and the same change again, each need a new approval", function()
    local run = postgres(ALL, {
      set({ image = "pg:2" }),
      APPROVE,
      set({ image = "pg:1" }, WAITS),
      APPROVE,
      set({ image = "pg:2" }, WAITS),
    })
    local first = at(run, 2).id
    assert.not_equal(first, at(run).id)
    postgres(ALL, {
      set({ image = "pg:2" }),
      rule("approved", first, nil, { disrupted = { "db-1", "db-2", "db-0" } }),
      rule("approval", "none", { image = "pg:1" }),
      rule("approval", "all", { image = "pg:2" }, WAITS),
    })
  end)

  it("a member that was stopped for one change does not come back with a later one", function()
    local run = postgres(ALL, {
      set({ image = "pg:2" }),
      { approve = true, ["for"] = 1, expect = { disrupted = { "db-1" }, ready = false } },
      set({ image = "pg:3" }, WAITS),
    })
    assert.equal("pg:1", image(run, "db-1"))
  end)

  it("a member that the change has broken is put back at once", function()
    local run = postgres(ALL, {
      set({ image = "pg:bad" }),
      { approve = true, expect = { ready = false, disrupted = { "db-1" } } },
      set({ image = "pg:1" }, { ready = true, disrupted = { "db-1" } }),
    })
    assert.is_nil(at(run))
  end)

  it("a member that fails for a reason of its own is not moved forward", function()
    postgres(ALL, { set({ image = "pg:2" }), { fail = "db-1", expect = { ready = false, disrupted = {} } } })
  end)

  it("a refused spec costs no approval", function()
    local run = ring({ size = 2 }, {
      set({ image = "ring:2" }),
      set({ typo = true }, { degraded = "spec.typo" }),
      set({ typo = testing.null }, WAITS),
    })
    assert.equal(at(run, 2).id, at(run).id)
  end)

  it("shrinking waits before any hook, and its id outlasts a change of victim", function()
    local run = ring({ size = 3, retain = false }, {
      set({ size = 2 }, WAITS),
      set({ seen = { ["r-2"] = { role = "primary" } } }, WAITS),
      { approve = true, expect = { pods = { "r-0", "r-2" } } },
    })
    assert.same({ "remove r-2" }, lines(at(run, 2).steps))
    assert.same({ "data-r-1", "log-r-1" }, at(run, 3).steps[1].deletes)
    assert.equal(at(run, 2).id, at(run, 3).id)
    assert.is_nil(run:get("PersistentVolumeClaim/data-r-1"))
    local waiting = ring({ size = 3 }, { set({ size = 2 }) })
    assert.equal(
      "active",
      waiting:get("PersistentVolumeClaim/data-r-2").metadata.annotations["neap.dev/phase"]
    )
  end)

  it("an edit that drops a part of the forecast makes another", function()
    local run = ring({ size = 4 }, { set({ size = 2 }), set({ size = 3 }) })
    assert.not_equal(at(run, 2).id, at(run, 3).id)
  end)

  it("hibernation, a restart, a replacement and giving up retained claims wait too", function()
    local run = ring({ size = 3 }, {
      steps.annotate("Pod/r-0", "neap.dev/restart", "true", WAITS),
      { approve = true, expect = { disrupted = { "r-0" } } },
      steps.replace("r-1", WAITS),
      { approve = true, expect = { disrupted = { "r-1" }, created = { "r-1" } } },
      set({ size = 2 }),
      APPROVE,
      set({ retain = false }, WAITS),
      { approve = true, expect = { objects = { ["PersistentVolumeClaim/data-r-2"] = testing.null } } },
      set({ size = 0 }, WAITS),
      { approve = true, expect = { pods = {} } },
      set({ size = 2 }, { pods = { "r-0", "r-1" } }),
    })
    assert.same({ "delete data-r-2", "delete log-r-2" }, lines(at(run, 8).steps))
    assert.same({ "stop r-1", "stop r-0" }, lines(at(run, 10).steps))
  end)

  it("a large set's forecast and history are bounded", function()
    local run = ring({ size = 45, stateless = true }, { set({ image = "ring:2" }), APPROVE })
    assert.same({ 45, 20 }, { at(run, 2).total, #at(run, 2).steps })
    local parent = run:get("Ring/r")
    local history = forecasts.history(parent)
    assert.equal("r-44", history[#history].name)
    assert.is_true(#history <= 40 and #parent.status.neap.history <= 8192)
  end)
end)

describe("under `approval: primary`", function()
  it("the replicas roll, and the primary neither hands over nor restarts until it is approved", function()
    local run = postgres({ ["neap.dev/approval"] = " Primary " }, {
      set({ image = "pg:2" }, { ready = true, disrupted = { "db-1", "db-2" }, primary = "db-0" }),
      { approve = true, expect = { disrupted = { "db-0" } } },
    })
    assert.same({ "restart db-0" }, lines(at(run, 2).steps))
  end)

  it("hibernation waits as a whole, and says so", function()
    postgres(
      { ["neap.dev/approval"] = "primary" },
      { set({ instances = 0 }, WAITS), { approve = true, expect = { pods = {} } } }
    )
  end)
end)

describe("under a window", function()
  local function window(text)
    return { ["neap.dev/window"] = text }
  end

  it("a roll begins when it opens after the clocks have jumped", function()
    local run = postgres(window("Sat,Sun 02:00-05:00 Europe/Berlin"), {
      set({ image = "pg:2" }, { ready = true, waiting = "opens at 2025-03-30T01:00:00Z" }),
      { wait = 500, expect = { disrupted = {} } },
      { wait = 100, expect = { disrupted = { "db-1", "db-2", "db-0" } } },
    }, { start = "2025-03-30T00:50:00Z" })
    assert.equal("2025-03-30T01:00:00Z", forecasts.history(run:get("PostgresCluster/db"))[1].time)
  end)

  it("the member that has begun is finished, and the next waits", function()
    local run = postgres(window("always"), {
      rule("window", "00:00-00:01", nil),
      { wait = 35 },
      set({ image = "pg:2" }, { ready = true, waiting = "opens at 2025-01-02T00:00:00Z" }),
    })
    assert.is_true(at(run).total < 3)
    assert.equal("pg:2", image(run, "db-1"))
  end)

  it("a primary that has been asked to hand over is restarted although it closes", function()
    postgres({ ["neap.dev/approval"] = "primary" }, {
      set({ image = "pg:2" }),
      { approve = true, ["for"] = 1, expect = { disrupted = {}, ready = false } },
      rule("window", "Sun", nil, { disrupted = { "db-0" } }),
    })
  end)

  it("one that cannot be read holds the roll, and says why", function()
    local run = postgres(window("Satt 02:00-05:00"), {
      set({ image = "pg:2" }, { ready = true, disrupted = {}, waiting = '"Satt" is not a day' }),
    })
    assert.equal("InvalidWindow", steps.condition(run:get("PostgresCluster/db"), "UpToDate").reason)
  end)
end)

describe("a reason", function()
  local function reason(policy, file, spec)
    return at(play(policy, file, { rule("approval", "all", spec, WAITS) })).steps[1].reason
  end

  it("names the setting behind a hash, and none that needs no restart", function()
    local parameters = { max_connections = 300, work_mem = "8MB" }
    assert.equal(
      "parameters.max_connections set to 300 (spec generation 2)",
      reason("postgres", "examples/postgres/cluster.yaml", { parameters = parameters })
    )
    cli.assert_contains(
      reason("zookeeper", "examples/zookeeper/cluster.yaml", { config = { maxClientCnxns = 99 } }),
      "zoo.cfg: maxClientCnxns",
      "99"
    )
    assert.equal(
      "server.properties: default.replication.factor 3 -> 2 (spec generation 2)",
      reason("kafka", "examples/kafka/cluster.yaml", { config = { ["default.replication.factor"] = 2 } })
    )
  end)

  it("names the field of someone else's StatefulSet", function()
    local template = { spec = { containers = { { name = "postgres", image = "patroni:15.2" } } } }
    assert.equal(
      "image patroni:15.1 -> patroni:15.2 (spec generation 2)",
      reason("statefulset", "examples/statefulset/statefulset.yaml", { template = template })
    )
  end)

  it("shows neither the new nor the old value of a Secret", function()
    local run = ring({ size = 1, token = "424242" }, { set({ token = "737373" }), APPROVE })
    local record = run:get("Ring/r").status.neap
    assert.equal("token changed (spec generation 2)", at(run, 2).steps[1].reason)
    cli.assert_lacks(json.encode({ record.history, at(run, 2), run.timeline }), "424242", "737373")
  end)
end)

describe("a policy of several tiers", function()
  it("is ready while all of them wait, and rolls them in order on one approval", function()
    local run = play("pulsar", "examples/pulsar/cluster.yaml", {
      rule("approval", "all", { image = "pulsar:next" }, WAITS),
      APPROVE,
    })
    assert.same(lines(at(run, 2).steps), lines(forecasts.history(run:get("PulsarCluster/bus"))))
    assert.is_nil(at(run))
  end)
end)
