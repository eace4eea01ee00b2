-- neap.pki's Secrets on the API server. Pods that serve them are in spec/systems/redis_tls_spec.lua.
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local json = require("spec.support.json")

local SEALED = "spec/policies/fixtures/sealed"

describe("a CA's Secret", function()
  local ns, neap

  local function await_reason(name, reason)
    ns:await("sealed/" .. name, function()
      local condition = ns:condition("sealed/" .. name, "CertificatesValid")
      return condition.reason == reason, json.encode(condition)
    end)
  end

  local function start(name)
    local spec = { replicas = 1, tls = { notice = "0s" } }
    ns:apply({ apiVersion = "example.com/v1", kind = "Sealed", metadata = { name = name }, spec = spec })
    await_reason(name, "Current")
    return ns:get(("secret/%s-ca-1"):format(name)), ns:await(("secret/%s-0-tls"):format(name))
  end

  --- Has a new controller finish a pass, which an edit of the spec shows.
  local function pass_after_restart(name)
    neap:restart()
    ns:patch("sealed/" .. name, { spec = { tls = { lifetime = "80d" } } })
    return ns:await_condition("sealed/" .. name, "Degraded")
  end

  local function secrets(name)
    local names = {}
    for _, secret in ipairs(ns:names("secrets")) do
      names[#names + 1] = secret:match("^" .. name .. "%-(.*)")
    end
    return names
  end

  setup(function()
    cluster.install_crds(SEALED)
    ns = cluster.namespace()
    neap = controller.start({ SEALED, namespace = ns })
  end)

  it("that is lost is reported, is not replaced, and can be restored #long", function()
    local ca, leaf = start("a")
    ns:delete("secret/a-ca-1")
    await_reason("a", "CALost")
    assert.matches("the Secret a-ca-1 is gone; restore it", pass_after_restart("a").message, 1, true)
    assert.same({ "0-tls", "ca" }, secrets("a"))
    assert.equal(ca.data["tls.crt"], ns:get("secret/a-ca").data["ca.crt"])

    ns:create({ apiVersion = "v1", kind = "Secret", metadata = { name = "a-ca-1" }, data = ca.data })
    await_reason("a", "Current")
    assert.same(ca.data, ns:get("secret/a-ca-1").data)
    assert.same(leaf.data, ns:get("secret/a-0-tls").data)
  end)

  it("that is malformed is reported, and stays as it is until a new CA is asked for", function()
    local _, leaf = start("b")
    local spoilt = ns:patch("secret/b-ca-1", { stringData = { ["tls.key"] = "nonsense" } })
    await_reason("b", "CAMalformed")
    assert.matches("b-ca-1 is no CA: the key is not PEM text", pass_after_restart("b").message, 1, true)
    assert.same({ "0-tls", "ca", "ca-1" }, secrets("b"))
    assert.same(spoilt.data, ns:get("secret/b-ca-1").data)
    assert.same(leaf.data, ns:get("secret/b-0-tls").data)

    ns:patch("sealed/b", { spec = { tls = { caGeneration = 2 } } })
    local ca = ns:await("secret/b-ca-2")
    ns:await("secret/b-0-tls", function(secret)
      return secret.data["ca.crt"] == ca.data["tls.crt"]
    end)
    await_reason("b", "Current")
  end)

  it("is not replaced when every Secret goes while no controller runs", function()
    start("c")
    neap:stop()
    ns:kubectl("delete", "secret/c-ca-1", "secret/c-ca", "secret/c-0-tls")
    neap:start()
    await_reason("c", "CALost")
    neap:settle(1)
    assert.same({}, secrets("c"))
  end)
end)
