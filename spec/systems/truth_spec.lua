-- Exploring is only as good as the models, so each is held to its real system.
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local kafka = require("spec.support.kafka")
local permitted = require("spec.support.permitted")
local postgres = require("spec.support.postgres")
local pulsar = require("spec.support.pulsar")
local truth = require("spec.support.truth")
local zookeeper = require("spec.support.zookeeper")

local SLOW = 600

local ROLL = { { "roll" } }
local FAILOVER = { { "delete", "primary" } }
local HELD_RESTART = { { "fail", "first" }, { "restart", "second" }, { "recover", "first" } }
local TWO_DOWN =
  { { "fail", "first" }, { "fail", "second" }, { "recover", "first" }, { "recover", "second" } }

---@param start fun(): spec.System
---@param stories { [1]: string, [2]: string[][] }[] each with its title
local function hold(start, stories)
  local system
  setup(function()
    system = start()
  end)
  for _, story in ipairs(stories) do
    it(story[1], function()
      truth.compare(system, story[2])
    end)
  end
end

describe("PostgreSQL and its model agree #long", function()
  local function start()
    local db = postgres.start({ instances = 3, image = cluster.image("patroni3") })
    local function primary()
      return db.ns:names("pods", "postgres.neap.dev/role=master")[1]
    end
    -- In the model a client writes so much that an instance that is down falls too far behind to be promoted.
    local function fill()
      pcall(db.sql, db, primary(), "select pg_logical_emit_message(true, 'filler', repeat('x', 20000000))")
    end
    local replayers = {}
    return {
      policy = "postgres",
      ns = db.ns,
      parent = postgres.PARENT,
      set = "db",
      acknowledged = function()
        return #db:written()
      end,
      primary = primary,
      modelled_primary = function(state)
        return state.primary
      end,
      after = fill,
      lag = function(pod, on)
        replayers[pod] = on and db:sql(pod, "select pid from pg_stat_activity where backend_type = 'startup'")
          or replayers[pod]
        db.ns:exec(pod, { "sh", "-c", 'kill -"$0" "$1"', on and "STOP" or "CONT", replayers[pod] })
        fill()
      end,
      lag_command = function(pod, on)
        return { name = "lag", pod = pod, bytes = on and 20000000 or 0 }
      end,
    }
  end

  hold(start, {
    { "on a roll", ROLL },
    { "on a failover", FAILOVER },
    {
      "on a restart while a replica lags",
      { { "lag", "first" }, { "restart", "second" }, { "catch up", "first" } },
    },
    {
      "on a stale replica that is alone",
      {
        { "fail", "first" },
        { "fail", "second" },
        { "fail", "primary" },
        { "recover", "first" },
        { "recover", "primary" },
        { "recover", "second" },
      },
    },
  })
end)

describe("ZooKeeper and its model agree #long", function()
  local function start()
    cluster.install_crds("zookeeper")
    local ns, parent = cluster.namespace(), "zookeepercluster/zk"
    controller.start({ "zookeeper", namespace = ns, params = { observeInterval = 3 } })
    ns:apply({
      apiVersion = "apps.neap.dev/v1",
      kind = "ZookeeperCluster",
      metadata = { name = "zk" },
      spec = { replicas = 3, image = cluster.image("zookeeper39"), jvmOptions = zookeeper.JVM },
    })
    ns:await_condition(parent, "Ready", "True", SLOW)
    local writer = zookeeper.writer(ns, "zk")
    return {
      policy = "zookeeper",
      ns = ns,
      parent = parent,
      set = "zk",
      acknowledged = function()
        return #writer:acknowledged()
      end,
      primary = function()
        return ns:get(parent).status.leader
      end,
      modelled_primary = function(state)
        return state.leader
      end,
    }
  end

  hold(start, {
    { "on a roll", ROLL },
    { "on a failover", FAILOVER },
    { "on a restart while a server is down", HELD_RESTART },
    { "on the loss of the quorum", TWO_DOWN },
  })
end)

describe("Kafka and its model agree #long", function()
  local function start()
    cluster.install_crds("kafka")
    local ns = cluster.namespace()
    controller.start({ "kafka", namespace = ns })
    local pool = { name = "n", roles = { "controller", "broker" }, replicas = 3 }
    kafka.create(ns, { pool }, { ["default.replication.factor"] = 3 })
    local client = kafka.client(ns)
    return {
      policy = "kafka",
      ns = ns,
      parent = "kafkacluster/k",
      set = "k",
      prelude = { { command = { name = "topic", topic = "orders", replicas = { { 0, 1, 2 } } } } },
      acknowledged = function()
        return #client:sent("success")
      end,
      primary = function()
        return "k-n-" .. client:leader()
      end,
      modelled_primary = function(state)
        return state.leader
      end,
    }
  end

  hold(start, {
    { "on a roll", ROLL },
    { "on a restart while a node is down", HELD_RESTART },
    { "on the loss of two nodes", TWO_DOWN },
  })
end)

describe("Pulsar and its model agree #long", function()
  local function start()
    cluster.install_crds("pulsar")
    local ns, parent = cluster.namespace(), "pulsarcluster/p"
    local proxy = { apiGroups = { "" }, resources = { "pods/proxy" }, verbs = { "get", "update" } }
    controller.start({ "pulsar", namespace = ns, user = permitted("pulsar", proxy) })
    ns:apply({
      apiVersion = "apps.neap.dev/v1",
      kind = "PulsarCluster",
      metadata = { name = "p" },
      spec = {
        image = cluster.image("pulsar"),
        jvmOptions = pulsar.CHEAP_JVM,
        zookeeper = { replicas = 1 },
        bookie = { replicas = 3, config = { journalPreAllocSizeMB = 1 } },
        autoRecovery = { replicas = 0 },
        broker = { replicas = 1, config = { topicLevelPoliciesEnabled = "false" } },
        proxy = { replicas = 0 },
      },
    })
    ns:await_condition(parent, "Ready", "True", SLOW)
    local client = pulsar.client(ns)
    return {
      policy = "pulsar",
      ns = ns,
      parent = parent,
      set = "p-bookie",
      acknowledged = function()
        return #client:numbers("sent")
      end,
    }
  end

  hold(
    start,
    { { "on a restart while a bookie is down", HELD_RESTART }, { "on the loss of two bookies", TWO_DOWN } }
  )
end)
