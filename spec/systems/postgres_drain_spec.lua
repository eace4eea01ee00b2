-- Every interval is at its default here, so the printed gaps are what an operator would see.
local cluster = require("spec.support.cluster")
local figures = require("spec.support.figures")
local nodes = require("spec.support.nodes")
local postgres = require("spec.support.postgres")
local wait = require("spec.support.wait")

local function start(spec)
  return postgres.start(spec, { plain = true })
end

local function drain_each(db, during, killed)
  local pods = db.ns:watch("pods", postgres.PODS)
  db:note_gap("at rest")
  nodes.drain_each(function()
    if killed then
      db.neap:kill()
      db.neap:start()
    end
  end)
  db:await_ready()
  db:note_gap(during)
  assert.is_true(#pods:deleted() >= db.ns:get(postgres.PARENT).spec.instances)
  assert.equal(1, pods:most_down())
end

describe("two synchronous PostgreSQL instances #alone", function()
  local db

  setup(function()
    db = start({ instances = 2, synchronous = true, image = cluster.image("patroni4") })
    db:await_budget(1)
  end)

  it("lose no row while each node is drained, and the controller is killed in each drain", function()
    drain_each(db, "two synchronous, drains and kills", true)
    db:await_budget(1)
    db.neap:assert_no_writes(db.neap:settle(), 12)
  end)

  it("lose no row while each node is drained #long", function()
    drain_each(db, "two synchronous, drains")
  end)

  it("lose no row to drains under a closed budget #long", function()
    db:set({ disruption = { budget = "closed" } })
    db:await_budget(0)
    drain_each(db, "two synchronous, drains under a closed budget")
  end)
end)

describe("three PostgreSQL instances #alone #long", function()
  local db

  local function a_replica()
    return db:primary() == "db-1" and "db-2" or "db-1"
  end

  setup(function()
    db = start({ instances = 3, image = cluster.image("patroni3") })
    db:await_budget(1)
  end)

  it("lose no row while each node is drained", function()
    drain_each(db, "three, drains")
  end)

  it("lose no row if the controller is killed in each drain", function()
    drain_each(db, "three, drains and kills", true)
  end)

  it("cannot be evicted while one that is ready has fallen behind", function()
    local replica, primary = a_replica(), db:primary()
    local replayer = db:sql(replica, "select pid from pg_stat_activity where backend_type = 'startup'")
    local function signal(name)
      db.ns:exec(replica, { "sh", "-c", 'kill -"$0" "$1"', name, replayer })
    end
    for _ = 1, 5 do
      db:await_budget(1)
      signal("STOP")
      db:sql(primary, "select pg_logical_emit_message(true, 'filler', repeat('x', 20000000))")
      local behind = wait.now()
      db:await_budget(0)
      figures.note("from a replica's lag to the closed budget", wait.now() - behind)
      assert.equal("True", db.ns:condition("pod/" .. replica, "Ready").status)
      assert.matches("disruption budget", nodes.try_eviction(db.ns, primary).stderr)
      signal("CONT")
    end
    db:await_budget(1)
  end)

  it("take every write through 40 seconds without the API server", function()
    db:note_gap("at rest")
    local errors, timeline = #db:assert_rows(), db:timeline()
    cluster.outage(40)
    db:await_ready()
    db:note_gap("three, no API server")
    assert.equal(errors, #db:assert_rows())
    assert.equal(timeline, db:timeline())
  end)
end)
