local cluster = require("spec.support.cluster")
local nodes = require("spec.support.nodes")
local postgres = require("spec.support.postgres")
local wait = require("spec.support.wait")

describe("PostgreSQL on a node that freezes #alone #long", function()
  it("names the node, replaces the primary, and is not harmed when it returns", function()
    local db = postgres.start(
      { instances = 3, synchronous = true, image = cluster.image("patroni4") },
      { plain = true }
    )
    if nodes.of(db.ns, "db-0") == nodes.of(db.ns, "writer") then
      db:switch_over(
        db:sql("db-0", "select application_name from pg_stat_replication where sync_state = 'sync'")
      )
    end
    db:await_budget(1)
    local lost = db:primary()
    local node = nodes.of(db.ns, lost)

    nodes.freeze(node)
    local degraded = db.ns:await_condition(postgres.PARENT, "Degraded", "True")
    assert.matches(("%s is stranded on the node %s"):format(lost, node), degraded.message, 1, true)
    db.ns:await_condition(postgres.PARENT, "Available", "True")
    db:note_gap("its primary's node frozen")

    db:set({ disruption = { replaceAfter = "30s" } })
    db:await_ready(nil, function()
      return db.ns:get("pod/db-3")
    end)
    local primary, timeline = db:primary(), db:timeline()
    assert.are_not.equal(lost, primary)
    local errors = #db:assert_rows()

    nodes.thaw(node)
    wait.eventually(function()
      return not db.ns:get("pod/" .. lost)
    end)
    db:await_ready(primary)
    db:await_budget(1)
    assert.equal(errors, #db:assert_rows())
    assert.equal(timeline, db:timeline())
    assert.equal(3, #db.ns:names("pods", postgres.PODS))
    assert.is_table(db.ns:get("pvc/data-" .. lost))
  end)
end)
