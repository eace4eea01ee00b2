local testing = require("neap.testing")

local PREFIX = "statefulset.neap.dev/"
local ALL, PRIMARY_LAST = { "db-0", "db-1", "db-2" }, { "db-1", "db-2", "db-0" }

local BY_LABEL = { ["primary-label"] = "role=primary" }
local BY_HTTP = {
  ["primary-probe"] = "http: {port: 80, path: /primary}",
  ["health-probe"] = "http: {port: 80, path: /health}",
  switchover = "http: {port: 80, path: /switchover, body: to $(CANDIDATE)}",
}
local BY_EXEC = {
  ["primary-probe"] = "{exec: {command: [role]}, contains: master}",
  switchover = "{exec: {command: [promote]}, target: candidate}",
}

local function annotations(settings)
  local found = {}
  for key, value in pairs(settings) do
    found[PREFIX .. key] = value
  end
  return next(found) and found
end

local function containers(image)
  return { containers = { { name = "db", image = image } } }
end

local function statefulset(settings)
  return {
    apiVersion = "apps/v1",
    kind = "StatefulSet",
    metadata = { name = "db", labels = { [PREFIX .. "roll"] = "true" }, annotations = annotations(settings) },
    spec = {
      replicas = 3,
      serviceName = "db",
      updateStrategy = { type = "OnDelete" },
      selector = { matchLabels = { app = "db" } },
      template = { metadata = { labels = { app = "db" } }, spec = containers("db:1") },
    },
  }
end

local function play(settings, steps, faults)
  return testing.simulate({
    policy = "policies/statefulset",
    objects = { statefulset(settings) },
    badImages = { "db:bad" },
    steps = steps,
    faults = faults,
  })
end

local function image(name, expect, metadata)
  return {
    patch = { metadata = metadata, spec = { template = { spec = containers(name) } } },
    expect = expect,
  }
end

