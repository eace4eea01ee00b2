local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local nodes = require("spec.support.nodes")
local permitted = require("spec.support.permitted")
local wait = require("spec.support.wait")
local zookeeper = require("spec.support.zookeeper")

local PARENT, MEMBERS, SLOW = "zookeepercluster/zk", "neap.dev/set=zk", 600

describe("ZooKeeper on three nodes, under a writer, #long #alone", function()
  local ns, neap, writer

  local function ready()
    local _, parent = ns:await_condition(PARENT, "Ready", "True", SLOW)
    return parent.status.leader
  end

  setup(function()
    cluster.install_crds("zookeeper")
    ns = cluster.namespace()
    neap = controller.start({ "zookeeper", namespace = ns, user = permitted("zookeeper") })
    ns:apply({
      apiVersion = "apps.neap.dev/v1",
      kind = "ZookeeperCluster",
      metadata = { name = "zk" },
      spec = { replicas = 3, image = cluster.image("zookeeper39"), jvmOptions = zookeeper.JVM },
    })
    ready()
    writer = zookeeper.writer(ns, "zk", nodes.of(ns, "zk-0"))
  end)

  for _, killed in ipairs({ false, true }) do
    local during = killed and "drains and kills" or "drains"
    it("has one server down at a time through " .. during, function()
      local pods = ns:watch("pods", MEMBERS)
      nodes.drain_each(function()
        if killed then
          neap:kill()
          neap:start()
        end
      end, SLOW)
      ready()
      writer:note_gap(during)
      assert.equal(3, #pods:deleted())
      assert.equal(1, pods:most_down())
    end)
  end

  it("has lost no acknowledged write", function()
    assert.same({}, (writer:finish()))
  end)

  it("gives a stranded server's vote to a successor, and not back when its node returns", function()
    local node, voters = nodes.of(ns, "zk-2"), { "zk-0", "zk-1", "zk-3" }
    local data = zookeeper.ask(ns, "zk-2", "srvr"):match("Node count: %d+\n")
    nodes.freeze(node)
    local degraded = ns:await_condition(PARENT, "Degraded", "True")
    assert.matches("zk-2 is stranded on the node " .. node, degraded.message, 1, true)
    ns:kubectl("annotate", "pvc/data-zk-2", "neap.dev/replace=true")
    assert.same(voters, zookeeper.voters(ns, ready()))

    nodes.thaw(node)
    wait.eventually(function()
      return not ns:get("pod/zk-2")
    end)
    assert.same(voters, zookeeper.voters(ns, ready()))
    assert.matches(data, zookeeper.ask(ns, "zk-3", "srvr"))
  end)
end)
