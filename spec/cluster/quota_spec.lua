local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local kit = require("spec.support.kit")
local wait = require("spec.support.wait")

describe("a Pod under a quota", function()
  local ns, uid

  local function ask_for(image, memory)
    local pod = kit.pod("db")
    pod.neap = { update = "manual", ready = true }
    pod.spec.containers[1].image = image
    pod.spec.containers[1].resources = { requests = { memory = memory } }
    ns:apply(kit.parent({ pod }))
  end

  local function await_used(memory)
    ns:await("resourcequota/memory", function(quota)
      assert.equal(memory, quota.status.used["requests.memory"])
    end)
  end

  before_each(function()
    cluster.install_crds(kit.policy)
    ns = cluster.namespace()
    ns:kubectl("create", "quota", "memory", "--hard=requests.memory=1Gi,pods=1")
    await_used("0")
    controller.start({ kit.policy, namespace = ns })
    ask_for("app:1", "1Gi")
    ns:await_condition("modelkit/kit", "Ready")
    await_used("1Gi")
    uid = ns:get("pod/db").metadata.uid
  end)

  it("keeps running if its successor can never fit", function()
    ask_for("app:2", "1025Mi")
    local degraded = ns:await_condition("modelkit/kit", "Degraded")
    assert.matches("what would replace it is refused.*exceeded quota: memory", degraded.message)
    assert.equal(uid, ns:get("pod/db").metadata.uid)

    ask_for("app:1", "1Gi")
    ns:await_condition("modelkit/kit", "Ready")
    assert.equal(uid, ns:get("pod/db").metadata.uid)
  end)

  it("is replaced if the quota is only full", function()
    ask_for("app:2", "1Gi")
    wait.eventually(function()
      assert.equal("app:2", ns:get("pod/db").spec.containers[1].image)
    end)
    ns:await_condition("modelkit/kit", "Ready")
  end)
end)
