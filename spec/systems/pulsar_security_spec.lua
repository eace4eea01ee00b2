local certificates = require("spec.support.certificates")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local json = require("spec.support.json")
local permitted = require("spec.support.permitted")
local process = require("spec.support.process")
local pulsar = require("spec.support.pulsar")
local wait = require("spec.support.wait")

local PARENT, SLOW = "pulsarcluster/p", 1500

-- A client that connects a second time stops at the first search domain that it remembers as failed.
local URL = "pulsar+ssl://p-proxy:6651"

local GRANTS = { { namespace = "public/default", actions = { "produce", "consume" } } }
local SHOP, IDLE = { name = "shop", grants = GRANTS }, { name = "idle" }

local function change(ns, spec)
  ns:patch(PARENT, { spec = spec })
  return select(2, ns:await_condition(PARENT, "Ready", "True", SLOW)).status
end

local function token(ns, role)
  return certificates.entry(ns, "p-role-" .. role, "token")
end

local function assert_only_roles_get_in(ns, client)
  local shop = token(ns, "shop")
  assert.is_nil(client:try(URL, shop, "other"))
  assert.matches("Authenticat", client:try(URL, nil, "other"))
  assert.matches(
    "Authenticat",
    client:try(URL, shop:match("^.*%.") .. token(ns, "idle"):match("[^.]*$"), "other")
  )
  assert.matches("Authoriz", client:try(URL, token(ns, "idle"), "other"))
  assert.matches("Authoriz", client:try(URL, shop, "persistent://pulsar/system/other"))
end

setup(function()
  cluster.install_crds("pulsar")
end)

describe("a new Pulsar with TLS and roles, under a producer that uses the proxy,", function()
  local ns, neap, client

  setup(function()
    ns = cluster.namespace()
    local proxy = { apiGroups = { "" }, resources = { "pods/proxy" }, verbs = { "get", "update" } }
    neap = controller.start({ "pulsar", namespace = ns, user = permitted("pulsar", proxy) })
    local parent = pulsar.parent(cluster.image("pulsar"), 1)
    local spec = parent.spec
    spec.tls, spec.monitoring, spec.roles = json.decode("{}"), json.decode("{}"), { SHOP, IDLE }
    spec.bookie.replicas, spec.autoRecovery = 1, { replicas = 0 }
    ns:apply(parent)
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    client = pulsar.client(ns, { token = token(ns, "shop") })
  end)

  it("lets each role do what it is granted, and nobody else anything", function()
    assert_only_roles_get_in(ns, client)
    assert.not_equal(
      0,
      ns:run({ "exec", "p-broker-0", "--", "bash", "-c", "</dev/tcp/127.0.0.1/6650" }).status
    )
    assert.matches("Successfully connected to bookie using TLS", ns:kubectl("logs", "p-broker-0"))
    client:assert_none_lost()
  end)

  it("serves every tier's metrics where its Pod says", function()
    local wanted = {
      zookeeper = "znode_count",
      bookie = "bookie_SERVER_STATUS",
      broker = "pulsar_topics_count",
      proxy = "pulsar_proxy_",
    }
    for tier, metric in pairs(wanted) do
      local pod = ns:get(("pod/p-%s-0"):format(tier))
      local function said(key, otherwise)
        return pod.metadata.annotations["prometheus.io/" .. key] or otherwise
      end
      local url = ("%s://%s:%s%s"):format(
        said("scheme", "http"),
        pod.status.podIP,
        said("port"),
        said("path", "/metrics")
      )
      assert.truthy(process.output({ "curl", "-sk", "--noproxy", "*", url }):find(metric, 1, true), tier)
    end
  end)

  it("takes its rights from a role that is removed, with no restart, and then writes nothing", function()
    local pods, shop = ns:watch("pods"), token(ns, "shop")
    change(ns, { roles = { IDLE } })
    assert.matches("Authoriz", client:try(URL, shop, "other"))
    assert.same({}, pods:deleted())
    neap:assert_no_writes(neap:settle())
  end)
end)

describe("a Pulsar that the release made, under a producer that has no token, #long", function()
  local ns, client

  local function refresh_client()
    wait.eventually(function()
      certificates.refresh(ns, "client")
      assert.equal(certificates.entry(ns, "p-ca", "ca.crt"), ns:exec("client", { "cat", "/ca/ca.crt" }))
    end)
  end

  setup(function()
    ns = cluster.namespace()
    local neap = controller.start({ "pulsar", namespace = ns, program = controller.release() })
    ns:apply(pulsar.parent(cluster.image("pulsar"), 1))
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    neap:upgrade()
    client = pulsar.client(ns)
  end)

  it("turns on TLS and roles, one Pod at a time", function()
    local pods = ns:watch("pods", "neap.dev/set")
    local status =
      change(ns, { tls = { notice = "1s" }, roles = { SHOP, IDLE, { name = "anonymous", grants = GRANTS } } })
    assert.same({ 3 * 6 + 2, 1 }, { #pods:deleted(), pods:most_down() })
    refresh_client()
    assert.equal(("pulsar+ssl://p-proxy.%s.svc:6651"):format(ns.name), status.serviceUrlTls)
    assert.is_nil(client:try(URL, token(ns, "shop"), "other"))
    assert.matches("Authoriz", client:try(URL, token(ns, "idle"), "other"))
    client:await_writes()
  end)

  it("changes its CA, and can then remove a bookie", function()
    certificates.change_ca(ns, PARENT)
    for pod, port in pairs({ ["p-zookeeper-0"] = 2181, ["p-broker-0"] = 6651, ["p-proxy-0"] = 8443 }) do
      assert.equal("p CA 2", certificates.issuer(ns, pod, port))
    end
    change(ns, { bookie = { replicas = 1 } })
    assert.is_nil(ns:get("pod/p-bookie-1"))
    client:await_writes()
  end)

  it("has lost no acknowledged message", function()
    client:assert_none_lost()
    assert.same({}, client:numbers("refused"))
  end)

  it("then shuts out clients without TLS or a token", function()
    change(ns, { allowPlaintext = false, roles = { SHOP, IDLE } })
    refresh_client()
    assert_only_roles_get_in(ns, client)
  end)
end)
