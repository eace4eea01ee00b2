local certificates = require("spec.support.certificates")
local process = require("spec.support.process")
local kafka = require("spec.support.kafka_steps")
local testing = require("neap.testing")

local pool, pools, cluster, play = kafka.pool, kafka.pools, kafka.cluster, kafka.play
local set, topic, briefly, properties = kafka.set, kafka.topic, kafka.briefly, kafka.properties
local PARENT, PLAIN = kafka.PARENT, kafka.PLAIN

local ON, null = testing.map(), testing.null
local SCRAM = { name = "scram", port = 9095, type = "nodeport", tls = true, authentication = "scram-sha-512" }
local READ = { { resource = "topic", name = "orders", operations = { "Read" } } }
local ALICE, ANONYMOUS = { name = "alice", acls = READ }, { name = "ANONYMOUS", acls = READ }

local function secured(more)
  local spec = { pools = pools(1, 1), tls = ON, users = { ALICE }, listeners = { SCRAM } }
  for key, value in pairs(more or {}) do
    spec[key] = value
  end
  return spec
end

local function rolls(count)
  local names = {}
  for index = 1, count do
    names[2 * index - 1], names[2 * index] = "k-c-0", "k-b-1"
  end
  return { disrupted = names }
end

local function names_in(run, secret)
  local script = "base64 -d | openssl x509 -noout -ext subjectAltName"
  return process.output({ "sh", "-c", script }, { stdin = run:get("Secret/" .. secret).data["tls.crt"] })
end

