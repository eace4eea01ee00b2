local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local http = require("spec.support.http")
local json = require("spec.support.json")
local pulsar = require("spec.support.pulsar")
local wait = require("spec.support.wait")

local PARENT, SLOW = "pulsarcluster/p", 900

describe("Pulsar 4.2 with two copies on three bookies, under a producer, #long", function()
  local ns, client

  local function get(pod, port, path)
    return http.request(("http://%s:%d%s"):format(ns:get("pod/" .. pod).status.podIP, port, path)).body
  end

  --- A bookie that holds the topic's first ledger.
  local function holder()
    local stats =
      json.decode(get("p-broker-0", 8080, "/admin/v2/persistent/public/default/orders/internalStats"))
    local any = ns:names("pods", "neap.dev/set=p-bookie")[1]
    return get(any, 8000, ("/api/v1/ledger/metadata?ledger_id=%d"):format(stats.ledgers[1].ledgerId)):match(
      "p%-bookie%-%d"
    )
  end

  local function await_new_disks(bookie, old)
    wait.eventually(function()
      return ns:get("pvc/ledgers-" .. bookie).metadata.uid ~= old
    end, SLOW)
    ns:await_condition("pod/" .. bookie, "Ready", "True", SLOW)
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    client:await_writes()
  end

  setup(function()
    cluster.install_crds("pulsar")
    ns = cluster.namespace()
    controller.start({ "pulsar", namespace = ns })
    local parent = pulsar.parent(cluster.image("pulsar42"), 2)
    parent.spec.proxy.replicas = 0
    ns:apply(parent)
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    client = pulsar.client(ns)
  end)

  it("replaces a bookie's claims", function()
    local bookie = holder()
    local old = ns:get("pvc/ledgers-" .. bookie).metadata.uid
    ns:kubectl("annotate", "pvc/ledgers-" .. bookie, "neap.dev/replace=true")
    await_new_disks(bookie, old)
    assert.not_equal(bookie, holder())
  end)

  it("names a bookie that has lost a disk, and replaces it from the other copies", function()
    local bookie = holder()
    local old = ns:get("pvc/ledgers-" .. bookie).metadata.uid
    ns:delete("pvc/ledgers-" .. bookie)
    ns:kubectl("delete", "pod/" .. bookie)
    assert.matches(bookie .. " has lost its claim", ns:await_condition(PARENT, "Degraded").message, 1, true)
    ns:kubectl("annotate", "pvc/journal-" .. bookie, "neap.dev/replace=true")
    await_new_disks(bookie, old)
  end)

  it("removes a bookie of BookKeeper 4.18", function()
    ns:patch(PARENT, { spec = { bookie = { image = cluster.image("bookkeeper418") } } })
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    ns:patch(PARENT, { spec = { bookie = { replicas = 2 } } })
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    assert.same({ "p-bookie-0", "p-bookie-1" }, ns:names("pods", "neap.dev/set=p-bookie"))
    client:await_writes()
  end)

  it("has lost no acknowledged message", function()
    client:assert_none_lost()
  end)
end)
