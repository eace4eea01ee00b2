local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local neap = require("spec.support.neap")
local postgres = require("spec.support.postgres")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

describe("PostgreSQL's operations #long", function()
  local db

  local function argv(command, ...)
    local where = { "-n", db.ns.name, "--kubeconfig", cluster.admin.kubeconfig }
    return process.argv(neap.path, command, "pgc/db", { ... }, where)
  end

  ---@return spec.Result
  local function follow(running)
    db:await(function()
      return not running:running()
    end, "neap do to end")
    return running:wait()
  end

  local function assert_moved(running, from, to)
    local result = follow(running)
    assert.equal(0, result.status, result.stdout .. result.stderr)
    cli.assert_contains(result.stdout, ("Succeeded: %s is the primary"):format(to), "from: " .. from)
    assert.equal("f", db:sql(to, "select pg_is_in_recovery()"))
  end

  setup(function()
    db = postgres.start({ instances = 3, synchronous = true, image = cluster.image("patroni4") })
  end)

  it("switchover moves the primary once it is approved, and loses no row", function()
    db:annotate(postgres.PARENT, "neap.dev/approval", "primary")
    local running = process.start(argv("do", "switchover", "to=db-2"))
    db:await(function(_, status)
      return status.neap.forecast.waiting and running:stdout():find("neap approve postgrescluster/db")
    end, "the switchover to wait")
    assert.equal(1, db:timeline())
    cli.assert_contains(process.output(argv("approve", "--yes")), "the primary moves", "switchover db-0")
    assert_moved(running, "db-0", "db-2")
    db:await_ready("db-2")
    db:note_gap("a switchover on request")
    db:annotate(postgres.PARENT, "neap.dev/approval", nil)
    cli.assert_contains(process.output(argv("history")), "switch over from db-0 to db-2", "approved by")
  end)

  it("switchover moves it once, and loses no row, if the controller is killed at each step", function()
    db.kills, db.mark = 0, db.neap:settle()
    assert_moved(process.start(argv("do", "switchover", "to=db-0")), "db-2", "db-0")
    db:await_ready("db-0")
    assert.is_true(db.kills >= 2, ("killed %d times"):format(db.kills))
    db.kills = nil
    db:assert_rows()
    assert.same({ 3, {} }, { db:timeline(), db.pods:deleted() })
  end)

  it("promote fails while there is a primary", function()
    local result = process.run(argv("do", "promote", "to=db-1"))
    assert.equal(1, result.status)
    cli.assert_contains(result.stdout, "use switchover")
  end)

  it("promote makes a replica lead that Patroni would not elect, when the primary's data is gone", function()
    local heir = wait.eventually(function()
      return db:sql("db-0", "select application_name from pg_stat_replication where sync_state = 'async'")
        :match("^db%-%d$")
    end)
    local rows = db:sql(heir, "select max(id) from rows")
    db:set({ instances = 0 })
    db:await_ready(nil, function()
      return #db.ns:names("pods", postgres.PODS) == 0
    end)
    db.ns:delete("pvc/data-db-0")
    db:set({ instances = 3 })
    db:await_reason("db-0")
    assert.same({}, db.ns:names("pods", postgres.PODS))

    assert_moved(process.start(argv("do", "promote", "to=" .. heir)), "db-0", heir)
    assert.equal(rows, db:sql(heir, "select id from rows where id = " .. rows))
    local written = #db:written()
    wait.eventually(function()
      return #db:written() > written
    end, nil, "the client to write")
    db:annotate(postgres.PARENT, "neap.dev/create-again", "PersistentVolumeClaim/data-db-0")
    db:await_ready(heir)
    assert.equal(3, #db.ns:names("pods", postgres.PODS))
  end)
end)
