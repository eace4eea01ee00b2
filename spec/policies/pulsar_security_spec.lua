-- The model breaks a run in which a server cannot talk to one that it needs, or does not trust it.
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local PARENT, ON, null, set = "PulsarCluster/p", testing.map(), testing.null, steps.set

local function role(name, namespace)
  return {
    name = name,
    grants = { { namespace = namespace or "public/default", actions = { "produce", "consume" } } },
  }
end

local function play(spec, list, faults)
  spec.image, spec.zookeeper, spec.bookie = "pulsar:1", { replicas = 1 }, spec.bookie or { replicas = 2 }
  spec.proxy = { replicas = 1 }
  local parent =
    { apiVersion = "apps.neap.dev/v1", kind = "PulsarCluster", metadata = { name = "p" }, spec = spec }
  local params = { observeInterval = "60" }
  return testing.simulate({
    policy = "pulsar",
    objects = { parent },
    params = params,
    steps = list,
    faults = faults,
    seed = faults,
  })
end

local function lasting(seconds, step)
  step["for"] = seconds
  return step
end

local function configuration(run, pod)
  for _, variable in ipairs(run:get("Pod/" .. pod).spec.containers[1].env) do
    if variable.name == "CONFIGURATION" then
      return variable.value
    end
  end
end

describe("a PulsarCluster", function()
  it("turns TLS and roles on and off, whatever crashes", function()
    local on = set({ tls = ON, roles = { role("anonymous"), role("shop") } })
    local run = play({}, { on }, 2)
    assert.same({ "consume", "produce" }, run.models.p.grants["public/default"].shop)
    assert.matches("authorizationEnabled=true", configuration(run, "p-broker-0"))
    assert.matches("^pulsar://", run:get(PARENT).status.serviceUrl)
    assert.is_nil(play({}, { on, set({ tls = null, roles = null }) }):get("Secret/p-broker-0-tls"))
  end)

  it("turns back from the middle of a stage", function()
    for seconds = 20, 140, 40 do
      play({}, { lasting(seconds, set({ tls = ON, allowPlaintext = false })), set({ tls = null }) })
    end
  end)

  it("has only ports with TLS if it is new, and signs each role a token", function()
    local run = play(
      { tls = ON, roles = { role("shop") } },
      { { restart = "controller", expect = { writes = 0 } } }
    )
    assert.equal("pulsar+ssl://p-proxy.default.svc:6651", run:get(PARENT).status.serviceUrl)
    assert.equal(2, #run:get("Service/p-proxy").spec.ports)
    assert.truthy(run:get("Secret/p-role-shop").data.token)
  end)

  it("revokes what the spec no longer grants, and waits for no namespace", function()
    local run = play({ tls = ON, roles = { role("a", "public/old"), role("b") } }, {
      set({ roles = { role("a"), role("c", "later/ns") } }, { disrupted = {}, ready = true }),
    })
    assert.same(
      { ["public/old"] = {}, ["public/default"] = { a = { "consume", "produce" } } },
      run.models.p.grants
    )
    assert.matches("later/ns does not exist", steps.condition(run:get(PARENT), "GrantsPending").message)
    assert.is_nil(run:get("Secret/p-role-b"))
  end)

  it("restarts all but ZooKeeper for a renewal", function()
    local all = { "p-bookie-0", "p-bookie-1", "p-autorecovery-0", "p-broker-0", "p-broker-1", "p-proxy-0" }
    play({ tls = ON }, { { wait = "89d", expect = { disrupted = all } } })
  end)

  it("refuses roles that would deny its running clients everything, or that lack TLS", function()
    play({}, {
      lasting(5, set({ roles = { role("shop") } }, { degraded = "spec.roles: needs spec.tls", writes = 0 })),
      lasting(5, set({ tls = ON }, { degraded = "give the role anonymous the grants", writes = 0 })),
    })
  end)

  it("leaves the class for a bookie's metrics to the image, unless the spec names one", function()
    assert.not_matches("statsProviderClass", configuration(play({}, {}), "p-bookie-0"))
    local run = play({ bookie = { replicas = 2, config = { statsProviderClass = "Own" } } }, {})
    assert.matches("statsProviderClass=Own", configuration(run, "p-autorecovery-0"))
  end)
end)
