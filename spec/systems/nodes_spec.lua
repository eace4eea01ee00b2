-- What the specs of drains, dead nodes and outages assume about the cluster.
local cluster = require("spec.support.cluster")
local http = require("spec.support.http")
local nodes = require("spec.support.nodes")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

describe("the test cluster's nodes #alone #long", function()
  local ns

  local function serve(name, node, labels)
    local command = { "httpd", "-f", "-p", "8080" }
    ns:create({
      apiVersion = "v1",
      kind = "Pod",
      metadata = { name = name, labels = labels },
      spec = {
        nodeName = node,
        terminationGracePeriodSeconds = 1,
        containers = { { name = "httpd", image = cluster.image("busybox"), command = command } },
      },
    })
    local _, pod = ns:await_condition("pod/" .. name, "Ready")
    return ("http://%s:8080/"):format(pod.status.podIP)
  end

  before_each(function()
    ns = cluster.namespace()
  end)

  it("are drained as far as budgets allow, except for clients", function()
    serve("client", "node2", { [nodes.STAYS] = "true" })
    serve("server", "node2", { app = "server" })
    ns:kubectl("create", "pdb", "server", "--selector=app=server", "--min-available=1")
    local drain = nodes.start_drain("node2")
    wait.eventually(function()
      return drain:stderr():find("disruption budget")
    end)
    ns:delete("pdb/server")
    nodes.await_drain(drain)
    assert.same({ "client" }, ns:names("pods"))
    assert.is_true(cluster.admin:get("node/node2").spec.unschedulable)
  end)

  it("are uncordoned after each test, and have a zone each", function()
    for index, node in ipairs(cluster.admin:list("nodes")) do
      assert.is_nil(node.spec.unschedulable)
      assert.equal("zone" .. index, node.metadata.labels["topology.kubernetes.io/zone"])
    end
  end)

  it("die one at a time, and come back with the same processes", function()
    local url = serve("server", "node3")
    serve("other", "node2")
    nodes.freeze("node3")
    assert.equal(28, process.run({ "curl", "--max-time", "2", url }).status) -- timed out
    assert.equal("False", ns:condition("pod/server", "Ready").status)
    assert.equal("True", ns:condition("pod/other", "Ready").status)

    nodes.thaw("node3")
    local _, pod = ns:await_condition("pod/server", "Ready")
    assert.equal(0, pod.status.containerStatuses[1].restartCount)
    assert.equal(404, http.request(url).status)
  end)

  it("keep their Pods serving while the API server is away", function()
    local url = serve("server", "node1")
    local lasted = cluster.outage(5, function()
      assert.not_equal(0, cluster.admin:run({ "get", "nodes" }).status)
      assert.equal(404, http.request(url).status)
    end)
    assert.is_true(lasted >= 5)
    assert.equal("True", ns:condition("pod/server", "Ready").status)
  end)
end)
