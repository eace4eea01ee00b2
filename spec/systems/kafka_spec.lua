local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local figures = require("spec.support.figures")
local json = require("spec.support.json")
local kafka = require("spec.support.kafka")
local wait = require("spec.support.wait")

local PARENT, NODES, SLOW = "kafkacluster/k", "neap.dev/set=k", 600

local function await_waiting(ns, text)
  wait.eventually(function()
    local message = ns:condition(PARENT, "Ready").message
    return assert(message:find(text, 1, true), message)
  end, SLOW)
end

setup(function()
  cluster.install_crds("kafka")
end)

-- The tests are the stages of one cluster's life, under one producer.
describe("Kafka, under a producer that uses the node ports,", function()
  local ns, neap, client

  local function pools(more)
    return {
      { name = "both", roles = { "controller", "broker" }, replicas = 1 },
      { name = "more", roles = { "broker" }, replicas = more },
    }
  end

  local function reassign(topics)
    local partitions = {}
    for topic, lists in pairs(topics) do
      for index, replicas in ipairs(lists) do
        table.insert(partitions, { topic = topic, partition = index - 1, replicas = replicas })
      end
    end
    ns:exec(
      "client",
      { "tee", "/tmp/moves.json" },
      { stdin = json.encode({ version = 1, partitions = partitions }) }
    )
    client:tool(
      "reassign.ReassignPartitionsCommand",
      { "--execute", "--reassignment-json-file", "/tmp/moves.json" }
    )
  end

  setup(function()
    ns = cluster.namespace()
    neap = controller.start({ "kafka", namespace = ns })
    kafka.create(ns, pools(0))
    client = kafka.client(ns)
  end)

  it("grows from one broker to three without restarting the first", function()
    local before = kafka.incarnations(ns)["k-both-0"]
    ns:patch(PARENT, { spec = { pools = pools(2) } })
    ns:await_condition(PARENT, "Ready", "True", SLOW)

    local registered = client:tool("ClusterTool", { "list-endpoints" })
    local brokers = ns:get(PARENT).status.listeners[1].brokers
    for index, name in ipairs({ "k-both-0", "k-more-1", "k-more-2" }) do
      local host = ns:get("pod/" .. name).status.hostIP
      local port = ns:get("service/" .. name .. "-external").spec.ports[1].nodePort
      assert.same({ id = index - 1, address = ("%s:%d"):format(host, port) }, brokers[index])
      assert.matches(("\n%d +%s +%d "):format(index - 1, host, port), registered)
    end

    reassign({ orders = { { 0, 1, 2 }, { 1, 2, 0 }, { 2, 0, 1 } } })
    client:await_in_sync(3)
    client:await_writes()
    assert.same(before, kafka.incarnations(ns)["k-both-0"])
  end)

  it("waits with a roll that would break the minimum ISR, and then loses no acknowledged record", function()
    kafka.signal(ns, "k-more-2", "STOP")
    client:await_in_sync(2)
    local behind = wait.now()
    kafka.await_budget(ns, 0)
    figures.note("from Kafka's loss of an in-sync replica to the closed budget", wait.now() - behind)
    assert.matches("disruption budget", kafka.evict(ns, "k-more-1").stderr)
    local before, pods = kafka.incarnations(ns), ns:watch("pods", NODES)
    ns:patch(PARENT, { spec = { image = cluster.image("kafka", 2) } })
    await_waiting(ns, "cannot restart k-both-0 yet: too few replicas would be in sync for orders-0, orders-1")
    client:await_writes()
    neap:assert_no_writes(neap:settle(), 5)
    assert.same(before, kafka.incarnations(ns))

    kafka.signal(ns, "k-more-2", "CONT")
    ns:await_condition(PARENT, "Ready", "True", 2 * SLOW)
    assert.same({ "k-both-0", "k-more-1", "k-more-2" }, pods:deleted())
    client:await_writes()
    client:assert_none_lost()
  end)

  it("keeps a broker that holds partitions, and removes and unregisters it once they are moved", function()
    local before = kafka.incarnations(ns)
    ns:patch(PARENT, { spec = { pools = pools(1) } })
    await_waiting(ns, "orders-0, orders-1, orders-2")
    assert.matches("^k%-more%-2 still holds ", ns:condition(PARENT, "ScaleDownBlocked").message)
    assert.same(before, kafka.incarnations(ns))

    reassign({ orders = { { 0, 1 }, { 1, 0 }, { 0, 1 } }, __consumer_offsets = { { 0 } } })
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    before["k-more-2"] = nil
    assert.same(before, kafka.incarnations(ns))
    ns:await_gone("service/k-more-2-external")

    local ids = {}
    for id in client:tool("ClusterTool", { "list-endpoints", "--include-fenced-brokers" }):gmatch("\n(%d+) ") do
      table.insert(ids, id)
    end
    table.sort(ids)
    assert.same({ "0", "1" }, ids)
    client:await_writes()
  end)

  it("does not write at rest, also after a restart", function()
    local mark = neap:settle()
    neap:restart()
    neap:assert_no_writes(mark)
  end)
end)

describe("a Kafka quorum of three #long", function()
  it("restarts its active controller last, and the broker after that", function()
    local ns = cluster.namespace()
    controller.start({ "kafka", namespace = ns })
    kafka.create(ns, {
      { name = "b", roles = { "broker" }, replicas = 1 },
      { name = "c", roles = { "controller" }, replicas = 3 },
    })
    local state = ns:exec("k-c-1", { "cat", "/var/lib/kafka/data/log/__cluster_metadata-0/quorum-state" })
    local leader = ("k-c-%d"):format(json.decode(state).leaderId)

    local pods = ns:watch("pods", NODES)
    ns:patch(PARENT, { spec = { config = { ["log.retention.hours"] = 1 } } })
    ns:await_condition(PARENT, "Ready", "True", 2 * SLOW)
    local order = pods:deleted()
    assert.same({ leader, "k-b-0" }, { table.unpack(order, 3) })
  end)
end)
