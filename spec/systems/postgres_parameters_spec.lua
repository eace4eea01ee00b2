local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local json = require("spec.support.json")
local postgres = require("spec.support.postgres")
local wait = require("spec.support.wait")

describe("PostgreSQL's parameters #long", function()
  local db

  local function await_everywhere(name, value)
    db:await_ready(nil, function()
      return db:sql("db-0", "show " .. name) == value and db:sql("db-1", "show " .. name) == value
    end)
  end

  local function await_degraded(...)
    cli.assert_contains(db.ns:await_condition(postgres.PARENT, "Degraded").message, ...)
  end

  setup(function()
    local parameters = { shared_preload_libraries = "pg_prewarm", jit = false, random_page_cost = 1.1 }
    db = postgres.start({ instances = 2, image = cluster.image("patroni4"), parameters = parameters })
  end)

  it("are taken as people type them", function()
    await_everywhere("jit", "off")
    await_everywhere("random_page_cost", "1.1")
  end)

  it("are refused in PostgreSQL's words, before any instance gets them", function()
    for name, value in pairs({ work_men = "8MB", timezone = "Mars/Olympus", shared_buffers = "lots" }) do
      db:set({ parameters = { [name] = value } })
      await_degraded("spec.parameters." .. name, "PostgreSQL says")
      cli.assert_lacks(db.ns:get("configmap/db-config").metadata.annotations.config, name)
      db:set({ parameters = { [name] = json.null } })
      db:await_ready()
    end
    assert.same({}, db.pods:deleted())
  end)

  it("get the restart that an extension's setting needs", function()
    db:set({ parameters = { ["pg_prewarm.autoprewarm"] = false } })
    await_everywhere("pg_prewarm.autoprewarm", "off")
    assert.same({ "db-1", "db-1" }, { db.pods:deleted()[1], db:primary() })
  end)

  it("get a lower max_connections to every instance, and lose no row", function()
    db:set({ parameters = { max_connections = 60 } })
    await_everywhere("max_connections", "60")
    db:note_gap("lowering max_connections")
    wait.eventually(function()
      return not db.ns:condition(postgres.PARENT, "PendingRestart")
    end)
  end)

  it("stop at the first replica, with the reason, under an image of another major version", function()
    local primary = db:primary()
    local uid = db:uid("pod/" .. primary)
    db:set({ image = cluster.image("postgres16") })
    await_degraded("its image has PostgreSQL 16, and its data is of 15")
    db:set({ image = cluster.image("patroni4") })
    db:await_ready(primary)
    assert.equal(uid, db:uid("pod/" .. primary))
    db:assert_rows()
  end)
end)
