local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local kafka = require("spec.support.kafka")
local nodes = require("spec.support.nodes")
local permitted = require("spec.support.permitted")
local wait = require("spec.support.wait")

local PARENT, SLOW, TOPICS = "kafkacluster/k", 600, { "orders", "bulk" }

local function pools(brokers)
  return {
    { name = "c", roles = { "controller" }, replicas = 1 },
    { name = "b", roles = { "broker" }, replicas = brokers },
  }
end

-- Each node is a rack, and two of the four brokers share one.
describe("four brokers with data, under a producer, #long", function()
  local ns, neap, client

  local function settings(kind)
    return client:tool("kafka.admin.ConfigCommand", { "--describe", "--entity-type", kind })
  end

  local function assert_unthrottled()
    assert.not_matches("throttled", settings("topics") .. settings("brokers"))
  end

  local function await_copying()
    wait.eventually(function()
      assert.matches("adding: %d", client:tool("reassign.ReassignPartitionsCommand", { "--list" }))
    end, SLOW)
  end

  --- How many replicas each broker has. Every partition must have two, on different nodes.
  local function loads()
    local counts, racks = {}, {}
    for _, pod in ipairs(ns:list("pods", "kafka.neap.dev/broker")) do
      racks[tonumber(pod.metadata.name:match("%d+$"))] = pod.spec.nodeName
    end
    for _, topic in ipairs(TOPICS) do
      for _, partition in ipairs(client:partitions(topic)) do
        assert.equal(2, #partition.replicas)
        assert.not_equal(racks[partition.replicas[1]], racks[partition.replicas[2]])
        for _, id in ipairs(partition.replicas) do
          counts[id] = (counts[id] or 0) + 1
        end
      end
    end
    return counts
  end

  setup(function()
    cluster.install_crds("kafka")
    ns = cluster.namespace()
    neap = controller.start({ "kafka", namespace = ns, user = permitted("kafka") })
    local config = {
      ["default.replication.factor"] = 2,
      ["min.insync.replicas"] = 1,
      ["auto.leader.rebalance.enable"] = "false",
    }
    kafka.create(
      ns,
      pools(4),
      config,
      { rack = "kubernetes.io/hostname", movePartitions = true, moveRate = "200Ki" }
    )
    client = kafka.client(ns)
    client:tool("TopicCommand", { "--create", "--topic", "bulk", "--partitions", "32" })
    local load = { "--num-records", "64000", "--record-size", "1000", "--throughput", "-1" }
    local target = { "--topic", "bulk", "--producer-props", "bootstrap.servers=" .. client.servers }
    ns:exec("client", client:command("ProducerPerformance", load, target), { timeout = SLOW })
  end)

  it("are in the racks of their nodes", function()
    local listed = client:tool("ClusterTool", { "list-endpoints" })
    for id = 1, 4 do
      assert.matches(("\n%d +%%S+ +%%d+ +%s "):format(id, nodes.of(ns, "k-b-" .. id)), listed)
    end
  end)

  it("move nothing if a topic could not keep its replicas", function()
    local before = loads()
    ns:patch(PARENT, { spec = { pools = pools(1) } })
    assert.matches("the topic %w+ has 2 replicas", ns:await_condition(PARENT, "Degraded").message)
    kafka.change(ns, { pools = pools(4) })
    assert.same(before, loads())
  end)

  it("take back a scale-down that is under way, and leave no throttle", function()
    ns:patch(PARENT, { spec = { pools = pools(3) } })
    await_copying()
    assert.matches("follower.replication.throttled.rate=204800", settings("brokers"), 1, true)
    kafka.change(ns, { pools = pools(4) })
    assert.is_true(loads()[4] > 0)
    assert_unthrottled()
  end)

  it("become three, although the controller is killed midway", function()
    local before = kafka.incarnations(ns)
    ns:patch(PARENT, { spec = { pools = pools(3), moveRate = "500Ki" } })
    await_copying()
    ns:await(PARENT, function(parent)
      return parent.status.partitionsToMove > 0
    end)
    neap:kill()
    neap:start()
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    before["k-b-4"] = nil
    assert.same(before, kafka.incarnations(ns))
    assert.is_nil(loads()[4])
    assert_unthrottled()
  end)

  it("fill a new broker when they are rebalanced", function()
    kafka.change(ns, { pools = pools(4), moveRate = "50Mi" })
    assert.is_nil(loads()[4])
    kafka.operate(ns, "rebalance")
    assert.is_true(loads()[4] >= 15)
    assert_unthrottled()
  end)

  it("hand their partitions over before a restart, and get them back", function()
    local before = client:partitions("bulk")
    kafka.operate(ns, "restart", "member=k-b-2")
    neap:await_log("partitions off k-b-2")
    wait.eventually(function()
      for index, partition in ipairs(client:partitions("bulk")) do
        assert.same({ leader = before[index].replicas[1], replicas = before[index].replicas }, partition)
      end
    end)
  end)

  it("have refused no record, and lost none", function()
    assert.same({}, client:sent("error"))
    client:assert_none_lost()
  end)
end)
