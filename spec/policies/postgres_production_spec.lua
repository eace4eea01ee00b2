-- Backups, restores, TLS, roles, the pooler and parameters, on the model.
local cli = require("spec.support.cli")
local json = require("spec.support.json")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local ask, briefly, map, set = steps.ask, steps.briefly, testing.map, steps.set
local PARENT = "PostgresCluster/db"
local S3 = { bucket = "b", endpoint = "s3.example.com" }
local BACKUP = { s3 = S3, schedules = map() }

local function play(spec, list, options)
  options = options or {}
  spec.image, spec.instances = "pg:1", spec.instances or 3
  local parent =
    { apiVersion = "apps.neap.dev/v1", kind = "PostgresCluster", metadata = { name = "db" }, spec = spec }
  options.policy, options.objects, options.steps = "postgres", { parent }, list
  return testing.simulate(options)
end

local function command(name, fields)
  fields.name = name
  return { command = fields }
end

local function condition(run, type)
  return steps.condition(run:get(PARENT), type)
end

describe("a PostgresCluster that runs", function()
  it("turns everything on in one roll, rests, and turns it off again", function()
    local on =
      { tls = map(), pooler = map(), monitoring = map(), backup = BACKUP, roles = { { name = "a" } } }
    local off = {}
    for key in pairs(on) do
      off[key] = testing.null
    end
    local run = play({}, {
      set(on, { ready = true, disrupted = { "db-1", "db-2", "db-0" } }),
      { wait = 300 },
      { wait = 600, expect = { writes = 0 } },
      set(off, { ready = true, pods = { "db-0", "db-1", "db-2" } }),
    }, { faults = 2 })
    assert.is_nil(run:get("Service/db-pooler"))
    assert.truthy(run:get("Secret/db-role-a"))
  end)

  for text, spec in pairs({
    ["spec.backup: give either s3 or claimName"] = { backup = map() },
    ['options["repo1-path"]: the policy manages'] = {
      backup = { s3 = S3, options = { ["repo1-path"] = "/" } },
    },
    ["spec.backup manages this setting"] = { backup = BACKUP, parameters = { Archive_Mode = false } },
    ["spec.backup.claimName: there is no claim typo"] = { backup = { claimName = "typo" } },
    ["has data already"] = { restore = { s3 = S3, path = "/a" } },
    ["must be a time with its zone"] = {
      restore = { s3 = S3, path = "/a", targetTime = "2025-01-01 10:00:00" },
    },
    ["is in the future"] = { restore = { s3 = S3, path = "/a", targetTime = "2099-01-01T00:00:00Z" } },
    ["spec.hba[0]: a rule is one line"] = { hba = { "host a b c md5\nlocal all all trust" } },
    ["spec.hba[0]: must be like"] = { hba = { "include /etc/passwd" } },
    ['spec.roles[0].name: "postgres" is reserved'] = { roles = { { name = "postgres" } } },
    ['spec.databases[1].name: "a" is given twice'] = { databases = { { name = "a" }, { name = "a" } } },
    ["spec.roles[0].name: a name has at most 63 bytes"] = { roles = { { name = ("é"):rep(32) } } },
    ["max_connections: Patroni takes only a whole number from 25"] = { parameters = { max_connections = 10 } },
    ["wal_level: Patroni takes only"] = { parameters = { wal_level = "minimal" } },
    ["must be a string, a number or a boolean"] = { parameters = { search_path = { "a" } } },
  }) do
    it("refuses: " .. text, function()
      play({ instances = 1 }, { set(spec, { degraded = text, disrupted = {} }) })
    end)
  end
end)

describe("backups", function()
  it("begin at once, follow their schedule, and show the window of recovery", function()
    local run = play({ backup = { s3 = S3, schedules = { diff = "30 * * * *" } } }, { { wait = 7200 } })
    local status = run:get(PARENT).status.backup
    assert.equal("3F", status.last.name)
    assert.is_true(status.recoverableFrom <= status.recoverableUntil)
    assert.same({ "True", "True" }, { condition(run, "BackedUp").status, condition(run, "Archiving").status })
  end)

  it("outlast the controller and a failover", function()
    local run = play({ backup = BACKUP }, {
      { wait = 120 },
      briefly(ask("backup"), 5),
      briefly({ restart = "controller" }, 1),
      { primary = "db-1" },
    }, { faults = 2 })
    assert.equal("2F", run:get(PARENT).status.backup.last.name)
  end)

  it("that fail are conditions, and hold up neither repair nor a roll", function()
    local run = play({ backup = { s3 = S3, schedules = map(), maxAge = "10m" } }, {
      { wait = 120 },
      command("repository", { down = true }),
      ask("backup", nil, { operation = { phase = "Failed" } }),
      { delete = "Pod/db-1", expect = { created = { "db-1" } } },
      set({ image = "pg:2" }, { ready = true, disrupted = { "db-1", "db-2", "db-0" } }),
      { wait = 600 },
    })
    assert.equal("ArchiveFailing", condition(run, "Archiving").reason)
    assert.equal("BackupOverdue", condition(run, "BackedUp").reason)
    cli.assert_contains(condition(run, "BackedUp").message, "unable to connect")
  end)

  for down, passed in pairs({ [false] = true, [true] = false }) do
    it(("are verified in scratch objects that go afterwards: %s"):format(passed), function()
      local run = play({ backup = BACKUP }, {
        { wait = 120 },
        command("repository", { down = down }),
        ask("verify", nil, { created = { "db-verify" }, pods = { "db-0", "db-1", "db-2" } }),
      })
      assert.equal(passed, run:get(PARENT).status.backup.verified.passed)
      assert.is_nil(run:get("PersistentVolumeClaim/db-verify"))
    end)
  end
end)

