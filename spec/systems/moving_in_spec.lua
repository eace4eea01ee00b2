-- One ensemble, with a client writing throughout, goes from a StatefulSet with a single Service to a member set.
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local wait = require("spec.support.wait")
local zookeeper = require("spec.support.zookeeper")

local EXAMPLE, POLICY = "examples/service-name", "policies/zookeeper"
local OLD, NEW, SERVERS = "staticensemble/zk", "zookeepercluster/zk", { "zk-0", "zk-1", "zk-2" }

describe("ZooKeeper in a StatefulSet", function()
  local ns, writer

  local function leader()
    return wait.eventually(function()
      for _, name in ipairs(SERVERS) do
        if zookeeper.ask(ns, name, "srvr"):find("Mode: leader") then
          return name
        end
      end
      return false
    end)
  end

  local function claims()
    local uids = {}
    for _, claim in ipairs(ns:list("persistentvolumeclaims")) do
      uids[claim.metadata.name] = claim.metadata.uid
    end
    return uids
  end

  setup(function()
    cluster.install_crds(EXAMPLE, POLICY)
    ns = cluster.namespace()
    controller.start({ EXAMPLE, POLICY, namespace = ns })
    ns:apply({
      apiVersion = "examples.neap.dev/v1",
      kind = "StaticEnsemble",
      metadata = { name = "zk" },
      spec = {
        image = cluster.image("zookeeper39"),
        services = "single",
        jvmFlags = table.concat(zookeeper.JVM, " "),
      },
    })
    ns:await_condition(OLD, "Ready")
    writer = zookeeper.writer(ns, "zk")
  end)

  it("changes its serviceName, and keeps its quorum", function()
    local before, pods = ns:get("statefulset/zk").metadata.uid, ns:watch("pods")
    ns:patch(OLD, { spec = { services = "split" } })
    wait.eventually(function()
      writer:await_write()
      return #pods:deleted() == 3
    end, 600)
    ns:await_condition(OLD, "Ready")
    assert.equal(1, pods:most_down())
    assert.not_equal(before, ns:get("statefulset/zk").metadata.uid)
    for _, name in ipairs(SERVERS) do
      assert.equal("zk-headless", ns:get("pod/" .. name).spec.subdomain)
    end
    assert.not_equal("None", ns:get("service/zk").spec.clusterIP)
    assert.equal("None", ns:get("service/zk-headless").spec.clusterIP)
    writer:await_write()
  end)

  it("is adopted by a ZookeeperCluster once orphaned, and rolled with the leader last", function()
    local last, volumes, address = leader(), claims(), ns:get("service/zk").spec.clusterIP
    local pods = ns:watch("pods")
    ns:kubectl("delete", "--cascade=orphan", OLD)
    ns:apply({
      apiVersion = "apps.neap.dev/v1",
      kind = "ZookeeperCluster",
      metadata = { name = "zk" },
      spec = { replicas = 3, image = cluster.image("zookeeper39"), jvmOptions = zookeeper.JVM },
    })
    ns:await(NEW, function()
      assert.matches("belongs to StatefulSet zk", ns:condition(NEW, "Ready").message)
    end)
    ns:kubectl("delete", "--cascade=orphan", "statefulset/zk")
    assert.equal("NotOurs", ns:await_condition(NEW, "Degraded").reason)
    ns:await("persistentvolumeclaim/data-zk-0", function(claim)
      return claim.metadata.labels["neap.dev/set"]
    end)
    assert.same({}, pods:deleted())
    ns:kubectl("annotate", "service", "zk", "zk-headless", "neap.dev/identity-")
    ns:await_condition(NEW, "Ready", "True", 600)
    local deleted = pods:deleted()
    assert.equal(3, #deleted)
    assert.equal(last, deleted[3])
    assert.equal(1, pods:most_down())
    assert.same(volumes, claims())
    assert.equal(address, ns:get("service/zk").spec.clusterIP)
  end)

  it("can be reconfigured from then on", function()
    ns:patch(NEW, { spec = { replicas = 4 } })
    ns:await_condition(NEW, "Ready")
    assert.same({ "zk-0", "zk-1", "zk-2", "zk-3" }, zookeeper.voters(ns, leader()))
  end)

  it("has lost no acknowledged write", function()
    local lost, acknowledged = writer:finish()
    assert.same({}, lost)
    assert.is_true(acknowledged > 4)
  end)
end)
