local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local kafka = require("spec.support.kafka")
local nodes = require("spec.support.nodes")

local PARENT, SLOW = "kafkacluster/k", 600

describe("Kafka on three nodes, under a producer, #long #alone", function()
  local ns, neap, client

  setup(function()
    cluster.install_crds("kafka")
    ns = cluster.namespace()
    neap = controller.start({ "kafka", namespace = ns })
    local pool = { name = "n", roles = { "controller", "broker" }, replicas = 3 }
    kafka.create(ns, { pool }, { ["default.replication.factor"] = 3 })
    client = kafka.client(ns, nodes.of(ns, "k-n-0"))
    client:await_in_sync(3)
  end)

  it("refuses no write while each is drained in turn, and the controller is killed", function()
    local pods = ns:watch("pods", "neap.dev/set=k")
    for index, node in ipairs(nodes.names()) do
      local drain = nodes.start_drain(node)
      if index == 2 then
        neap:kill()
        neap:start()
      end
      nodes.await_drain(drain, SLOW)
      nodes.uncordon(node)
    end
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    client:await_writes()
    assert.equal(3, #pods:deleted())
    assert.same({}, client:sent("error"))
  end)

  it("names a node that is dead, keeps the other brokers, and is whole when it returns", function()
    client:await_in_sync(3)
    local node = nodes.of(ns, "k-n-2")
    nodes.freeze(node)
    local degraded = ns:await_condition(PARENT, "Degraded", "True")
    assert.matches("k-n-2 is stranded on the node " .. node, degraded.message, 1, true)
    kafka.await_budget(ns, 0)
    client:await_writes()

    nodes.thaw(node)
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    kafka.await_budget(ns, 1)
  end)

  it("has lost no acknowledged record", function()
    client:assert_none_lost()
  end)
end)