describe("a restore", function()
  local restore = { s3 = S3, path = "/default/db", targetTime = "2025-01-01 00:30:00.5+01" }

  it("is for the first instance alone, which may not initdb", function()
    local run = play({ restore = restore }, {})
    local pod = run:get("Pod/db-1")
    assert.is_true(run.models.db.restored)
    assert.equal("", run:get("ConfigMap/db-pgbackrest").data.founder)
    assert.is_nil(json.decode(pod.metadata.annotations["postgres.neap.dev/patroni"]).bootstrap)
    cli.assert_contains(json.encode(pod.spec.initContainers), "2024-12-31 23:30:00.5+00")
  end)

  it("never gets its source as its archive, also once the field is gone", function()
    local refused = { degraded = "the repository that the cluster is restored from" }
    play({ instances = 1, restore = restore }, {
      set({ backup = BACKUP }, refused),
      set({ restore = testing.null }, refused),
      set({ backup = { path = "/other" } }, { ready = true }),
    })
  end)
end)

describe("roles", function()
  it("are applied once, and again for a new password or a new primary", function()
    local secret = "Secret/db-role-a"
    local run = play({ roles = { { name = "a" } }, databases = { { name = "a b", owner = "a" } } }, {
      { wait = 60, expect = { writes = 0 } },
      { patch = { data = { password = "QC8=" } }, target = secret },
    })
    local scripts = run.models.db.scripts
    assert.is_true(scripts == 2 or scripts == 3, scripts)
    assert.equal(2, play({ roles = { { name = "a" } } }, { { primary = "db-1" } }).models.db.scripts)
  end)

  it("that PostgreSQL refuses are Degraded, and hold up no roll", function()
    play({}, {
      command("sql", { error = "no such extension" }),
      briefly(set({ databases = { { name = "a" } } }, { degraded = "no such extension" }), 30),
      briefly(set({ image = "pg:2" }, { disrupted = { "db-1", "db-2", "db-0" } }), 120),
      command("sql", {}),
      { wait = 600, expect = { ready = true } },
    })
  end)
end)

describe("the pooler", function()
  local roll = set({ image = "pg:2" }, { disrupted = { "db-1", "db-2", "db-0" } })

  it("is paused for a roll's switchover and for one on request, and is not restarted", function()
    local run = play({ pooler = map() }, { roll, ask("switchover") })
    assert.same({ 2, 0 }, { run.models.db.switchovers, run.models.db.dropped })
  end)

  it("cannot be paused in session mode", function()
    assert.equal(2, play({ pooler = { mode = "session" } }, { roll }).models.db.dropped)
  end)

  it("holds up no switchover if it does not answer", function()
    play({ pooler = map() }, {
      briefly({ hang = "db-pooler-0" }, 0),
      briefly(ask("switchover", { to = "db-1" }, { primary = "db-1" }), 90),
      { recover = "db-pooler-0" },
    })
  end)
end)

describe("parameters", function()
  it("may be booleans and decimals", function()
    local run = play({ instances = 1, parameters = { jit = false, random_page_cost = 1.1 } }, {})
    local stored =
      json.decode(run:get("ConfigMap/db-config").metadata.annotations.config).postgresql.parameters
    assert.same({ "off", "1.1" }, { stored.jit, stored.random_page_cost })
  end)

  it("that PostgreSQL does not take are refused", function()
    play({}, {
      command("reject", { parameter = "work_men" }),
      set(
        { parameters = { work_men = "8MB" } },
        { degraded = "spec.parameters.work_men: PostgreSQL says: unrecognized" }
      ),
    })
  end)

  it("of an extension get their restart", function()
    play({}, {
      command("static", { parameter = "cron.database_name" }),
      set(
        { parameters = { ["cron.database_name"] = "a" } },
        { disrupted = { "db-1", "db-2" }, primary = "db-1" }
      ),
    })
  end)

  it("that lower a limit restart the primary in place, once that is approved", function()
    local run = play({ pooler = map() }, {
      steps.annotate(PARENT, "neap.dev/approval", "primary"),
      set({ parameters = { max_connections = 50 } }),
      { approve = true, expect = { waiting = "waits for an approval" } },
      { approve = true, expect = { disrupted = { "db-0", "db-2" } } },
    })
    assert.same({ 50, 1, 0 }, { run.models.db.limit, run.models.db.restarts, run.models.db.dropped })
    assert.same({}, condition(run, "PendingRestart"))
  end)
end)

describe("an image of another major version", function()
  it("stops at the first replica, with the reason", function()
    play({}, {
      command("version", { image = "pg:2", major = 16 }),
      briefly(
        set({ image = "pg:2" }, { degraded = "PostgreSQL 16, and its data is of 15", disrupted = { "db-1" } }),
        60
      ),
      set({ image = "pg:1" }, { ready = true, disrupted = { "db-1" } }),
    })
  end)
end)

describe("TLS", function()
  it("renews for two years, and restarts nothing", function()
    local run = play(
      { tls = map(), pooler = map() },
      { { wait = "2y", expect = { ready = true, disrupted = {} } } }
    )
    assert.is_true(run:get("Secret/db-0-tls").metadata.annotations["pki.neap.dev/changed"] > "2026-10")
  end)
end)
