local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local forecasts = require("spec.support.forecasts")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local nodes = require("spec.support.nodes")
local postgres = require("spec.support.postgres")
local process = require("spec.support.process")

describe("PostgreSQL that needs approval #alone #long", function()
  local db, old, new, person
  local ids = {}

  local function command(...)
    return neap.output(process.argv({ ... }, "pgc/db", "-n", db.ns.name, "--kubeconfig", person.kubeconfig))
  end

  local function images()
    local found = {}
    for _, pod in ipairs(db.ns:list("pods", postgres.PODS)) do
      found[pod.metadata.name] = pod.spec.containers[1].image
    end
    return found
  end

  --- Until it is ready and waits with so many restarts ahead.
  local function await_forecast(restarts)
    local forecast
    db:await(function(ready, status)
      forecast = status.neap.forecast
      return ready.status == "True" and forecast.waiting and forecast.restarts == restarts
    end, "a forecast that waits")
    return forecast
  end

  local function await_new_forecast(restarts)
    local id = await_forecast(restarts).id
    assert.is_nil(ids[id])
    ids[id] = true
  end

  local function approve()
    command("approve", "--yes")
    db.ns:await_condition(postgres.PARENT, "UpToDate", "True")
  end

  setup(function()
    old, new, person = cluster.image("patroni4"), cluster.image("patroni4", 2), cluster.user()
    db = postgres.start({ instances = 2, synchronous = true, image = old }, { plain = true })
    db:annotate(postgres.PARENT, "neap.dev/approval", "all")
  end)

  it("keeps its image through a lost Pod and a drain, and then rolls with one approval", function()
    db:set({ image = new })
    await_new_forecast(2)
    local uid = db:uid("pod/db-1")
    db.ns:delete("pod/db-1")
    db:await_replaced("db-1", uid, "db-0")

    local node = nodes.of(db.ns, "db-0")
    db:await_budget(1)
    nodes.drain(node)
    nodes.uncordon(node)
    db:await_ready("db-1")
    assert.is_true(ids[await_forecast(2).id])
    assert.same({ ["db-0"] = old, ["db-1"] = old }, images())
    db.neap:assert_no_writes(db.neap:settle(), 3)

    approve()
    assert.same({ ["db-0"] = new, ["db-1"] = new }, images())
    db:assert_rows()
    cli.assert_contains(
      command("history"),
      ("restart db-0: image %s -> %s"):format(old, new),
      person.name,
      "db-1"
    )
  end)

  it("needs a new approval for a later change, and for a revert", function()
    db:set({ parameters = { max_connections = 150 } })
    await_new_forecast(2)
    db:set({ image = old, parameters = json.null })
    await_new_forecast(2)
    assert.same({ ["db-0"] = new, ["db-1"] = new }, images())
  end)

  it("rolls the replica under `primary`, and the primary once it is approved", function()
    local primary = db:primary()
    local uid = db:uid("pod/" .. primary)
    db:annotate(postgres.PARENT, "neap.dev/approval", "primary")
    assert.same({ "restart " .. primary }, forecasts.lines(await_forecast(1).steps))
    assert.same({ primary, uid }, { db:primary(), db:uid("pod/" .. primary) })
    approve()
    assert.same({ ["db-0"] = old, ["db-1"] = old }, images())
    db:assert_rows()
  end)
end)
