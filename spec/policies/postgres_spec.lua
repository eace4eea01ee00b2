local testing = require("neap.testing")

local null = testing.null

local function cluster(spec, name)
  spec.image = spec.image or "patroni:1"
  return {
    apiVersion = "apps.neap.dev/v1",
    kind = "PostgresCluster",
    metadata = { name = name or "db" },
    spec = spec,
  }
end

local function play(spec, steps, policy)
  return testing.simulate({
    policy = policy or "postgres",
    objects = { cluster(spec) },
    badImages = { "patroni:bad" },
    steps = steps,
  })
end

local function set(spec, expect)
  return { patch = { spec = spec }, expect = expect }
end

local function annotate(target, key, value, expect)
  return { target = target, patch = { metadata = { annotations = { [key] = value } } }, expect = expect }
end

local function at_once(step)
  step["for"] = 0
  return step
end

local function running(image)
  return { spec = { containers = { { image = image } } } }
end

local PARENT = "PostgresCluster/db"

describe("a PostgresCluster", function()
  it("starts one instance at a time, and then rests", function()
    local run = play(
      { instances = 3 },
      { { wait = 600, expect = { writes = 0 } }, { restart = "controller", expect = { writes = 0 } } }
    )
    run:assert_created({ "db-0", "db-1", "db-2" }, 1)
    local status = run:get(PARENT).status
    assert.same({ "db-0", 3 }, { status.primary, status.healthyInstances })
  end)

  it("lets Patroni change only its own objects", function()
    local role = play({ instances = 2 }, {}):get("Role/db-patroni")
    for _, rule in ipairs(role.rules) do
      assert.is_true(#(rule.resourceNames or {}) > 0 or table.concat(rule.verbs, " ") == "list watch")
    end
    assert.same({ "db-0", "db-1" }, role.rules[3].resourceNames)
    assert.equal(2, #play({ instances = 0 }, {}):get("Role/db-patroni").rules)
  end)

  describe("scaling", function()
    it("keeps the primary, brings it back alone, and grows around it", function()
      play({ instances = 2 }, {
        { primary = "db-1" },
        set({ instances = 1 }, { disrupted = { "db-0" }, kept = { "db-1" } }),
        { delete = "Pod/db-1", expect = { created = { "db-1" }, primary = "db-1" } },
        set({ instances = 3 }, { created = { "db-0", "db-2" }, primary = "db-1", kept = { "db-1" } }),
      })
    end)

    it("hibernates and wakes with the last primary first", function()
      play({ instances = 3 }, {
        { primary = "db-2" },
        set({ instances = 0 }, { disrupted = { "db-1", "db-0", "db-2" }, pods = {} }),
        set(
          { instances = 3, image = "patroni:2" },
          { created = { "db-2", "db-0", "db-1" }, disrupted = {}, primary = "db-2" }
        ),
      })
    end)

    it("wakes smaller without starting those that leave", function()
      play({ instances = 2 }, {
        { primary = "db-1" },
        set({ instances = 0 }),
        set({ instances = 1 }, { created = { "db-1" }, primary = "db-1" }),
      })
    end)

    it("starts no replica while the last primary cannot start", function()
      play({ instances = 2 }, {
        set({ instances = 0 }),
        set({ instances = 2, image = "patroni:bad" }, { pods = { "db-0" }, waiting = "db-0 cannot pull" }),
        set({ image = "patroni:1" }, { primary = "db-0" }),
      })
    end)

    it("repairs a primary that is lost during a scale-up first", function()
      play({ instances = 1 }, {
        at_once({ delete = "Pod/db-0" }),
        set({ instances = 2 }, { created = { "db-0", "db-1" }, primary = "db-0" }),
      })
    end)

    it("removes nothing while the primary does not answer", function()
      play({ instances = 3 }, {
        { command = { name = "mute", pod = "db-0" }, expect = { ready = false } },
        set({ instances = 1 }, { waiting = "the primary is unknown", disrupted = {} }),
        set({ instances = 0 }, { waiting = "cannot hibernate", disrupted = {} }),
        set({ instances = 3, image = "patroni:2" }, { waiting = "the primary is unknown", disrupted = {} }),
      })
    end)
  end)

  describe("rolling", function()
    it("restarts the replicas, switches over once, and restarts the old primary", function()
      local run = play({ instances = 3 }, {
        set({ image = "patroni:2" }, { disrupted = { "db-1", "db-2", "db-0" }, primary = "db-1" }),
      })
      assert.equal(1, run.models.db.switchovers)
    end)

    it("hands over to the replica that lags least", function()
      play({ instances = 3 }, {
        { command = { name = "lag", pod = "db-1", bytes = 4096 } },
        set({ image = "patroni:2" }, { primary = "db-2" }),
      })
    end)

    it("restarts a single instance without a switchover", function()
      play({ instances = 1 }, { set({ image = "patroni:2" }, { disrupted = { "db-0" }, primary = "db-0" }) })
    end)

    it("stops at a bad image, repairs at the old one, and heals when reverted", function()
      play({ instances = 3 }, {
        set({ image = "patroni:bad" }, { disrupted = { "db-1" }, waiting = "db-1 cannot pull its image" }),
        {
          delete = "Pod/db-2",
          expect = { ready = false, disrupted = {}, objects = { ["Pod/db-2"] = running("patroni:1") } },
        },
        set({ image = "patroni:1" }, { disrupted = { "db-1" }, kept = { "db-0", "db-2" } }),
      })
    end)

    it("waits, without writing, for a replica that is slow to catch up", function()
      play({ instances = 3 }, {
        { command = { name = "lag", pod = "db-1", bytes = 1 << 30 } },
        set({ image = "patroni:2" }, { disrupted = { "db-1" }, waiting = "db-1 is catching up" }),
        { command = { name = "lag", pod = "db-1", bytes = 1 << 29 }, expect = { ready = false, writes = 0 } },
        { command = { name = "lag", pod = "db-1", bytes = 0 }, expect = { disrupted = { "db-2", "db-0" } } },
      })
    end)

    it("keeps the primary if the switchover fails", function()
      play({ instances = 2 }, {
        { command = { name = "decline" } },
        {
          patch = { spec = { image = "patroni:2" } },
          ["for"] = 900,
          expect = {
            disrupted = { "db-1" },
            primary = "db-0",
            waiting = "has not completed the switchover to db-1",
          },
        },
        { command = { name = "decline", on = false }, expect = { disrupted = { "db-0" }, primary = "db-1" } },
      })
    end)

    it("asks for a switchover only once the replica is the sync_standby", function()
      local run = play({ instances = 2, synchronous = true }, {
        set({ image = "patroni:2" }, { disrupted = { "db-1", "db-0" }, primary = "db-1" }),
      })
      assert.equal(1, #run:events({ actor = "neap", verb = "patch", name = "db-failover" }))
    end)

    it("restarts only for settings that need it", function()
      play({ instances = 2 }, {
        set({ parameters = { work_mem = "8MB" } }, { disrupted = {}, writes = 1 }),
        set({ synchronous = true }, { disrupted = {} }),
        set({ parameters = { shared_buffers = "1GB" } }, { disrupted = { "db-1", "db-0" } }),
        set({ parameters = { max_connections = 200 } }, { disrupted = { "db-0", "db-1" } }),
      })
    end)
  end)

  describe("repair", function()
    it("replaces a Pod that has ended, even the primary's", function()
      play({ instances = 1 }, { { terminate = "db-0", expect = { created = { "db-0" }, primary = "db-0" } } })
    end)

    it("follows a failover", function()
      local run = play({ instances = 2 }, {
        { fail = "db-0", expect = { primary = "db-1", waiting = "db-0" } },
        set({ instances = 1 }, { disrupted = { "db-0" } }),
      })
      assert.equal(
        "primary",
        run:get("PersistentVolumeClaim/data-db-1").metadata.annotations["neap.dev/role"]
      )
    end)

    it("goes on while paused, at the old revision", function()
      play({ instances = 3 }, {
        annotate(PARENT, "neap.dev/paused", "true", { disrupted = {} }),
        set({ image = "patroni:2", instances = 2 }, { disrupted = {}, ready = false }),
        {
          delete = "Pod/db-1",
          expect = { ready = false, objects = { ["Pod/db-1"] = running("patroni:1") } },
        },
        { terminate = "db-2", expect = { ready = false, created = { "db-2" } } },
        annotate(PARENT, "neap.dev/paused", null, { disrupted = { "db-2", "db-1", "db-0" } }),
      })
    end)

    it("survives the parent, with the same primary and password", function()
      local run = play({ instances = 3 }, {
        { primary = "db-2" },
        { delete = PARENT, expect = { pods = {} } },
        {
          apply = cluster({ instances = 3 }),
          expect = { created = { "db-2", "db-0", "db-1" }, primary = "db-2" },
        },
      })
      assert.equal(1, #run:events({ verb = "create", kind = "Secret" }))
    end)

    it("takes its Pods back after an orphaning delete", function()
      play({ instances = 2 }, {
        { delete = PARENT, cascade = "orphan" },
        { apply = cluster({ instances = 2 }), expect = { kept = { "db-0", "db-1" }, disrupted = {} } },
      })
    end)

    it("starts no empty instance before the replicas if the primary's claim went with the parent", function()
      local run = testing.simulate({
        policy = "postgres",
        objects = { cluster({ instances = 2 }) },
        may_fail = true, -- the last rows went with that claim
        steps = {
          { delete = PARENT },
          { delete = "PersistentVolumeClaim/data-db-0" },
          { apply = cluster({ instances = 2 }) },
        },
      })
      assert.equal("db-1", run.steps[4].created[1])
    end)

    it("makes no new passwords for old data", function()
      play({ instances = 1 }, {
        { delete = PARENT },
        { delete = "Secret/db-credentials" },
        {
          apply = cluster({ instances = 1 }),
          expect = { degraded = "db-credentials is missing", pods = {} },
        },
      })
    end)
  end)

  describe("claims", function()
    local CLAIM = "PersistentVolumeClaim/data-db-1"

    it("grow without a restart, and do not shrink", function()
      local grown = { [CLAIM] = { spec = { resources = { requests = { storage = "2Gi" } } } } }
      play({ instances = 2 }, {
        set({ storage = { size = "2Gi" } }, { disrupted = {}, objects = grown }),
        set(
          { storage = { size = "1Gi" }, image = "patroni:2" },
          { degraded = "spec.storage.size", writes = 0 }
        ),
      })
    end)

    it("may be grown by hand", function()
      local larger = { spec = { resources = { requests = { storage = "5Gi" } } } }
      play({ instances = 2 }, { { target = CLAIM, patch = larger, expect = { ready = true, writes = 0 } } })
    end)

    it("are not replaced when lost, until someone provides one", function()
      local spec = { accessModes = { "ReadWriteOnce" }, resources = { requests = { storage = "1Gi" } } }
      local empty =
        { apiVersion = "v1", kind = "PersistentVolumeClaim", metadata = { name = "data-db-1" }, spec = spec }
      play({ instances = 2 }, {
        at_once({ delete = CLAIM }),
        {
          delete = "Pod/db-1",
          expect = { degraded = "lost its claim data-db-1", pods = { "db-0" }, objects = { [CLAIM] = null } },
        },
        { apply = empty, expect = { created = { "db-1" } } },
        at_once({ delete = CLAIM }),
        { delete = "Pod/db-1", expect = { degraded = "lost its claim", pods = { "db-0" } } },
        annotate(PARENT, "neap.dev/create-again", CLAIM, { created = { "db-1" } }),
      })
    end)

    it("are replaced on request, the primary's after a switchover", function()
      local run = play({ instances = 2 }, {
        annotate(
          "PersistentVolumeClaim/data-db-0",
          "neap.dev/replace",
          "true",
          { disrupted = { "db-0" }, primary = "db-1" }
        ),
      })
      run:assert_order({ "evict Pod/db-0", "delete PersistentVolumeClaim/data-db-0", "create Pod/db-0" })
    end)

    it("are not replaced if they hold the only copy", function()
      play({ instances = 1 }, {
        annotate(
          "PersistentVolumeClaim/data-db-0",
          "neap.dev/replace",
          "true",
          { waiting = "no other member", disrupted = {} }
        ),
      })
    end)
  end)

  it("restarts a Pod on request, the primary after a switchover", function()
    play({ instances = 2 }, {
      annotate("Pod/db-1", "neap.dev/restart", "true", { disrupted = { "db-1" }, primary = "db-0" }),
      annotate("Pod/db-0", "neap.dev/restart", "true", { disrupted = { "db-0" }, primary = "db-1" }),
    })
  end)

  for field, spec in pairs({
    ["spec.parameters.port"] = { parameters = { port = 5433 } },
    ["spec.parameters.work_mem"] = { parameters = { work_mem = "1MB'\nfsync = 'off" } },
    ["a name has only letters"] = { parameters = { ["fsync = off #"] = "x" } },
    ["spec.patroni.ttl"] = { patroni = { loopWait = 20 } },
    ["neap.dev/restart"] = { pod = { metadata = { annotations = { ["neap.dev/restart"] = "true" } } } },
  }) do
    it("refuses a spec that cannot work: " .. field, function()
      play({ instances = 1 }, { set(spec, { degraded = field, writes = 0 }) })
    end)
  end

  it("takes Pod overrides, but keeps the labels that it depends on", function()
    local overrides = {
      metadata = { labels = { team = "a", ["cluster-name"] = "other" } },
      spec = { containers = { { name = "postgres", env = { { name = "TZ", value = "UTC" } } } } },
    }
    local pod = play({ instances = 1, pod = overrides }, {}):get("Pod/db-0")
    assert.same({ "a", "db" }, { pod.metadata.labels.team, pod.metadata.labels["cluster-name"] })
    local env = pod.spec.containers[1].env
    assert.same({ "PGDATA", "TZ" }, { env[1].name, env[#env].name })
  end)

  it("plays the example", function()
    local run = testing.simulate({
      policy = "postgres",
      objects = { "examples/postgres/cluster.yaml" },
      args = { "--then", "examples/postgres/new-image.yaml" },
    })
    run:assert_disrupted({ "db-1", "db-2", "db-0" })
  end)

  it("can be extended with another victim and a sidecar", function()
    local run = play({ instances = 3 }, {
      { command = { name = "lag", pod = "db-1", bytes = 4096 } },
      set({ instances = 2 }, { disrupted = { "db-1" } }),
    }, "examples/postgres-custom")
    assert.equal("heartbeat", run:get("Pod/db-0").spec.containers[2].name)
  end)
end)
