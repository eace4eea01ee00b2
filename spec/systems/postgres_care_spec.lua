local cluster = require("spec.support.cluster")
local http = require("spec.support.http")
local json = require("spec.support.json")
local postgres = require("spec.support.postgres")
local wait = require("spec.support.wait")

--- The names of the Pods that a watch saw appear, in order.
local function added(watch)
  local names = {}
  for _, event in ipairs(watch:events()) do
    names[#names + 1] = event.type == "ADDED" and event.object.metadata.name or nil
  end
  return names
end

describe("PostgreSQL in doubt", function()
  it("keeps every Pod when a switchover fails, and when the primary is unknown", function()
    -- The members advertise a port on which their API does not listen, so Patroni finds no fit successor.
    local misaddressed =
      { name = "PATRONI_RESTAPI_CONNECT_ADDRESS", value = "$(PATRONI_KUBERNETES_POD_IP):8009" }
    local pod = { spec = { containers = { { name = "postgres", env = { misaddressed } } } } }
    local db = postgres.start({ instances = 2, image = cluster.image("patroni3"), pod = pod })

    db:annotate("pod/db-0", "neap.dev/restart", "true")
    wait.eventually(function()
      return db.ns:kubectl("logs", "db-0"):find("failover is not possible", 1, true)
    end)
    db:await_reason("Patroni has not completed the switchover to db-1")
    assert.same({}, db:assert_rows())
    db:annotate("pod/db-0", "neap.dev/restart", nil)
    db:await_ready("db-0")

    -- With the lock in a stranger's hands, the primary steps down and nobody follows it.
    db.ns:patch("configmap/db-leader", { metadata = { annotations = { leader = "stranger", ttl = "3600" } } })
    db:await(function(_, status)
      return status.primary == nil
    end)
    db:set({ instances = 1 })
    db:await_reason("the primary is unknown")
    wait.consistently(function()
      assert.same({}, db.pods:deleted())
    end, 5)
  end)
end)

describe("looking after PostgreSQL", function()
  local db, image

  setup(function()
    image = cluster.image("patroni3")
    db = postgres.start({ instances = 2, image = image })
  end)

  after_each(function()
    db:assert_rows()
  end)

  local function replica()
    return db:primary() == "db-0" and "db-1" or "db-0"
  end

  local function await_degraded(text)
    db.ns:await(postgres.PARENT, function()
      local degraded = db.ns:condition(postgres.PARENT, "Degraded")
      return degraded.status == "True" and degraded.message:find(text, 1, true), degraded.message
    end)
  end

  it("closes Patroni's unsafe routes, and serves reads from the replica", function()
    local url = ("http://%s:8008/restart"):format(db.ns:get("pod/db-0").status.podIP)
    assert.equal(401, http.request(url, { method = "POST", body = "{}" }).status)
    local read = { "psql", "-h", "db-ro", "-U", "postgres", "-Atc", "select pg_is_in_recovery()" }
    assert.equal("t\n", db.ns:exec("writer", read))
  end)

  it("only repairs while paused, and then restarts the primary on request", function()
    local primary, other = db:primary(), replica()
    local primary_uid, other_uid = db:uid("pod/" .. primary), db:uid("pod/" .. other)
    db:annotate(postgres.PARENT, "neap.dev/paused", "true")
    db:annotate("pod/" .. primary, "neap.dev/restart", "true")
    db:set({ image = "localhost/missing:1" })
    db.ns:delete("pod/" .. other)
    db.ns:await("pod/" .. other, function(pod)
      return pod.metadata.uid ~= other_uid and pod.status.containerStatuses[1].ready
    end)
    assert.equal(primary_uid, db:uid("pod/" .. primary))

    db:set({ image = image })
    db:annotate(postgres.PARENT, "neap.dev/paused", nil)
    db:await_replaced(primary, primary_uid, other)
  end)

  it("replaces a claim, and grows the claims", function()
    local name = replica()
    local pod, claim = db:uid("pod/" .. name), db:uid("pvc/data-" .. name)
    db:annotate("pvc/data-" .. name, "neap.dev/replace", "true")
    db:await_replaced(name, pod)
    assert.not_equal(claim, db:uid("pvc/data-" .. name))

    db:set({ storage = { size = "900Gi" } })
    await_degraded("cannot grow to 900Gi")
    db:set({ storage = { size = "2Gi" } })
    db:await_ready(nil, function()
      return db.ns:get("pvc/data-" .. name).status.capacity.storage == "2Gi"
    end)
  end)

  it("brings the primary back under a spec that it refuses, although the controller is killed", function()
    local lost = db:primary()
    local uid = db:uid("pod/" .. lost)
    db:set({ storage = { size = "1Gi" }, image = "localhost/missing:1" })
    await_degraded("spec.storage.size")
    db.neap:kill()
    db.ns:kubectl("delete", "pod", lost)
    db.neap:start()
    db.ns:await("pod/" .. lost, function(pod)
      return pod.metadata.uid ~= uid and pod.status.containerStatuses[1].ready
    end)
    db:await(function(_, status)
      return status.primary and status.healthyInstances == 2
    end)
    db:assert_rows()
    await_degraded("spec.storage.size")

    local pods = db.ns:watch("pods", postgres.PODS)
    db:set({ storage = { size = "2Gi" }, image = image })
    db:await_ready()
    assert.same({}, pods:deleted())
  end)

  it("names a storage class that does not exist, and replaces the claim that never bound #long", function()
    local kept = db:uid("pvc/data-db-0")
    db:set({ instances = 3, storage = { storageClassName = "standrad" } })
    await_degraded("standrad")
    db:set({ storage = { storageClassName = json.null } })
    db:await_ready()
    assert.equal("Bound", db.ns:get("pvc/data-db-2").status.phase)
    assert.equal(kept, db:uid("pvc/data-db-0"))
    db:set({ instances = 2 })
    db:await_ready()
  end)

  it("stops a roll at a Pod that stays Pending, and replaces one that is left Completed", function()
    local name, primary = replica(), db:uid("pod/" .. db:primary())
    db:set({ pod = { spec = { nodeSelector = { ["spec.neap.dev/node"] = "none" } } } })
    db:await_reason(name .. " cannot be scheduled")

    -- No kubelet has this Pod, so the spec can play the one that shut down.
    local pending = db:uid("pod/" .. name)
    db.ns:patch("pod/" .. name, { status = { phase = "Succeeded" } }, "--subresource=status")
    db.ns:await("pod/" .. name, function(pod)
      return pod.metadata.uid ~= pending
    end)

    db:set({ pod = json.null })
    db:await_ready()
    assert.equal(primary, db:uid("pod/" .. db:primary()))
  end)

  it("does not wait out the grace period for a Patroni that hangs after PostgreSQL has stopped", function()
    local name = replica()
    local uid = db:uid("pod/" .. name)
    local hang = 'for p in /proc/[0-9]*; do [ "$(cat $p/comm)" != patroni ] || kill -STOP "${p#/proc/}"; done'
    db.ns:exec(name, { "sh", "-c", hang .. "; pg_ctl stop -m fast" })
    db.ns:delete("pod/" .. name)
    db.ns:await("pod/" .. name, function(pod)
      return pod.metadata.uid ~= uid
    end, 200) -- the grace period is 300 s
    db:await_ready()
  end)

  it("hibernates, and wakes with the last primary first", function()
    local primary, other = db:primary(), replica()
    local down = db.ns:watch("pods", postgres.PODS)
    db:set({ instances = 0 })
    db:await_ready()
    assert.same({ other, primary }, down:deleted())

    local up = db.ns:watch("pods", postgres.PODS)
    db:set({ instances = 2 })
    db:await_ready(primary)
    assert.same({ primary, other }, added(up))
  end)

  it("keeps its data and password when the parent is deleted and created again", function()
    local primary, other, secret = db:primary(), replica(), db.ns:get("secret/db-credentials").data
    db.ns:delete(postgres.PARENT)
    db.ns:await_gone(postgres.PARENT)
    db.ns:await_gone("pod/" .. primary)

    local up = db.ns:watch("pods", postgres.PODS)
    db:create({ instances = 2, image = image, storage = { size = "2Gi" } })
    db:await_ready(primary)
    assert.same({ primary, other }, added(up))
    assert.same(secret, db.ns:get("secret/db-credentials").data)
  end)

  it("repairs a primary that is lost during a scale-up before it adds a replica", function()
    local primary, other = db:primary(), replica()
    db:set({ instances = 1 })
    db:await_ready(primary)

    db.neap:stop()
    db.ns:delete("pod/" .. primary)
    db.ns:await_gone("pod/" .. primary)
    local up = db.ns:watch("pods", postgres.PODS)
    db:set({ instances = 2 })
    db.neap:start()
    db:await_ready(primary)
    assert.same({ primary, other }, added(up))
  end)
end)
