local certificates = require("spec.support.certificates")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local http = require("spec.support.http")
local json = require("spec.support.json")
local permitted = require("spec.support.permitted")
local process = require("spec.support.process")
local zookeeper = require("spec.support.zookeeper")

local PARENT, MEMBERS, SLOW = "zookeepercluster/zk", "neap.dev/set=zk", 900

local function create(ns, spec)
  spec.image, spec.jvmOptions = cluster.image("zookeeper39"), zookeeper.JVM
  ns:apply({
    apiVersion = "apps.neap.dev/v1",
    kind = "ZookeeperCluster",
    metadata = { name = "zk" },
    spec = spec,
  })
  ns:await_condition(PARENT, "Ready", "True", SLOW)
end

local function change(ns, spec)
  ns:patch(PARENT, { spec = spec })
  return select(2, ns:await_condition(PARENT, "Ready", "True", SLOW)).status.leader
end

--- Whether ZooKeeper's own shell can list the root, with these options.
local function can_read(ns, options)
  local script = [[lib=(/apache-zookeeper-*/lib)
    java -cp "/conf:$lib/*" "$@" org.apache.zookeeper.ZooKeeperMain -server zk:2181 -timeout 10000 ls / 2>&1]]
  local output =
    ns:run(process.argv("exec", "writer", "--", "bash", "-c", script, "-", zookeeper.JVM, options)).stdout
  local listed = output:find("zookeeper]", 1, true) ~= nil
  assert(listed or output:find("KeeperErrorCode") or output:find("Authentication is required"), output)
  return listed
end

setup(function()
  cluster.install_crds("zookeeper")
end)

describe("a new ZooKeeper with TLS", function()
  local ns, neap, writer

  setup(function()
    ns = cluster.namespace()
    neap = controller.start({ "zookeeper", namespace = ns, user = permitted("zookeeper") })
    create(ns, { replicas = 1, tls = { lifetime = "90d" }, monitoring = json.decode("{}") })
    writer = zookeeper.writer(ns, "zk", nil, "zk-client-tls")
  end)

  it("serves a client with its certificate, and none without or with a stranger's", function()
    assert.is_true(can_read(ns, zookeeper.tls("/tls")))
    assert.is_false(can_read(ns, {}))
    assert.is_false(can_read(ns, zookeeper.tls(certificates.stranger(ns, "writer", "zk-client"))))
  end)

  it("gives a second server its vote, serves metrics, and then writes nothing", function()
    local leader = change(ns, { replicas = 2 })
    assert.same({ "zk-0", "zk-1" }, zookeeper.voters(ns, leader))
    local address = ns:get("pod/" .. leader).status.podIP
    assert.matches("\nsynced_followers 1", http.request(("http://%s:7000/metrics"):format(address)).body)
    assert.same({}, (writer:finish()))
    neap:assert_no_writes(neap:settle())
  end)
end)

describe("a ZooKeeper that the release made #long", function()
  local ns, writer

  setup(function()
    ns = cluster.namespace()
    local neap = controller.start({ "zookeeper", namespace = ns, program = controller.release() })
    create(ns, { replicas = 3 })
    neap:upgrade()
    writer = zookeeper.writer(ns, "zk")
  end)

  it("turns TLS on in three rolls, one server at a time, under a client that has none", function()
    local pods = ns:watch("pods", MEMBERS)
    local leader = change(ns, { tls = { notice = "20s" } })
    assert.same({ 9, 1 }, { #pods:deleted(), pods:most_down() })
    assert.equal("zk CA 1", certificates.issuer(ns, leader, 2888))
    assert.equal("True", ns:condition(PARENT, "PlaintextAllowed").status)
    writer:note_gap("three rolls for TLS")
    assert.same({}, (writer:finish()))
  end)

  it("shuts such clients out when it is told to", function()
    ns:kubectl("delete", "pod/writer")
    writer = zookeeper.writer(ns, "zk", nil, "zk-client-tls")
    assert.is_true(can_read(ns, {}))
    change(ns, { allowPlaintext = false })
    assert.is_false(can_read(ns, {}))
  end)

  it("changes its CA with no restart, and can elect a leader afterwards", function()
    local pods = ns:watch("pods", MEMBERS)
    certificates.change_ca(ns, PARENT, function()
      certificates.refresh(ns, "writer")
    end)
    assert.same({}, pods:deleted())
    local leader = ns:get(PARENT).status.leader
    assert.same(
      { "zk CA 2", "zk CA 2" },
      { certificates.issuer(ns, leader, 2181), certificates.issuer(ns, leader, 2888) }
    )
    ns:kubectl("delete", "pod/" .. leader)
    ns:await_condition("pod/" .. leader, "Ready", "True", SLOW)
    assert.is_true(can_read(ns, zookeeper.tls("/tls")))
    assert.same({}, (writer:finish()))
  end)
end)