describe("a StatefulSet that opts in", function()
  it("plays its example", function()
    local example = "examples/statefulset/"
    testing
      .simulate({
        policy = "policies/statefulset",
        objects = { example .. "statefulset.yaml" },
        scenario = example .. "upgrade.yaml",
      })
      :assert_disrupted(PRIMARY_LAST)
  end)

  for how, settings in pairs({ HTTP = BY_HTTP, commands = BY_EXEC }) do
    it("switches over before the primary restarts, by " .. how, function()
      local run = play(settings, { image("db:2", { disrupted = PRIMARY_LAST, primary = "db-1" }) })
      assert.same({ 1, 0 }, { run.models.db.switchovers, run.models.db.failovers })
    end)
  end

  it("restarts the primary last, wherever its label is", function()
    play(BY_LABEL, { { primary = "db-1" }, image("db:2", { disrupted = { "db-0", "db-2", "db-1" } }) })
  end)

  it("restarts in order if it has no primary", function()
    play({}, { image("db:2", { disrupted = ALL }) })
  end)

  it("sees no step but evictions, and none at rest", function()
    local run = play(BY_LABEL, {
      image("db:2", { writes = 3 }),
      { restart = "controller", expect = { writes = 0 } },
      { patch = { spec = { replicas = 4 } }, expect = { writes = 0 } },
    })
    assert.equal(3, #run:events({ actor = "neap", verb = "evict" }))
  end)

  it("restarts one Pod on request", function()
    local patch = { metadata = { annotations = { ["neap.dev/restart"] = "now" } } }
    play(
      BY_HTTP,
      { { target = "Pod/db-0", patch = patch, expect = { disrupted = { "db-0" }, primary = "db-1" } } }
    )
  end)

  it("stops at the first Pod that does not start, and recovers on a revert", function()
    play(BY_HTTP, {
      image("db:bad", { ready = false, disrupted = { "db-1" } }),
      image("db:1", { disrupted = { "db-1" } }),
    })
  end)

  describe("restarts nothing", function()
    it("once it has opted out", function()
      play(
        BY_LABEL,
        { image("db:2", { kept = ALL, writes = 0 }, { labels = { [PREFIX .. "roll"] = "false" } }) }
      )
    end)

    it("unless it is OnDelete", function()
      local patch = { spec = { updateStrategy = { type = "RollingUpdate" } } }
      play(BY_LABEL, { { patch = patch, expect = { waiting = "is not OnDelete", writes = 0 } } })
    end)

    it("while no Pod has the primary's label", function()
      local metadata = { annotations = annotations({ ["primary-label"] = "role=mastr" }) }
      play(BY_LABEL, { image("db:2", { waiting = "the primary is unknown", kept = ALL }, metadata) })
    end)

    for command, text in pairs({ lag = "does not pass health-probe", mute = "does not answer primary-probe" }) do
      it("while a replica " .. text, function()
        play(BY_HTTP, {
          { command = { name = command, pod = "db-2" }, ["for"] = 0 },
          image("db:2", { waiting = text, kept = ALL }),
          { command = { name = command, pod = "db-2", on = false }, expect = { disrupted = PRIMARY_LAST } },
        })
      end)
    end
  end)

  it("keeps the primary while the switchover fails", function()
    play(BY_HTTP, {
      { command = { name = "decline" } },
      image("db:2", { ready = false, disrupted = { "db-1", "db-2" }, primary = "db-0" }),
    })
  end)

  describe("is refused, and left alone, for", function()
    local cases = {
      { '/primary-lable"]: is not a setting', { ["primary-lable"] = "role=primary" } },
      { "must be a label selector", { ["primary-label"] = "role in (" } },
      { ".http.namespace: is not a field", { switchover = "http: {port: 80, namespace: other}" } },
      { ".exec.pod: is not a field", { switchover = "exec: {command: [id], pod: other}" } },
      { ".http.path: must start with a slash", { switchover = "http: {port: 80, path: /../other}" } },
      { ".http.method: is not a field", { ["health-probe"] = "http: {port: 80, method: POST}" } },
      { ".http.port: is required", { switchover = "http: {path: /}" } },
      { ".exec.command: must be a list of strings", { switchover = "exec: {command: promote}" } },
      { "needs either http or exec", { switchover = "target: primary" } },
      { "must be a map", { switchover = "" } },
      { '/switchover"]: ', { switchover = "http: {" } },
      { "give only one of", { ["primary-probe"] = "http: {port: 80}" } },
      {
        "switchover needs primary-label",
        { ["primary-label"] = testing.null, switchover = "http: {port: 80}" },
      },
    }
    for _, case in ipairs(cases) do
      it(case[1], function()
        play(
          BY_LABEL,
          { image("db:2", { degraded = case[1], writes = 0 }, { annotations = annotations(case[2]) }) }
        )
      end)
    end
  end)

  it("finishes a roll under faults", function()
    local run = play(BY_HTTP, { image("db:2") }, 25)
    assert.equal(3, run:get("StatefulSet/db").status.updatedReplicas)
  end)
end)

describe("the service-name example", function()
  it("gives every Pod a name under both Services until the last old one is gone", function()
    local run = testing.simulate({
      policy = "examples/service-name",
      objects = { "examples/service-name/single.yaml" },
      steps = { { patch = { spec = { services = "split" } } } },
      faults = 10,
    })
    run:assert_order({
      "create EndpointSlice/zk-headless-aliases",
      "recreate StatefulSet/zk",
      "gone Pod/zk-0",
      "recreate Service/zk",
      "prune EndpointSlice/zk-aliases",
    })
    assert.not_equal("None", run:get("Service/zk").spec.clusterIP)
  end)
end)

describe("a StatefulSet's Pod that is due to restart and is not ready", function()
  -- Another Pod is down, so the checks would hold the roll.
  local function restarted(settings)
    local restart = { metadata = { annotations = { ["neap.dev/restart"] = "true" } } }
    return play(settings, {
      { fail = "db-1", ["for"] = 5 },
      { unready = "db-2", ["for"] = 5 },
      { target = "Pod/db-2", patch = restart, ["for"] = 30 },
    }).steps[4].disrupted
  end

  it("is replaced without the checks", function()
    assert.same({ "db-2" }, restarted(BY_LABEL))
  end)

  it("waits for them if it passes health-probe", function()
    assert.same({}, restarted(BY_HTTP))
  end)
end)
