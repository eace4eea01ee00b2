-- One small cluster goes through these tests in order, because starting JVMs is what takes the time.
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local http = require("spec.support.http")
local json = require("spec.support.json")
local permitted = require("spec.support.permitted")
local process = require("spec.support.process")
local pulsar = require("spec.support.pulsar")

local POLICY, PARENT, MEMBERS, SLOW = "policies/pulsar", "pulsarcluster/p", "neap.dev/set", 600
local PODS = { "p-zookeeper-0", "p-bookie-0", "p-bookie-1", "p-autorecovery-0", "p-broker-0", "p-proxy-0" }

local function serves(pod)
  for _, condition in ipairs(pod and not pod.metadata.deletionTimestamp and pod.status.conditions or {}) do
    if condition.type == "Ready" then
      return condition.status == "True"
    end
  end
  return false
end

describe("Pulsar, under a producer that uses the proxy,", function()
  local ns, neap, client, pods, endpoints

  local function get(pod, port, path)
    local answer = http.request(("http://%s:%d%s"):format(ns:get("pod/" .. pod).status.podIP, port, path))
    assert.equal(200, answer.status, answer.body)
    return answer.body
  end

  --- The metadata of the topic's ledgers, which names their bookies.
  local function ledgers()
    local stats = get("p-broker-0", 8080, "/admin/v2/persistent/public/default/orders/internalStats")
    local texts = {}
    for index, ledger in ipairs(json.decode(stats).ledgers) do
      texts[index] = get("p-bookie-0", 8000, ("/api/v1/ledger/metadata?ledger_id=%d"):format(ledger.ledgerId))
    end
    return table.concat(texts)
  end

  local function change(spec)
    ns:patch(PARENT, { spec = spec })
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    client:await_writes()
  end

  setup(function()
    cluster.install_crds(POLICY)
    ns = cluster.namespace()
    local proxy = { apiGroups = { "" }, resources = { "pods/proxy" }, verbs = { "get", "update" } }
    neap = controller.start({ POLICY, namespace = ns, user = permitted(POLICY, proxy) })
    endpoints = ns:watch("endpointslices")
    ns:apply(pulsar.parent(cluster.image("pulsar"), 1))
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    client = pulsar.client(ns)
    pods = ns:watch("pods", MEMBERS)
  end)

  it("publishes a broker's name before it is ready, and sends clients only to ready members", function()
    local early = {}
    for _, event in ipairs(endpoints:events()) do
      for _, endpoint in ipairs(event.object.endpoints ~= json.null and event.object.endpoints or {}) do
        if endpoint.conditions.ready and not endpoint.conditions.serving then
          early[event.object.metadata.labels["kubernetes.io/service-name"]] = endpoint.hostname or true
        end
      end
    end
    assert.equal("p-broker-0", early["p-broker-headless"])
    assert.is_nil(early["p-broker"] or early["p-zookeeper"])
  end)

  it("upgrades one tier after another, and runs no Job again", function()
    local jobs = ns:watch("jobs")
    change({ image = cluster.image("pulsar", 2) })
    assert.same(PODS, pods:deleted())
    assert.equal(2, #jobs:events())
  end)

  it("moves a bookie's ledgers and removes its cookie before it stops the bookie", function()
    assert.matches("p-bookie-1", ledgers(), 1, true)
    change({ bookie = { replicas = 1 } })
    assert.is_nil(ns:get("pod/p-bookie-1"))
    local after = ledgers()
    assert.matches("p-bookie-0", after, 1, true)
    assert.not_matches("p-bookie-1", after, 1, true)
    local cookies = json.decode(get("p-bookie-0", 8000, "/api/v1/bookie/cluster_info")).totalBookiesCount
    assert.equal(1, cookies)
  end)

  it("delivers every message that was acknowledged before and during both", function()
    client:assert_none_lost()
    assert.same({}, client:numbers("refused"))
  end)

  it("never had two tiers disrupted together", function()
    local states, last_seen, disrupted = pods:states(), {}, {}
    for index, state in ipairs(states) do
      for name in pairs(state) do
        last_seen[name] = index
      end
    end
    for index = #PODS, #states do -- the first states are the initial list, filling up
      local down = {}
      for _, name in ipairs(PODS) do
        down[#down + 1] = index <= last_seen[name] and not serves(states[index][name]) and name or nil
      end
      assert(#down <= 1, table.concat(down, " and ") .. " were down together")
      disrupted[#disrupted + 1] = down[1] ~= disrupted[#disrupted] and down[1] or nil
    end
    assert.same(process.argv(PODS, "p-bookie-1", "p-broker-0"), disrupted)
  end)

  it("neither writes nor enters a bookie at rest, also after a restart", function()
    local mark = neap:settle()
    neap:restart()
    neap:assert_no_writes(mark)
    for _, request in ipairs(neap:requests(mark)) do
      assert.not_matches("bookie.*/exec", request.uri)
    end
  end)
end)
