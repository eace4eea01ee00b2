local audit = require("spec.support.audit")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fs = require("spec.support.fs")
local http = require("spec.support.http")
local json = require("spec.support.json")
local puppet = require("spec.support.puppet")

describe("a policy that fails for one parent", function()
  local ns, neap

  local function broken_workload(change)
    local workload = puppet.workload("bad")
    change(workload.spec)
    return { objects = { puppet.config("good", { a = "2" }), workload } }
  end

  setup(function()
    local policy = puppet.policy()
    cluster.install_crds(policy)
    ns = cluster.namespace()
    neap = controller.start({ policy, namespace = ns })
  end)

  local cases = {
    { "throws", { throw = "no tide table" }, "PolicyError", "puppet.lua:%d+: no tide table" },
    {
      "returns a value of the wrong type",
      broken_workload(function(spec)
        spec.template.spec.containers[1].env = { { name = "PORT", value = 80 } }
      end),
      "InvalidObject",
      "containers%[0%].env%[0%].value",
    },
    {
      "returns a field that the server does not know",
      broken_workload(function(spec)
        spec.template.spec.contianers = spec.template.spec.containers
      end),
      "InvalidObject",
      "contianers",
    },
    {
      "returns a value that only the server refuses",
      broken_workload(function(spec)
        spec.replicas = -1
      end),
      "InvalidObject",
      "spec.replicas",
    },
    {
      "returns a kind that it does not own",
      { objects = { puppet.object("v1", "ServiceAccount", "x", {}) } },
      "InvalidObject",
      "not in `owns`",
    },
  }
  for index, case in ipairs(cases) do
    it(case[1] .. ": it is Degraded and nothing changes, while others go on", function()
      ns:apply(puppet.parent("victim", { puppet.config("good"), puppet.config("spare") }))
      ns:await_condition("puppet/victim", "Ready")

      local mark = audit.mark()
      ns:apply(puppet.parent("victim", { main = case[2] }))
      local degraded = ns:await_condition("puppet/victim", "Degraded")
      assert.equal(case[3], degraded.reason)
      assert.matches(case[4], degraded.message)
      assert.equal("False", ns:condition("puppet/victim", "Ready").status)

      ns:apply(puppet.parent("other", { puppet.config("other", { round = tostring(index) }) }))
      ns:await_condition("puppet/other", "Ready")
      assert.same({ "patch configmaps/other" }, puppet.child_writes(neap, mark))
    end)
  end

  it("creates nothing for a new parent if the server would refuse one of its objects", function()
    local pod = puppet.pod("imageless")
    pod.spec.containers[1].image = nil
    ns:apply(puppet.parent("new", { puppet.config("first"), pod }))
    assert.matches("image", ns:await_condition("puppet/new", "Degraded").message)
    assert.is_nil(ns:get("configmap/first"))
    ns:await("puppet/new", function()
      assert.matches("Warning +InvalidObject +Puppet/new", ns:kubectl("events"))
    end)
  end)
end)

describe("the controller", function()
  it("names a missing permission once, and goes on when it is granted", function()
    local policy = puppet.policy({ owns = { "v1/ConfigMap" } })
    cluster.install_crds(policy)
    local ns, user = cluster.namespace(), cluster.user({ admin = false })
    local neap = controller.start({ policy, namespace = ns, user = user, ready = false })
    assert.matches("cannot list puppets.*403", neap:await_log("cannot list puppets"))

    local function grant(verbs)
      local rules = { { apiGroups = { "*" }, resources = { "*" }, verbs = verbs } }
      ns:apply(puppet.object("rbac.authorization.k8s.io/v1", "Role", "neap", { rules = rules }))
    end
    grant({ "get", "list", "watch", "patch", "update" })
    ns:kubectl("create", "rolebinding", "neap", "--role=neap", "--user=" .. user.name)
    ns:apply(puppet.parent("p", { puppet.config("a") }))
    ns:await("puppet/p", function()
      assert.matches("cannot create ConfigMap .*/a: .*403", ns:condition("puppet/p", "Degraded").message)
    end)

    grant({ "*" })
    ns:await_condition("puppet/p", "Ready")
    assert.equal(1, select(2, neap:log():gsub("cannot list puppets", "")))
  end)

  it("keeps trying a server that cannot be reached", function()
    local server = "https://127.0.0.1:" .. http.free_port()
    local kubeconfig = fs.tempfile(
      "config",
      json.encode({
        ["current-context"] = "c",
        contexts = { { name = "c", context = { cluster = "c" } } },
        clusters = { { name = "c", cluster = { server = server } } },
      })
    )
    local neap = controller.start({ "examples/web", user = { kubeconfig = kubeconfig }, ready = false })
    neap:await_log(server)
    assert.equal(503, neap:get("/readyz").status)
    assert.equal(200, neap:get("/healthz").status)
  end)

  it("waits for a kind that does not exist yet", function()
    local group = cluster.unique("g") .. ".neap.dev"
    local source = puppet.source():gsub("specs%.neap%.dev", group):gsub("Puppet", "Latecomer")
    local policy = fs.tempfile("puppet.lua", source)
    local ns = cluster.namespace()
    local neap = controller.start({ policy, namespace = ns, ready = false })
    neap:await_log(group)
    cluster.create(require("spec.support.neap").output({ "manifests", "--crds", policy }))
    neap:await_ready()
  end)
end)
