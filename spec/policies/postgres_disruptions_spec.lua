-- PostgreSQL under drains, dead nodes, namesakes and restores.
local fs = require("spec.support.fs")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local briefly, set = steps.briefly, steps.set
local PARENT = "PostgresCluster/db"

local function parent(kind, spec, namespace)
  spec.image = "image:1"
  local metadata = { name = "db", namespace = namespace }
  return { apiVersion = "apps.neap.dev/v1", kind = kind, metadata = metadata, spec = spec }
end

local function cluster(spec, namespace)
  return parent("PostgresCluster", spec, namespace)
end

local function play(spec, list, faults)
  return testing.simulate({ policy = "postgres", objects = { cluster(spec) }, steps = list, faults = faults })
end

describe("a PostgresCluster", function()
  describe("on a draining node", function()
    for name, spec in pairs({
      ["three instances"] = { instances = 3 },
      ["two synchronous instances"] = { instances = 2, synchronous = true },
      ["a closed budget"] = { instances = 3, disruption = { budget = "closed" } },
    }) do
      it("lets each node go in turn: " .. name, function()
        local list = {}
        for index = 1, 3 do
          table.insert(list, { drain = "node-" .. index, expect = { drained = true } })
          table.insert(list, briefly({ uncordon = "node-" .. index }, 0))
        end
        table.insert(list, { wait = 60 })
        play(spec, list, 4)
      end)
    end

    it("moves the primary to a node that is not draining, and restarts nobody for it", function()
      local function cordon(node)
        return { target = "Node/" .. node, patch = { spec = { unschedulable = true } } }
      end
      local run = play({ instances = 3 }, { cordon("node-2"), cordon("node-1"), { wait = 600 } })
      run:assert_primary("db-2")
      assert.same({}, run:events({ kind = "Pod", state = "terminating" }))
    end)

    it("switches over before the eviction if the budget is closed, also under a refused spec", function()
      local run = play({ instances = 2, disruption = { budget = "closed" } }, {
        set({ parameters = { port = 1 } }, { degraded = "spec.parameters.port" }),
        { drain = "Pod/db-0", expect = { drained = true, primary = "db-1", ready = false } },
      })
      run:assert_order({ "patch ConfigMap/db-failover", "evict Pod/db-0" })
    end)

    it("asks for one switchover when a roll or a replacement wants the primary too", function()
      local cordon = briefly({ target = "Node/node-1", patch = { spec = { unschedulable = true } } }, 0)
      local restart = steps.annotate("Pod/db-0", "neap.dev/restart", "true", { disrupted = { "db-0" } })
      for _, wish in ipairs({ restart, steps.replace("db-0", { disrupted = { "db-0" } }) }) do
        play({ instances = 2 }, { cordon, wish })
      end
    end)

    it("waits for a successor if the role has moved to a node that is draining too", function()
      play({ instances = 3, synchronous = true, disruption = { budget = "closed" } }, {
        briefly({ drain = "node-1", expect = { drained = false, ready = false } }, 3),
        briefly(
          { target = "Node/node-2", patch = { spec = { unschedulable = true } }, expect = { ready = false } },
          0
        ),
        { restart = "controller", expect = { evicted = { "db-0" } } },
      })
    end)

    it("refuses every eviction while a replica lags", function()
      local lag = { command = { name = "lag", pod = "db-1", bytes = 1 << 30 } }
      play({ instances = 3 }, {
        briefly(lag),
        briefly({ evict = "db-0", expect = { refused = true } }),
        briefly({ evict = "db-2", expect = { refused = true } }),
      })
    end)
  end)

  it("replaces a primary on a dead node, and does not have two when the node returns", function()
    local run = play({ instances = 3, disruption = { replaceAfter = "2m" } }, {
      { loseNode = "Pod/db-0", expect = { created = { "db-3" } } },
      { reviveNode = "node-1", expect = { pods = { "db-1", "db-2", "db-3" }, disrupted = {} } },
    })
    assert.are_not.equal("db-0", run:get(PARENT).status.primary)
  end)

  it("wakes from its last primary, and only then replaces that one's claim", function()
    local run = play({ instances = 2, synchronous = true }, {
      set({ instances = 0 }),
      steps.replace("db-0"),
      set({ instances = 2 }, { created = { "db-0", "db-1", "db-0" }, primary = "db-1" }),
    })
    run:assert_order({ "patch ConfigMap/db-failover", "delete PersistentVolumeClaim/data-db-0" })
  end)

  it("is not Available without a primary", function()
    local run = play({ instances = 1 }, { { fail = "db-0", expect = { ready = false } } })
    assert.equal("NoPrimary", steps.condition(run:get(PARENT), "Available").reason)
  end)

  describe("under an extension that fails", function()
    local BUG = steps.label(nil, "bug", "yes", { ready = false })

    local function extended(fault, list)
      local source = ([[
        local policy = require("neap.policies.postgres")
        local hooks = policy.components.postgres.hooks
        local observe = hooks.observe
        function hooks.observe(ctx, set)
          if (ctx.parent.metadata.labels or {}).bug then %s end
          return observe(ctx, set)
        end
        return policy]]):format(fault)
      local policy = fs.tempfile("extension.lua", source)
      return testing.simulate({ policy = policy, objects = { cluster({ instances = 3 }) }, steps = list })
    end

    it("switches over once with every node cordoned, although its memory is full", function()
      local list = { briefly(BUG) }
      for index = 1, 3 do
        local cordon = { spec = { unschedulable = true } }
        local step = { target = "Node/node-" .. index, patch = cordon, expect = { ready = false } }
        table.insert(list, briefly(step, index == 3 and 60 or 0))
      end
      local run = extended('ctx.memory.junk = ("x"):rep(20000)', list)
      assert.equal(1, #run:events({ actor = "neap", verb = "patch", name = "db-failover" }))
    end)

    it("learns of a failover from Patroni's record when it is deleted", function()
      extended('error("a bug")', {
        briefly(BUG),
        briefly({ primary = "db-2", expect = { ready = false } }),
        { delete = PARENT },
        { apply = cluster({ instances = 3 }), expect = { primary = "db-2" } },
      })
    end)
  end)

  it("remembers a failover that came just before its deletion", function()
    play({ instances = 3 }, {
      briefly({ primary = "db-2" }, 0),
      { delete = PARENT },
      { apply = cluster({ instances = 3 }), expect = { primary = "db-2" } },
    })
  end)

  describe("restored into another namespace", function()
    local function backup(kinds)
      local objects = {}
      for _, object in ipairs(play({ instances = 3 }, { { primary = "db-2" } }).objects) do
        if object.metadata.namespace and (not kinds or kinds[object.kind]) and object.kind ~= "Pod" then
          local metadata = object.metadata
          metadata.namespace, metadata.uid, metadata.resourceVersion, metadata.ownerReferences =
            "dr", nil, nil, nil
          for key in pairs(object.kind == "Secret" and object.data or {}) do
            object.data[key] = "c2VjcmV0" -- the run's report masks it
          end
          table.insert(objects, object)
        end
      end
      return objects
    end

    local function restore(objects, expect)
      return testing.simulate({ policy = "postgres", steps = { { apply = objects, expect = expect } } })
    end

    local function disks()
      local objects = backup({ PersistentVolumeClaim = true, Secret = true })
      table.insert(objects, cluster({ instances = 3 }, "dr"))
      return objects
    end

    it("starts from its last primary", function()
      local expect = { primary = "db-2", created = { "db-2", "db-0", "db-1" } }
      restore(disks(), expect)
      restore(backup(), expect)
    end)

    it("starts nobody if two claims say that they were the last", function()
      local objects = disks()
      for _, object in ipairs(objects) do
        if object.metadata.name == "data-db-0" then
          object.metadata.annotations["neap.dev/role"], object.metadata.annotations["neap.dev/term"] =
            "primary", "2"
        end
      end
      restore(objects, { degraded = "both db-0 and db-2", created = {} })
    end)
  end)

  it("leaves no claim for another kind of the same name to mount", function()
    testing.simulate({
      policy = { "postgres", "zookeeper" },
      objects = { cluster({ instances = 3 }) },
      steps = {
        { delete = PARENT },
        { apply = parent("ZookeeperCluster", {}), expect = { ready = false, created = {} } },
      },
    })
  end)

  it("takes settings as PostgreSQL spells them, but not one setting twice", function()
    play({ instances = 1, parameters = { TimeZone = "UTC", DateStyle = "ISO, MDY" } }, {
      set({ parameters = { timezone = "CET" } }, { degraded = "spec.parameters.", disrupted = {} }),
      set({ parameters = { timezone = testing.null, Port = 1 } }, { degraded = "spec.parameters.Port" }),
    })
  end)

  it("has room for 32 instances", function()
    assert.equal(32, play({ instances = 32 }):get(PARENT).status.healthyInstances)
  end)

  it("keeps the data on its claim whatever the overrides mount", function()
    local function mount(name, path)
      local container = { name = "postgres", volumeMounts = { { name = name, mountPath = path } } }
      return { pod = { spec = { containers = { container } } } }
    end
    local sourceless = mount("wal", "/var/lib/postgresql/data/pgdata/pg_wal")
    sourceless.pod.spec.volumes = { { name = "wal" } }
    play({ instances = 1 }, { set(sourceless, { degraded = "off the claim", disrupted = {} }) })
    local run = play({ instances = 1 }, {
      set(mount("data", "/backup")),
      set(mount("shm", "/var/lib/postgresql/data"), { degraded = "spec.pod", disrupted = {} }),
    })
    local paths = {}
    for _, found in ipairs(run:get("Pod/db-0").spec.containers[1].volumeMounts) do
      paths[#paths + 1] = found.name == "data" and found.mountPath or nil
    end
    assert.same({ "/var/lib/postgresql/data", "/backup" }, paths)
  end)

  it("works under an extension that returns an object that the policy has too", function()
    local function extension(more)
      return fs.tempfile(
        "extension.lua",
        ([[
        local policy = require("neap.policies.postgres")
        policy.components.again = { after = { "mesh" }, desired = function(ctx)
          local objects = policy.components.mesh.desired(ctx)
          %s
          return objects
        end }
        return policy]]):format(more)
      )
    end
    local objects = { cluster({ instances = 1 }) }
    testing.simulate({ policy = extension(""), objects = objects })
    local differing = extension("objects[1].spec.ports[1].port = 1")
    testing.simulate({
      policy = differing,
      steps = { { apply = objects, expect = { degraded = "already returned by component mesh" } } },
    })
  end)
end)
