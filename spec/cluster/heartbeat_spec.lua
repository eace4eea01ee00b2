local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local puppet = require("spec.support.puppet")

-- Writes down which version of the Node a pass saw, so that every wakeup shows.
local READS = [[
  policy.reads = { { kind = "v1/Node", optional = true } }
  policy.components.config.desired = function(ctx)
    local node = ctx:get("v1/Node", ctx.spec.pinned)
    local data = node and {
      version = node.metadata.resourceVersion,
      cordoned = tostring(node.spec.unschedulable),
      images = tostring(node.status.images ~= nil),
    }
    return { { apiVersion = "v1", kind = "ConfigMap", metadata = { name = ctx.name }, data = data } }
  end
]]

describe("an optional read of Nodes", function()
  local function beat(node, second)
    local time = ("2100-01-01T00:00:%02dZ"):format(second)
    local status = {
      conditions = { { type = "Spec", status = "True", lastHeartbeatTime = time } },
      images = { { names = { "image:" .. second } } },
    }
    cluster.admin:patch("node/" .. node, { status = status }, "--subresource=status")
  end

  it("keeps no images, and wakes a Node's readers for a cordon but not for a heartbeat", function()
    fleet.install_crd()
    local ns, node = cluster.namespace(), cluster.unique("node")
    cluster.create(puppet.object("v1", "Node", node, {}))
    beat(node, 0)
    ns:apply(fleet.unit("near", { spec = { pinned = node } }))
    local neap =
      controller.start({ fs.tempfile("unit.lua", fleet.source("unit", "1", READS)), namespace = ns })
    assert.equal("false", ns:await("configmap/near").data.images)
    local mark = neap:settle(1)

    for second = 1, 3 do
      beat(node, second)
    end
    neap:assert_no_writes(mark, 1)

    cluster.admin:kubectl("cordon", node)
    ns:await("configmap/near", function(map)
      return map.data.cordoned == "true"
    end)
  end)
end)

describe("an object that names its heartbeats", function()
  local SOURCE = [[
    policy.components.config.desired = function(ctx)
      local lock, name = ctx:get("v1/ConfigMap", "lock"), ctx.name
      local beats = { ["neap.dev/heartbeat"] = "renewed, position" }
      local seen = lock and lock.metadata.annotations
      return {
        { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "lock", annotations = beats } },
        { apiVersion = "v1", kind = "ConfigMap", metadata = { name = name }, data = seen and {
          renewed = seen.renewed, holder = seen.holder } },
      }
    end
  ]]

  it("starts a pass when one appears and when anything else changes, but not when only they do", function()
    fleet.install_crd()
    local ns = cluster.namespace()
    ns:apply(fleet.unit("near"))
    local neap =
      controller.start({ fs.tempfile("unit.lua", fleet.source("unit", "1", SOURCE)), namespace = ns })
    local function annotate(seen, ...)
      ns:kubectl("annotate", "--overwrite", "configmap/lock", ...)
      ns:await("configmap/near", function(map)
        assert.same(seen, map.data)
      end)
    end
    ns:await("configmap/lock")
    annotate({ renewed = "1" }, "renewed=1", "position=1")
    local mark = neap:settle(1)
    annotate({ renewed = "1" }, "renewed=2", "position=2")
    neap:assert_no_writes(mark, 1)
    annotate({ renewed = "3", holder = "b" }, "renewed=3", "holder=b")
  end)
end)
