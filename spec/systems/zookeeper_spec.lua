-- One ensemble goes through these tests in order, because starting JVMs is what takes the time.
local audit = require("spec.support.audit")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local permitted = require("spec.support.permitted")
local wait = require("spec.support.wait")
local zookeeper = require("spec.support.zookeeper")

local POLICY, PARENT, MEMBERS = "policies/zookeeper", "zookeepercluster/zk", "neap.dev/set=zk"

describe("ZooKeeper", function()
  local ns, neap, writer

  local function ready()
    local _, parent = ns:await_condition(PARENT, "Ready", "True", 600)
    return parent.status.leader
  end

  local function uids()
    local found = {}
    for _, pod in ipairs(ns:list("pods", MEMBERS)) do
      found[pod.metadata.name] = pod.metadata.uid .. "/" .. pod.status.containerStatuses[1].restartCount
    end
    return found
  end

  local function await_waiting(text)
    ns:await(PARENT, function()
      assert.matches(text, ns:condition(PARENT, "Ready").message)
    end)
  end

  --- Resizes, and checks that those who stay are not restarted and that there is no election.
  local function resize(replicas)
    local leader, before = ready(), uids()
    local epoch = zookeeper.epoch(ns, leader)
    ns:patch(PARENT, { spec = { replicas = replicas } })
    assert.equal(leader, ready())
    local names = ns:names("pods", MEMBERS)
    assert.equal(replicas, #names)
    assert.same(names, zookeeper.voters(ns, leader))
    assert.equal(epoch, zookeeper.epoch(ns, leader))
    for name, uid in pairs(uids()) do
      assert.equal(before[name] or uid, uid)
    end
  end

  --- Signals the servers of these Pods. A container's first process takes SIGSTOP only from outside.
  local function signal(name, pods)
    for _, pod in ipairs(pods) do
      ns:exec(
        pod,
        { "bash", "-c", "kill -$0 $(grep -la '^java.*Quorum[P]eerMain' /proc/*/cmdline | cut -d/ -f3)", name }
      )
    end
  end

  setup(function()
    cluster.install_crds(POLICY)
    ns = cluster.namespace()
    neap = controller.start({ POLICY, namespace = ns, user = permitted(POLICY) })
    ns:apply({
      apiVersion = "apps.neap.dev/v1",
      kind = "ZookeeperCluster",
      metadata = { name = "zk" },
      spec = {
        replicas = 3,
        image = cluster.image("zookeeper38"),
        jvmOptions = zookeeper.JVM,
        pod = { spec = { shareProcessNamespace = true } },
      },
    })
    ready()
    writer = zookeeper.writer(ns, "zk")
  end)

  it("goes 3, 5, 3, 5 with no restart and no election, while a client writes", function()
    for _, replicas in ipairs({ 5, 3, 5 }) do
      resize(replicas)
      writer:await_write()
    end
  end)

  it("rolls from Debian's 3.8 to 3.9 in the official layout, one at a time and the leader last", function()
    local leader, pods = ready(), ns:watch("pods", MEMBERS)
    local epoch = zookeeper.epoch(ns, leader)
    ns:patch(PARENT, { spec = { image = cluster.image("zookeeper39") } })
    local successor = ready()
    local deleted = pods:deleted()
    assert.equal(5, #deleted)
    assert.equal(leader, deleted[5])
    assert.equal(1, pods:most_down())
    assert.matches("version: 3%.9", zookeeper.ask(ns, leader, "srvr"))
    assert.same(ns:names("pods", MEMBERS), zookeeper.voters(ns, successor))
    assert.is_true(zookeeper.epoch(ns, successor) > epoch)
  end)

  it("has lost no acknowledged write", function()
    local lost, acknowledged = writer:finish()
    assert.same({}, lost)
    assert.is_true(acknowledged > 4)
  end)

  it("lets no client reconfigure it, and writes nothing at rest", function()
    local shell =
      'java -cp "$(</tmp/classpath)" "$@" org.apache.zookeeper.ZooKeeperMain reconfig -remove 1 2>&1 || true'
    assert.matches(
      "Insufficient permission",
      ns:exec(ready(), { "bash", "-c", shell, "-", table.unpack(zookeeper.JVM) })
    )
    local mark = neap:settle()
    neap:restart()
    neap:assert_no_writes(mark)
  end)

  it("gets a deleted majority back, with the same membership", function()
    resize(3)
    local leader, names = ready(), ns:names("pods", MEMBERS)
    local before, version = uids(), zookeeper.ask(ns, leader, "conf"):match("\nversion=%x+")
    local other = names[1] == leader and names[2] or names[1]
    ns:kubectl("delete", "pod", leader, other)
    wait.eventually(function()
      for _, name in ipairs(names) do
        assert.equal(version, zookeeper.ask(ns, name, "conf"):match("\nversion=%x+"))
      end
    end)
    assert.not_equal(before[leader], uids()[leader])
    assert.same(names, zookeeper.voters(ns, other))
  end)

  describe("without a quorum", function()
    local names, lonely, frozen

    setup(function()
      ready()
      names = ns:names("pods", MEMBERS)
      lonely, frozen = names[1], { names[2], names[3] }
      signal("STOP", frozen)
      wait.eventually(function()
        assert.matches("not currently serving", zookeeper.ask(ns, lonely, "srvr"))
      end)
    end)

    it("keeps a member that answers ruok out of the client Service, while its peer name resolves", function()
      assert.equal("imok", zookeeper.ask(ns, lonely, "ruok"))
      local address = ns:get("pod/" .. lonely).status.podIP
      wait.eventually(function()
        local state
        for _, slice in ipairs(ns:list("endpointslices", "kubernetes.io/service-name=zk")) do
          for _, endpoint in ipairs(slice.endpoints) do
            state = endpoint.addresses[1] == address and endpoint.conditions or state
          end
        end
        assert.is_false(state.ready)
      end)
      assert.equal(address, ns:exec("writer", { "getent", "hosts", lonely .. ".zk-headless" }):match("%S+"))
    end)

    it("does not shrink until it has one, and then takes the vote before the Pod", function()
      ns:patch(PARENT, { spec = { replicas = 2 } })
      await_waiting("cannot remove")
      assert.same(names, ns:names("pods", MEMBERS))
      local mark = audit.mark()
      signal("CONT", frozen)
      local leader = ready()
      assert.equal(2, #ns:names("pods", MEMBERS))
      assert.same(ns:names("pods", MEMBERS), zookeeper.voters(ns, leader))
      local order = {}
      for _, request in ipairs(neap:requests(mark)) do
        local step = request.uri:match("reconfigure%.sh") or request.uri:match("/eviction$")
        order[#order + 1] = step ~= order[#order] and step or nil
      end
      assert.same({ "reconfigure.sh", "/eviction" }, order)
    end)
  end)
end)
