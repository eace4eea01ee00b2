local cli = require("spec.support.cli")
local kit = require("spec.support.kit")
local neap = require("spec.support.neap")
local testing = require("neap.testing")

--- The objects as a backup tool restores them into the namespace "dr": with new uids, and no owners.
local function restored(objects, wanted)
  local copies = {}
  for index, object in ipairs(objects) do
    if not wanted or wanted(object) then
      object.metadata.namespace, object.metadata.uid = "dr", ("restored-%s-%d"):format(object.kind, index)
      object.metadata.ownerReferences, object.metadata.resourceVersion = nil, nil
      table.insert(copies, object)
    end
  end
  return copies
end

-- These need the server's defaults, which a rendered object lacks.
local AS_STORED = { PersistentVolumeClaim = true, Job = true }

local function render(policy, file)
  return neap.json({ "render", policy, "-f", file }).items
end

local function in_dr(parent)
  parent.metadata.namespace = "dr"
  return parent
end

local function children()
  return {
    kit.config("plain", { a = "b" }),
    kit.config("token", {}, { update = "once" }),
    kit.claim("d", "1Gi"),
  }
end

local function identity(kind, name)
  local text = ("kit:specs.neap.dev/ModelKit/dr/kit:/%s/dr/%s"):format(kind, name)
  return { metadata = { annotations = { ["neap.dev/identity"] = text } } }
end

describe("a namespace that is restored under another name", function()
  local function backup(wanted)
    return restored(render(kit.policy, cli.file({ kit.parent(children()) })), wanted)
  end

  local function restore(objects, parent, expect)
    return testing.simulate({
      policy = kit.policy,
      namespace = "dr",
      steps = { { apply = objects }, { apply = in_dr(parent), expect = expect } },
    })
  end

  it("is taken over", function()
    restore(backup(), kit.parent(children()), {
      objects = {
        ["ConfigMap/plain"] = identity("ConfigMap", "plain"),
        ["ConfigMap/token"] = identity("ConfigMap", "token"),
        ["PersistentVolumeClaim/d"] = identity("PersistentVolumeClaim", "d"),
        ["ModelKit/kit"] = { status = { neap = { origin = testing.null } } },
      },
    })
  end)

  it("keeps what the policy does not return", function()
    restore(
      backup(),
      kit.parent({ children()[1] }),
      { objects = { ["ConfigMap/token"] = { kind = "ConfigMap" } } }
    )
  end)

  it("is not taken over by a parent of another name", function()
    local parent = kit.parent(children())
    parent.metadata.name = "other"
    restore(backup(), parent, { degraded = "ConfigMap plain exists and is not ours", writes = 0 })
  end)

  local function plan_with_record(objects)
    local parent = in_dr(kit.parent(children()))
    local id = backup()[1].metadata.labels["neap.dev/parent"]
    parent.status =
      { neap = { version = 1, parent = id, once = { ["/ConfigMap/default/token"] = "created" } } }
    table.insert(objects, parent)
    return neap.json({ "plan", kit.policy, "-f", cli.file(objects) }).parents[1]
  end

  it("brings its record along, so that a lost `once` object is not made anew", function()
    local plan = plan_with_record(backup(function(object)
      return object.metadata.name ~= "token"
    end))
    cli.assert_contains(plan.degraded, "ConfigMap token was created once and is gone")
  end)

  it("is not just a copy of the parent, whose record is ignored", function()
    assert.is_nil(plan_with_record({}).degraded)
  end)

  for _, policy in ipairs({ "postgres", "zookeeper", "kafka", "pulsar" }) do
    it(("runs %s on its claims"):format(policy), function()
      local file = ("examples/%s/cluster.yaml"):format(policy)
      local objects = restored(render(policy, file), function(object)
        return not AS_STORED[object.kind] and object.kind ~= "Pod"
      end)
      local claims = restored(
        testing.simulate({ policy = policy, objects = { file } }).objects,
        function(object)
          return AS_STORED[object.kind]
        end
      )
      local run = testing.simulate({
        policy = policy,
        namespace = "dr",
        objects = { cli.file(objects), cli.file(claims), file },
      })
      assert.same({}, run:events({ actor = "neap", verb = "create", kind = "PersistentVolumeClaim" }))
      run:assert_disrupted({})
    end)
  end
end)

describe("a claim that a namesake of another kind left behind", function()
  it("is mounted by no Pod", function()
    local function parent(kind, spec)
      return kit.object("apps.neap.dev/v1", kind, "db", { spec = spec })
    end
    testing.simulate({
      policy = { "postgres", "zookeeper" },
      objects = { parent("PostgresCluster", { image = "pg:1", instances = 3 }) },
      steps = {
        { delete = "PostgresCluster/db" },
        {
          apply = parent("ZookeeperCluster", { image = "zk:1" }),
          expect = {
            degraded = "PersistentVolumeClaim data-db-0 exists and belongs to postgres",
            created = {},
          },
        },
      },
    })
  end)
end)
