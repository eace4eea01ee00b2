local cluster = require("spec.support.cluster")
local postgres = require("spec.support.postgres")
local wait = require("spec.support.wait")

local function is_up(pod)
  return not pod.metadata.deletionTimestamp and ((pod.status.containerStatuses or {})[1] or {}).ready
end

--- The fewest Pods that were up at any time since all were.
local function fewest_up(watch, all)
  local fewest
  for _, state in ipairs(watch:states()) do
    local up = 0
    for _, pod in pairs(state) do
      up = up + (is_up(pod) and 1 or 0)
    end
    fewest = fewest and math.min(fewest, up) or up == all and up or nil
  end
  return fewest
end

describe("rolling PostgreSQL", function()
  for _, harassed in ipairs({ false, true }) do
    local title = harassed and ", with the controller killed at each step #long" or ""

    it("takes one Pod at a time, and stops at a bad image" .. title, function()
      local image = cluster.image("patroni3", 2)
      local db = postgres.start({ instances = 3, image = cluster.image("patroni3") }, { harassed = harassed })
      local timeline = db:timeline()

      db:set({ image = image })
      db:await_ready()
      db:assert_rows()
      assert.same({ "db-1", "db-2", "db-0" }, db.pods:deleted())
      assert.equal(timeline + 1, db:timeline())
      for _, pod in ipairs(db.ns:list("pods", postgres.PODS)) do
        assert.equal(image, pod.spec.containers[1].image)
      end

      local errors = db:assert_rows()
      db:set({ image = "localhost/missing:1" })
      db:await_reason("db-0 cannot pull its image")
      db:set({ image = image })
      db:await_ready()
      assert.same(errors, db:assert_rows())
      assert.same({ "db-1", "db-2", "db-0", "db-0", "db-0" }, db.pods:deleted())
      assert.equal(timeline + 1, db:timeline())
      assert.equal(2, fewest_up(db.pods, 3))
      assert.is_true(not harassed or db.kills >= 10)
    end)
  end

  it("works on Patroni 4, synchronously", function()
    local db = postgres.start({ instances = 2, image = cluster.image("patroni4"), synchronous = true })
    db:switch_over("db-1")
    wait.eventually(function()
      assert.equal("sync", db:sql("db-1", "select sync_state from pg_stat_replication"))
    end)

    db:set({
      parameters = { shared_buffers = "24MB", max_connections = 120, application_name = "it's \\ $(PGDATA)" },
    })
    db:await_ready("db-0")
    db:assert_rows()
    assert.same({ "db-0", "db-1" }, db.pods:deleted())
    assert.equal(3, db:timeline())
    assert.equal(
      "24MB|120",
      db:sql("db-0", "select current_setting('shared_buffers'), current_setting('max_connections')")
    )
    assert.equal(
      "it's \\ $(PGDATA)",
      db:sql("db-0", "select setting from pg_file_settings where name = 'application_name'")
    )
  end)
end)
