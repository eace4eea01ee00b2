local certificates = require("spec.support.certificates")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local http = require("spec.support.http")
local json = require("spec.support.json")
local kafka = require("spec.support.kafka")
local permitted = require("spec.support.permitted")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

local PARENT, NODES = "kafkacluster/k", "neap.dev/set=k"

local SCRAM = { name = "scram", port = 9095, type = "nodeport", tls = true, authentication = "scram-sha-512" }
local CERTS = { name = "certs", port = 9096, type = "nodeport", tls = true, authentication = "tls" }

local ORDERS = {
  { resource = "topic", name = "orders", operations = { "Create", "Read", "Write" } },
  { resource = "group", prefix = "console-", operations = { "Read" } },
}
local ALICE, BOB = { name = "alice", acls = ORDERS }, { name = "bob", authentication = "tls", acls = ORDERS }

local function assert_only_users_get_in(ns, client)
  local jaas = kafka.jaas(ns, "alice")
  local alice, bob = kafka.credentials({ jaas = jaas }), kafka.credentials({ folder = "/bob" })
  assert.is_nil(client:try("scram", alice, "orders"))
  assert.is_nil(client:try("certs", bob, "orders"))
  assert.matches("TopicAuthorizationException", client:try("scram", alice, "payroll"))
  assert.matches("TopicAuthorizationException", client:try("certs", bob, "payroll"))

  local wrong = kafka.credentials({ jaas = jaas:gsub('password="', "%0x") })
  local stranger = kafka.credentials({ folder = certificates.stranger(ns, "client", "bob") })
  assert.matches("SaslAuthenticationException", client:try("scram", wrong, "orders"))
  assert.matches("SslAuthenticationException", client:try("certs", stranger, "orders"))
  assert.matches("SslAuthenticationException", client:try("certs", kafka.credentials(), "orders"))
end

setup(function()
  cluster.install_crds("kafka")
end)

describe("a new Kafka with TLS and users, under a producer that uses the node ports,", function()
  local ns, neap, client

  local function pools(more)
    return {
      { name = "both", roles = { "controller", "broker" }, replicas = 1 },
      { name = "more", roles = { "broker" }, replicas = more },
    }
  end

  setup(function()
    ns = cluster.namespace()
    neap = controller.start({ "kafka", namespace = ns, user = permitted("kafka") })
    kafka.create(ns, pools(0), nil, {
      tls = json.decode("{}"),
      users = { ALICE, BOB },
      listeners = { SCRAM, CERTS },
      monitoring = json.decode("{}"),
    })
    client = kafka.client(ns, nil, kafka.credentials({ jaas = kafka.jaas(ns, "alice") }))
  end)

  it("lets each user do what its ACLs allow, and nobody else anything", function()
    assert_only_users_get_in(ns, client)
  end)

  it("adds a broker on another node, and changes a setting, without restarting the first", function()
    local before = kafka.incarnations(ns)["k-both-0"]
    kafka.change(ns, { pools = pools(1), config = { ["message.max.bytes"] = 123456 } })
    local first, second = ns:get("pod/k-both-0").status, ns:get("pod/k-more-1").status
    assert.not_equal(first.hostIP, second.hostIP)
    for _, status in ipairs({ first, second }) do
      local script = "openssl s_client -connect $0:9095 </dev/null | openssl x509 -noout -ext subjectAltName"
      local names = process.output({ "sh", "-c", script, status.podIP })
      assert.matches(first.hostIP, names, 1, true)
      assert.matches(second.hostIP, names, 1, true)
    end
    assert.matches("message.max.bytes %-> 123456", ns:kubectl("logs", "k-both-0"))
    assert.same(before, kafka.incarnations(ns)["k-both-0"])
    client:await_writes()
    client:assert_none_lost()
  end)

  it("takes a new password, and forgets a user that is removed", function()
    local old = kafka.credentials({ jaas = kafka.jaas(ns, "alice") })
    ns:exec("client", { "cp", "/bob/tls-combined.pem", "/tmp" })
    ns:patch("secret/k-user-alice", { stringData = { password = "a new one" } })
    kafka.change(ns, { users = { ALICE } })
    wait.eventually(function()
      local jaas = kafka.jaas(ns, "alice")
      assert.matches("a new one", jaas)
      assert.is_nil(client:try("scram", kafka.credentials({ jaas = jaas }), "orders"))
    end)
    assert.matches("SaslAuthenticationException", client:try("scram", old, "orders"))
    assert.matches(
      "AuthorizationException",
      client:try("certs", kafka.credentials({ folder = "/tmp" }), "orders")
    )
  end)

  it("serves metrics, leaves no process behind, and writes nothing at rest", function()
    local answer = http.request(("http://%s:9404/metrics"):format(ns:get("pod/k-both-0").status.podIP))
    assert.matches('\nkafka_server_replicamanager_value{name="UnderReplicatedPartitions"} 0', answer.body)
    wait.eventually(function()
      assert.not_matches("openssl", ns:exec("k-both-0", { "bash", "-c", "cat /proc/[0-9]*/comm" }))
    end)
    local mark = neap:settle()
    neap:restart()
    neap:assert_no_writes(mark)
  end)
end)

