-- Only the bookies move. The one ZooKeeper and the one broker stay on the first node, which stays alive.
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local nodes = require("spec.support.nodes")
local permitted = require("spec.support.permitted")
local pulsar = require("spec.support.pulsar")

local PARENT, SLOW = "pulsarcluster/p", 600

-- The default of Pulsar's client.
local SEND_TIMEOUT = 30

local function parent(home)
  local pinned = {
    metadata = { labels = { [nodes.STAYS] = "true" } },
    spec = { nodeSelector = { ["kubernetes.io/hostname"] = home } },
  }
  return {
    apiVersion = "apps.neap.dev/v1",
    kind = "PulsarCluster",
    metadata = { name = "p" },
    spec = {
      image = cluster.image("pulsar"),
      jvmOptions = pulsar.CHEAP_JVM,
      zookeeper = { replicas = 1, pod = pinned },
      bookie = { replicas = 3, config = { journalPreAllocSizeMB = 1 } },
      autoRecovery = { replicas = 0 },
      broker = {
        replicas = 1,
        pod = pinned,
        config = {
          bookkeeperClientTimeoutInSeconds = 10, -- so that a dead bookie is given up within the client's timeout
          managedLedgerCacheSizeMB = 0, -- so that what is consumed comes from a bookie
          topicLevelPoliciesEnabled = "false",
        },
      },
      proxy = { replicas = 0 },
    },
  }
end

describe("three bookies on three nodes, under a producer, #long #alone", function()
  local ns, neap, client, home

  setup(function()
    cluster.install_crds("pulsar")
    ns, home = cluster.namespace(), nodes.names()[1]
    local proxy = { apiGroups = { "" }, resources = { "pods/proxy" }, verbs = { "get", "update" } }
    neap = controller.start({ "pulsar", namespace = ns, user = permitted("pulsar", proxy) })
    ns:apply(parent(home))
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    client = pulsar.client(ns, { node = home, timeout = SEND_TIMEOUT })
  end)

  it("refuse no write while each node is drained in turn, and the controller is killed", function()
    local pods = ns:watch("pods", "neap.dev/set=p-bookie")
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
    assert.same({}, client:numbers("refused"))
  end)

  it("name a node that is dead, replace its bookie, and are not harmed by its return", function()
    local bookie = nodes.of(ns, "p-bookie-0") == home and "p-bookie-1" or "p-bookie-0"
    local node = nodes.of(ns, bookie)
    nodes.freeze(node)
    local degraded = ns:await_condition(PARENT, "Degraded", "True")
    assert.matches(("%s is stranded on the node %s"):format(bookie, node), degraded.message, 1, true)
    client:await_writes()
    assert.same({}, client:numbers("refused"))

    -- The only broker restarts at the end of this, so writes may be refused from here on.
    ns:kubectl("annotate", "pvc/ledgers-" .. bookie, "neap.dev/replace=true")
    ns:await_condition("pod/p-bookie-3", "Ready", "True", SLOW)
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    nodes.thaw(node)
    ns:await_gone("pod/" .. bookie)
    client:await_writes()
  end)

  it("have lost no acknowledged message", function()
    client:assert_none_lost()
  end)
end)
