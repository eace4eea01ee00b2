local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local Kubectl = require("spec.support.kubectl")
local scope = require("spec.support.scope")

local POLICY = "spec/support/policies/bundle"

describe("an install manifest, applied as it stands,", function()
  local neap

  local function install(manifest)
    local name = cluster.unique(manifest)
    local ns = Kubectl.new(name, cluster.admin.kubeconfig)
    scope.defer(function()
      ns:delete("namespace/" .. name, "--wait=false", "--ignore-not-found")
    end)
    local spec = { manifest = manifest, image = cluster.image("busybox") }
    cluster.create({
      apiVersion = "specs.neap.dev/v1",
      kind = "Bundle",
      metadata = { name = name },
      spec = spec,
    })
    return ns, name, "bundle/" .. name
  end

  local function upgrade(ns, ref)
    ns:patch(ref, { spec = { version = "2.0.0" } })
    ns:await_condition(ref, "Ready")
  end

  local function assert_rest()
    local mark = neap:settle()
    neap:restart()
    neap:assert_no_writes(mark)
  end

  setup(function()
    cluster.install_crds(POLICY)
    neap = controller.start({ POLICY })
  end)

  it("runs its admission Jobs once for each version, and keeps what they wrote", function()
    local ns, name, ref = install("ingress")
    ns:await("deployment/gateway")
    local webhook = "validatingwebhookconfiguration/" .. name
    ns:await(webhook)
    ns:kubectl("create", "secret", "generic", "admission", "--from-literal=ca=ca")
    local patch = '[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "Y2E="}]'
    ns:kubectl("patch", webhook, "--type=json", "--patch", patch)
    ns:await_condition(ref, "Ready")
    ns:await_gone("job/make-certificate")
    ns:await_gone("job/patch-webhook")

    local jobs = ns:watch("jobs")
    upgrade(ns, ref)
    ns:await_gone("job/make-certificate")
    ns:await_gone("job/patch-webhook")
    assert_rest()
    local created = 0
    for _, event in ipairs(jobs:events()) do
      created = created + (event.type == "ADDED" and 1 or 0)
    end
    assert.equal(2, created)
    assert.equal("Y2E=", ns:get(webhook).webhooks[1].clientConfig.caBundle)
  end)

  it("gets its objects, though they come before their CRDs and their namespace", function()
    local ns, name, ref = install("monitoring")
    ns:await_condition(ref, "Ready")
    upgrade(ns, ref)
    assert.same(
      { version = "2.0.0", interval = "30s", selector = {}, endpoints = {} },
      ns:get("collector/main").spec
    )
    assert_rest()

    ns:delete(ref)
    ns:await_gone("crd/collectors.watch.specs.neap.dev")
    assert.is_nil(Kubectl.new("default", cluster.admin.kubeconfig):get("role/" .. name))
  end)
end)