describe("a Kafka that the release made, under a producer that has no credentials, #long", function()
  local ns, neap, client
  local plain = { name = "external", port = 9094, type = "nodeport" }
  local anonymous = {
    name = "ANONYMOUS",
    acls = { { resource = "cluster", operations = { "Describe" } }, table.unpack(ORDERS) },
  }

  local function refresh_client()
    wait.eventually(function()
      certificates.refresh(ns, "client")
      local wanted = certificates.entry(ns, "k-ca", "ca.crt")
      assert.equal(wanted .. wanted, ns:exec("client", { "cat", "/ca/ca.crt", "/bob/ca.crt" }))
    end)
  end

  setup(function()
    ns = cluster.namespace()
    neap = controller.start({ "kafka", namespace = ns, program = controller.release() })
    local pool = { name = "n", roles = { "controller", "broker" }, replicas = 3 }
    kafka.create(ns, { pool }, { ["default.replication.factor"] = 3 })
    neap:upgrade()
    client = kafka.client(ns)
  end)

  it("turns on TLS and users in four rolls, one node at a time", function()
    local pods = ns:watch("pods", NODES)
    kafka.change(
      ns,
      { tls = { notice = "1s" }, users = { ALICE, BOB, anonymous }, listeners = { plain, SCRAM, CERTS } }
    )
    assert.same({ 12, 1 }, { #pods:deleted(), pods:most_down() })
    assert.same(
      { "k CA 1", "k CA 1" },
      { certificates.issuer(ns, "k-n-0", 9088), certificates.issuer(ns, "k-n-0", 9089) }
    )
    assert.not_equal(0, ns:run({ "exec", "k-n-0", "--", "bash", "-c", "</dev/tcp/127.0.0.1/9091" }).status)
    refresh_client()
    assert_only_users_get_in(ns, client)
    assert.matches("TopicAuthorizationException", client:try("external", "", "payroll"))
    assert.matches("TimeoutException", client:try("scram", kafka.credentials(), "orders"))
  end)

  it("renews its brokers' certificates with no restart", function()
    local function served()
      local address = ns:get("pod/k-n-1").status.podIP
      return process.output({
        "sh",
        "-c",
        "openssl s_client -connect $0:9095 </dev/null | openssl x509",
        address,
      })
    end
    local before, certificate = kafka.incarnations(ns), served()
    kafka.change(ns, { tls = { lifetime = "3m" } })
    wait.eventually(function()
      return served() ~= certificate
    end)
    kafka.change(ns, { tls = { lifetime = "90d", names = { "renewed.example" } } })
    assert.same(before, kafka.incarnations(ns))
  end)

  it("changes its CA in at most three rolls", function()
    local pods = ns:watch("pods", NODES)
    certificates.change_ca(ns, PARENT)
    assert.is_true(#pods:deleted() <= 9)
    assert.equal(1, pods:most_down())
    assert.same(
      { "k CA 2", "k CA 2" },
      { certificates.issuer(ns, "k-n-2", 9088), certificates.issuer(ns, "k-n-2", 9095) }
    )
    refresh_client()
    assert_only_users_get_in(ns, client)
  end)

  it("has its quorum migrated, and can then add a controller", function()
    assert.equal("static", ns:get(PARENT).status.quorum)
    assert.matches("the quorum is dynamic", kafka.operate(ns, "migrate-quorum"))
    local before, pools = kafka.incarnations(ns), ns:get(PARENT).spec.pools
    table.insert(pools, { name = "c", roles = { "controller" }, replicas = 1 })
    kafka.change(ns, { pools = pools })
    assert.same({ 0, 1, 2, 3 }, client:voters())
    local after = kafka.incarnations(ns)
    after["k-c-3"] = nil
    assert.same(before, after)
  end)

  it("has refused no record, and lost none", function()
    client:await_writes()
    assert.same({}, client:sent("error"))
    client:assert_none_lost()
  end)
end)
