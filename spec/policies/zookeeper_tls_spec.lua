-- The model breaks a run in which two servers disagree on TLS, or one does not trust another.
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local PARENT, ON, null, set = "ZookeeperCluster/zk", testing.map(), testing.null, steps.set

local function play(spec, list, faults)
  spec.image = "zk:1"
  local parent =
    { apiVersion = "apps.neap.dev/v1", kind = "ZookeeperCluster", metadata = { name = "zk" }, spec = spec }
  return testing.simulate({
    policy = "zookeeper",
    objects = { parent },
    steps = list,
    faults = faults,
    seed = faults,
  })
end

local function needs_certificates(run)
  return run:get("ConfigMap/zk-0-config").data["zoo.cfg"]:find("enforce.auth.enabled=true") ~= nil
end

local function lasting(seconds, step)
  step["for"] = seconds
  return step
end

describe("TLS on a ZookeeperCluster", function()
  it("admits only clients with certificates if the ensemble is new", function()
    local run = play(
      { tls = ON },
      { set({ replicas = 5 }, { disrupted = {} }), { wait = 100, expect = { writes = 0 } } }
    )
    assert.is_true(needs_certificates(run))
    assert.truthy(run:get("Secret/zk-client-tls").data["tls-combined.pem"])
  end)

  it("takes three rolls, whatever crashes, and admits the old clients until it is told not to", function()
    local run = play({}, { set({ tls = ON }) }, 4)
    assert.equal(9, #run.steps[2].disrupted)
    assert.is_false(needs_certificates(run))
    assert.equal("True", steps.condition(run:get(PARENT), "PlaintextAllowed").status)
    run = play({}, { set({ tls = ON, allowPlaintext = false }) })
    assert.equal(9, #run.steps[2].disrupted)
    assert.is_true(needs_certificates(run))
  end)

  it("begins no roll while a server would come back at an earlier stage", function()
    local run = play({}, {
      lasting(1, set({ tls = ON })),
      lasting(400, { loseNode = "Pod/zk-2" }),
      { reviveNode = "Pod/zk-2" },
    })
    assert.equal("3", run:get("Pod/zk-2").metadata.annotations["stage.neap.dev/tls"])
  end)

  it("turns back from any point, and removes its Secrets last", function()
    for seconds = 3, 83, 16 do
      local run = play({}, { lasting(seconds, set({ tls = ON })), set({ tls = null }) })
      assert.is_nil(run:get("Secret/zk-0-tls"))
    end
  end)

  it("is renewed, and changes its CA, with no restart", function()
    local run = play({ tls = ON }, { { wait = "4y", expect = { disrupted = {} } } })
    assert.truthy(run:get("Secret/zk-ca-2"))
  end)

  it("refuses settings that would work against it, and only then", function()
    local config = { sslQuorumReloadCertFiles = "false" }
    play(
      { config = config },
      { lasting(10, set({ tls = ON }, { degraded = "the policy manages", writes = 0 })) }
    )
  end)
end)