describe("TLS on a KafkaCluster", function()
  it("is turned on and off in three rolls each, whatever crashes", function()
    local run = play({ pools = pools(1, 1) }, {
      set({ tls = ON }, rolls(3)),
      { wait = 100, expect = { writes = 0 } },
      set({ tls = null }, rolls(3)),
    }, { faults = 4, seed = 1 })
    assert.is_nil(run:get("Secret/k-quorum-tls"))
  end)

  it("is turned on in a static quorum", function()
    local steps = { topic("t", { { 0, 1, 2 } }, 2), set({ tls = ON }) }
    local options = { policy = "spec/policies/fixtures/static_kafka.lua" }
    local config =
      properties(play({ pools = { pool("n", 3, "controller", "broker") } }, steps, options), "k-n-0")
    assert.matches("^0@%S*:9088,", config["controller.quorum.voters"])
    assert.not_matches("REPLICATION:", config["listener.security.protocol.map"])
  end)

  it("turns back from any point of its rolls", function()
    for seconds = 2, 42, 8 do
      local run = play({ pools = pools(1, 1) }, { briefly(set({ tls = ON }), seconds), set({ tls = null }) })
      assert.equal("CONTROLLER", properties(run, "k-c-0")["controller.listener.names"])
    end
  end)

  it("goes on from the stage of the disks under a new parent", function()
    play(
      { pools = pools(1, 1) },
      { { delete = PARENT }, { apply = cluster({ pools = pools(1, 1), tls = ON }), expect = rolls(2) } }
    )
  end)

  it("restarts no other broker for a new one behind node ports, and names every node", function()
    play(secured(), { set({ pools = pools(1, 2) }, { disrupted = {}, created = { "k-b-2" } }) })
    local run = testing.render({ policy = "kafka", objects = { cluster(secured({ pools = pools(1, 2) })) } })
    assert.matches("IP Address:%S+, IP Address:", names_in(run, "k-b-1-tls"))
  end)

  it("names a broker's load balancer, and the bootstrap's", function()
    local balanced = { name = "lb", port = 9095, type = "loadbalancer", tls = true }
    local parent = cluster({ pools = pools(1, 1), tls = ON, listeners = { balanced } })
    local names = names_in(testing.render({ policy = "kafka", objects = { parent } }), "k-b-1-tls")
    assert.matches("DNS:k%-lb%-bootstrap.default.svc,.* IP Address:%S+, IP Address:", names)
  end)

  it("is renewed for a year with no restart, and restarts its nodes to change its CA", function()
    local run = play(secured(), {
      { wait = "1y", expect = { disrupted = {} } },
      briefly(set({ tls = { caGeneration = 2, notice = "2m" } }, rolls(1)), 60),
      { wait = 400 },
    })
    assert.is_true(#run.steps[4].disrupted >= 3)
    assert.is_nil(run:get("Secret/k-ca-1"))
  end)
end)

describe("the users of a KafkaCluster", function()
  it("get their Secrets, passwords and ACLs, and lose them", function()
    local bob = {
      name = "bob",
      authentication = "tls",
      acls = { { resource = "group", prefix = "b", operations = { "All" } } },
    }
    local run =
      play(secured({ users = { ALICE, bob } }), { { restart = "controller", expect = { writes = 0 } } })
    assert.truthy(run:get("Secret/k-user-bob-tls").data["tls-combined.pem"])
    assert.truthy(run.models.k.acls["User:alice 3 2 3 orders"] and run.models.k.acls["User:bob 2 3 4 b"])
    assert.equal("false", properties(run, "k-b-1")["allow.everyone.if.no.acl.found"])

    local changed = play(secured({ users = { ALICE, bob } }), {
      { target = "Secret/k-user-alice", patch = { data = { password = "bmV3" } } },
    })
    assert.not_equal(run.models.k.passwords.alice, changed.models.k.passwords.alice)

    local without =
      play(secured({ users = { ALICE, bob } }), { set({ users = { bob } }, { disrupted = {} }) })
    assert.same({}, without.models.k.passwords)
    assert.is_nil(without.models.k.acls["User:alice 3 2 3 orders"])
  end)

  it("come to a running cluster with TLS in four rolls, and go with it in five", function()
    local run = play({ pools = pools(1, 1), listeners = { PLAIN } }, {
      set({ tls = ON, users = { ALICE, ANONYMOUS }, listeners = { PLAIN, SCRAM } }, rolls(4)),
      set({ tls = null, users = null, listeners = { PLAIN } }, rolls(5)),
    })
    assert.truthy(run.models.k.acls["User:ANONYMOUS 3 2 3 orders"])
  end)

  it("can be 200, with the longest names", function()
    local users = {}
    for index = 1, 200 do
      users[index] = { name = ("u"):rep(60) .. index, acls = READ }
    end
    local stored = 0
    for _ in pairs(play(secured({ users = users }), {}).models.k.passwords) do
      stored = stored + 1
    end
    assert.equal(200, stored)
  end)
end)

describe("a running KafkaCluster refuses", function()
  local function acl(rule)
    return { tls = ON, users = { ANONYMOUS, { name = "a", acls = { rule } } } }
  end

  for message, spec in pairs({
    ["spec.listeners[0]: changing its tls or authentication would cut off"] = {
      tls = ON,
      listeners = { { name = "plain", port = 9092, tls = true } },
    },
    ["the clients of the listener plain would be denied everything"] = { tls = ON, users = { ALICE } },
    ["spec.users: needs spec.tls"] = { users = { ANONYMOUS } },
    ["spec.listeners[1].tls: needs spec.tls"] = { listeners = { PLAIN, SCRAM } },
    ["spec.listeners[1].authentication: needs spec.users"] = { tls = ON, listeners = { PLAIN, SCRAM } },
    ["the listener replication-tls has 9089"] = { tls = ON, listeners = { { name = "x", port = 9089 } } },
    ["spec.config.ssl.keystore.type: the policy manages"] = {
      tls = ON,
      config = { ["ssl.keystore.type"] = "JKS" },
    },
    ["spec.users[1].acls[0]: needs either name or prefix"] = acl({
      resource = "topic",
      operations = { "Read" },
    }),
    ["the cluster has no name"] = acl({ resource = "cluster", name = "x", operations = { "Alter" } }),
  }) do
    it(message, function()
      play(
        { pools = pools(1, 1), listeners = { PLAIN } },
        { briefly(set(spec, { degraded = message, writes = 0 })) }
      )
    end)
  end

  it("a certificate of one's own by which nodes would not know each other", function()
    local function own(name)
      return { { apply = certificates.given(name) }, briefly(set({ tls = { secretName = "mine" } })) }
    end
    assert.matches("its common name must be k.nodes", play(secured(), own("other")).steps[3].degraded)
    assert.is_falsy(play(secured(), own("k.nodes")).steps[3].degraded)
  end)
end)
