local audit = require("spec.support.audit")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local json = require("spec.support.json")
local puppet = require("spec.support.puppet")

describe("a disruption", function()
  local ns, neap

  local function start(name)
    ns:apply(puppet.parent(name, { puppet.pod(name .. "-0"), puppet.pod(name .. "-1") }))
    ns:await_condition("puppet/" .. name, "Ready")
    return { ns:get("pod/" .. name .. "-0").metadata, ns:get("pod/" .. name .. "-1").metadata }
  end

  local function evicting(name, pods, which)
    local target =
      { apiVersion = "v1", kind = "Pod", metadata = { name = pods[which].name, uid = pods[which].uid } }
    return puppet.parent(name, {
      main = {
        objects = { puppet.pod(pods[1].name), puppet.pod(pods[2].name) },
        acts = { { key = "roll", reason = "its turn", evict = target } },
      },
    })
  end

  local function await_replaced(pod)
    ns:await("pod/" .. pod.name, function(live)
      return live.metadata.uid ~= pod.uid
    end)
  end

  setup(function()
    local policy = puppet.policy({ owns = { "v1/Pod" } })
    cluster.install_crds(policy)
    ns = cluster.namespace()
    neap = controller.start({ policy, namespace = ns })
  end)

  it("is recorded on the parent, and the members are read again, before it is sent", function()
    local pods = start("a")
    local mark = audit.mark()
    ns:apply(evicting("a", pods, 1))
    await_replaced(pods[1])
    local requests = {}
    for _, request in ipairs(neap:requests(mark)) do
      if request.verb ~= "watch" and #requests < 4 then
        table.insert(requests, request.verb .. " " .. request.resource)
      end
    end
    local forecast, record = "patch puppets/status", "patch puppets/status"
    assert.same({ forecast, record, "list pods", "create pods/eviction" }, requests)
    local _, parent = ns:await_condition("puppet/a", "Ready")
    assert.same({ counter = 1, removed = pods[1].uid }, parent.status.neap.fence)
  end)

  it("that an earlier leader recorded is called off before another is chosen", function()
    local pods = start("b")
    neap:stop()
    local step = {
      verb = "evict",
      kind = "v1/Pod",
      namespace = ns.name,
      name = "b-0",
      uid = pods[1].uid,
      ["until"] = "2999-01-01T00:00:00Z",
    }
    ns:patch(
      "puppet/b",
      { status = { neap = { fence = { counter = 7, step = step } } } },
      "--subresource=status"
    )
    local version = ns:get("pod/b-0").metadata.resourceVersion
    ns:apply(evicting("b", pods, 2))
    local mark = audit.mark()
    neap:start()
    await_replaced(pods[2])
    assert.same(
      { "patch pods/b-0", "create pods/eviction/b-1" },
      { table.unpack(puppet.child_writes(neap, mark), 1, 2) }
    )

    -- The earlier leader's request arrives at last.
    local late = ns:run(
      { "create", "--raw", ("/api/v1/namespaces/%s/pods/b-0/eviction"):format(ns.name), "-f", "-" },
      {
        stdin = json.encode({
          apiVersion = "policy/v1",
          kind = "Eviction",
          metadata = { name = "b-0" },
          deleteOptions = { preconditions = { uid = pods[1].uid, resourceVersion = version } },
        }),
      }
    )
    assert.matches("Conflict", late.stderr)
    assert.equal(pods[1].uid, ns:get("pod/b-0").metadata.uid)
  end)

  it("does not happen if the server would refuse the Pod that is to follow", function()
    local pods = start("c")
    local parent = evicting("c", pods, 1)
    parent.spec.script = parent.spec.script:gsub('"name":"main"', '"name":"Not_A_Name"')
    ns:apply(parent)
    assert.matches("what would replace it is refused", ns:await_condition("puppet/c", "Degraded").message)
    assert.equal(pods[1].uid, ns:get("pod/c-0").metadata.uid)
  end)

  it("waits while another object of its component cannot be created", function()
    local pods = start("e")
    ns:apply(puppet.object("v1", "Pod", "e-2", { spec = puppet.pod_spec() }))
    local parent = evicting("e", pods, 1)
    local script = json.decode(parent.spec.script)
    table.insert(script.main.objects, puppet.pod("e-2"))
    ns:apply(puppet.parent("e", script))
    assert.equal("NotOurs", ns:await_condition("puppet/e", "Degraded").reason)
    neap:settle()
    assert.equal(pods[1].uid, ns:get("pod/e-0").metadata.uid)
  end)

  it("waits, and says why, while an action fails", function()
    local patch = { kind = "v1/ConfigMap", name = "switch", body = { data = { to = "d-1" } } }
    ns:apply(
      puppet.parent(
        "d",
        { main = { acts = { { key = "switch", reason = "switching over", patch = patch } } } }
      )
    )
    ns:await("puppet/d", function()
      assert.matches("switching over %(cannot patch .*404", ns:condition("puppet/d", "Ready").message)
    end)
    assert.equal("False", ns:condition("puppet/d", "Degraded").status)
    ns:apply(puppet.config("switch"))
    ns:await_condition("puppet/d", "Ready")
    assert.equal("d-1", ns:get("configmap/switch").data.to)
  end)
end)
