-- Backups to a real S3 server, and the commands of docs/policies/postgres-recovery.md.
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local postgres = require("spec.support.postgres")
local process = require("spec.support.process")
local s3 = require("spec.support.s3")
local wait = require("spec.support.wait")

local function assert_done(result, ...)
  assert.equal(0, result.status, result.stdout .. result.stderr)
  cli.assert_contains(result.stdout, ...)
end

local function await_reason(db, type, reason)
  return wait.eventually(function()
    local condition = db.ns:condition(postgres.PARENT, type)
    assert.equal(reason, condition.reason, condition.message)
    return condition.message or ""
  end, nil, reason)
end

local function now(db)
  return db:sql(db:primary(), [[select to_char(now() at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')]])
end

local function await_window(db, time)
  wait.eventually(function()
    return db:status().backup.recoverableUntil:sub(1, 19) > time:sub(1, 19)
  end, nil, "the window of recovery to cover " .. time)
end

local function start(server, spec, backup)
  local ns = cluster.namespace()
  spec.image, spec.backup, spec.parameters =
    cluster.image("patroni4"), server:share(ns), { archive_timeout = 10 }
  for key, value in pairs(backup or {}) do
    spec.backup[key] = value
  end
  local db = postgres.start(spec, { ns = ns })
  server:await()
  return db
end

describe("the recovery guide", function()
  it(
    "brings a dropped table back after its namespace was deleted, with exactly the rows of that moment",
    function()
      local server, steps = s3.start(), {}
      for text in fs.read("docs/policies/postgres-recovery.md"):gmatch("```sh\n(.-)```") do
        table.insert(steps, text)
      end
      local old = start(server, { instances = 1 })
      local env = { NEAP = neap.path, IMAGE = cluster.image("patroni4"), ENDPOINT = server.endpoint }
      env.OLD_NAMESPACE, env.KUBECONFIG = old.ns.name, cluster.admin.kubeconfig
      local function follow(db, step)
        local tools = 'set -e; neap() { "$NEAP" "$@" -n $NS; }; kubectl() { command kubectl -n $NS "$@"; }\n'
        env.NS = db.ns.name
        return process.output({ "bash", "-c", tools .. steps[step] }, { env = env, timeout = 300 })
      end
      old:sql("db-0", "create table precious as select 42 as answer")
      assert_done(old:operate("backup"), "is in the repository")
      await_window(old, now(old))

      local before = old:written()
      env.TARGET = now(old)
      local after = old:written()
      old:sql("db-0", "drop table precious")
      await_window(old, now(old))
      assert.matches("^20.*Z to 20.*Z$", follow(old, 1))
      cluster.admin:kubectl("delete", "namespace", old.ns.name, "--timeout=200s")

      local new = postgres.serve({})
      server:share(new.ns)
      follow(new, 2)
      cli.assert_contains(follow(new, 3), "precious")
      local rows =
        new:sql("db-1", ("select count(*), max(id) from rows where id <= %d"):format(before[#before]))
      assert.equal(("%d|%d"):format(#before, before[#before]), rows)
      assert.is_true(tonumber(new:sql("db-1", "select max(id) from rows")) <= after[#after] + 1)
      cli.assert_contains(follow(new, 4), "is in the repository")
    end
  )
end)

describe("backups #long", function()
  local server, db

  setup(function()
    server = s3.start()
    local verify = { query = "select count(*) > 0 from rows -- $$ ' $(x)" }
    db = start(server, { instances = 2 }, { seedReplicas = true, verify = verify, keep = 1 })
  end)

  it("begin by themselves, and are proven by a restore that cleans up", function()
    await_reason(db, "BackedUp", "Recent")
    assert_done(db:operate("verify"), "the query gave t", "seconds: ")
    db.ns:await_gone("pvc/db-verify")
    await_reason(db, "BackupVerified", "Restored")
    assert.is_true(db:status().backup.verified.passed)

    db:set({ backup = { verify = { query = "select * from missing" } } })
    assert.equal(1, db:operate("verify").status)
    cli.assert_contains(await_reason(db, "BackupVerified", "VerificationFailed"), '"missing" does not exist')
  end)

  it("report a server that is stopped, go on writing and repairing, and catch up", function()
    server:stop()
    await_reason(db, "Archiving", "ArchiveFailing")
    assert.equal(1, db.neap:metric("neap_app_archive_failing"))
    local uid = db:uid("pod/db-1")
    wait.eventually(function()
      return db.ns:exec("db-1", { "sh", "-c", 'cat "$PGDATA.archive/error"' })
    end)
    db.ns:delete("pod/db-1")
    db:await_replaced("db-1", uid)
    assert.same({}, db:assert_rows())
    server:start()
    await_reason(db, "Archiving", "Working")
    await_window(db, now(db))
  end)

  it("outlast the controller and the primary, and keep as many as asked", function()
    local first = db:status().backup.recoverableFrom
    db:sql("db-0", "create table ballast as select md5(n::text) from generate_series(1, 2000000) n")
    assert.equal(0, db:operate("backup", "--no-wait").status)
    wait.eventually(function()
      return db.ns
        :exec("db-0", { "sh", "-c", "cat /proc/[0-9]*/cmdline 2>&1 || true" })
        :find("%-%-start%-fast")
    end)
    db.neap:kill()
    db.ns:kubectl("delete", "pod/db-0")
    db.neap:start()
    db.ns:await(postgres.PARENT, function(parent)
      return parent.status.backup.recoverableFrom > first
    end)
    db:await_ready("db-1")
    db:assert_rows()
  end)

  it("seed a new replica", function()
    db:set({ instances = 3 })
    db:await_ready()
    cli.assert_contains(db.ns:kubectl("logs", "db-2"), "replica has been created using seed")
    assert.equal("2000000", db:sql("db-2", "select count(*) from ballast"))
    db:set({ instances = 2 })
  end)

  it(
    "give a clear error for a wrong key, path or target, and no database; and then restore to the end",
    function()
      local copy, path = postgres.serve({}), ("/%s/db"):format(db.ns.name)
      local restore = server:share(copy.ns, "wrong")
      restore.path = path
      copy:create({ instances = 1, image = cluster.image("patroni4"), restore = restore })
      local function fails(change, text)
        copy:set({ restore = change })
        wait.eventually(function()
          local degraded = copy.ns:condition(postgres.PARENT, "Degraded")
          cli.assert_contains(degraded.reason .. ": " .. degraded.message, "RestoreFailed: ", text)
        end)
        assert.is_nil(copy.ns:get("configmap/db-config").metadata.annotations.initialize)
      end
      fails({}, "cannot be decrypted")
      server:share(copy.ns)
      fails({ path = "/elsewhere" }, "there is no backup in /elsewhere")
      fails({ path = path, targetTime = "2020-01-01T00:00:00Z" }, "before the end of the oldest backup")
      local rows = db:written()
      await_window(db, now(db))
      db.ns:kubectl("delete", "pod/writer")
      db:set({ instances = 0 })
      db:await_ready()
      fails({ targetTime = os.date("!%Y-%m-%d %H:%M:%S UTC") }, "after the last commit in the archive")

      copy.ns:patch(postgres.PARENT, { { op = "remove", path = "/spec/restore/targetTime" } })
      copy:await_ready("db-0")
      assert.equal("1", copy:sql("db-0", "select count(*) from rows where id = " .. rows[#rows]))
    end
  )
end)

describe("backups on a volume #long", function()
  it("are taken and verified", function()
    local ns = cluster.namespace()
    local claim = { accessModes = { "ReadWriteOnce" }, resources = { requests = { storage = "1Gi" } } }
    ns:apply({
      apiVersion = "v1",
      kind = "PersistentVolumeClaim",
      metadata = { name = "backups" },
      spec = claim,
    })
    local spec = { instances = 1, image = cluster.image("patroni4"), backup = { claimName = "backups" } }
    local db = postgres.start(spec, { ns = ns })
    assert_done(db:operate("backup"), "is in the repository")
    assert_done(db:operate("backup", "type=incr"), "I is in the repository")
    assert_done(db:operate("verify"), "the query gave t")
  end)
end)
