-- A cluster that the release made turns on TLS, roles, the pooler, monitoring and backups, under a client's writes.
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local postgres = require("spec.support.postgres")
local process = require("spec.support.process")
local s3 = require("spec.support.s3")
local wait = require("spec.support.wait")

local ODD = [[a"; drop table w; --]]
local ODD_DATABASE = [[d' \q host=x :y]]

-- Shakes hands with both Services five times a second, and prints each failure.
local VERIFIER = [[
import psycopg2, time
while True:
    for host in ("db-rw", "db-pooler"):
        try:
            psycopg2.connect(host=host, user="shop", sslmode="verify-full", sslrootcert="/ca/ca.crt").close()
            print("ok", flush=True)
        except psycopg2.Error as error:
            print("error", error, flush=True)
    time.sleep(0.2)
]]

describe("PostgreSQL for production #long", function()
  local db, image, server

  local function psql(uri, statement)
    return db.ns:run({
      "exec",
      "writer",
      "--",
      "env",
      "-u",
      "PGPASSWORD",
      "psql",
      "-w",
      uri,
      "-Atc",
      statement,
    })
  end

  local function run_client(name, command)
    local password = { secretKeyRef = { name = "db-role-shop", key = "password" } }
    local container = {
      name = name,
      image = image,
      command = command,
      env = { { name = "PGPASSWORD", valueFrom = password } },
      volumeMounts = { { name = "ca", mountPath = "/ca" } },
    }
    local volumes = { { name = "ca", secret = { secretName = "db-ca" } } }
    local spec = { containers = { container }, volumes = volumes, restartPolicy = "Never" }
    spec.terminationGracePeriodSeconds = 0
    db.ns:create({ apiVersion = "v1", kind = "Pod", metadata = { name = name }, spec = spec })
    db.ns:wait("pod/" .. name, "condition=Ready")
  end

  setup(function()
    local options = { timeout = 900, env = { HOME = os.getenv("NEAP_HOME") } }
    local release = process.output({ fs.root .. "/spec/compat/build-release" }, options):match("[^\n]+")
    image, server = cluster.image("patroni4"), s3.start()
    db = postgres.start(
      { instances = 2, image = image, synchronous = true },
      { program = release .. "/build/neap" }
    )
    db.patience = 480
    db:sql("db-0", "create table w ()")
    db.neap:stop()
    db.neap.options.program = neap.path
    db.neap:start()
  end)

  it("is turned on in one roll, and loses no row", function()
    db:set({
      tls = { notice = "90s" }, -- a client's kubelet needs that long
      hba = { "hostssl all barred all reject" },
      roles = { { name = "shop" }, { name = ODD, inRoles = { "shop" } }, { name = "barred" } },
      databases = {
        { name = "shop", owner = "shop" },
        { name = ODD_DATABASE, owner = ODD, extensions = { "pg_trgm" } },
      },
      pooler = { replicas = 2 },
      monitoring = {},
      backup = server:share(db.ns),
    })
    db:await_ready("db-1")
    db:note_gap("turning everything on")
    assert.same({ "db-1", "db-0" }, db.pods:deleted())
    db.ns:await_condition(postgres.PARENT, "BackedUp")
    assert.equal(
      "t",
      db:sql("db-1", "select bool_and(ssl) from pg_stat_ssl join pg_stat_replication using (pid)")
    )
    cli.assert_contains(db.ns:exec("db-0", { "patronictl", "list", "db" }), "Leader")
    local plain = db:secret("db-role-shop").uri:gsub("require", "disable")
    cli.assert_contains(psql(plain, "select").stderr, "no encryption")
    cli.assert_contains(psql(db:secret("db-role-barred").uri, "select").stderr, "rejects")
  end)

  it("takes odd names and passwords as text, and logs no password", function()
    local name =
      db.ns:kubectl("get", "secrets", "-o", "name"):match("secret/(db%-role%-a%-drop%-table%-w%-%x+)")
    local password = [[it's "new" \ :x $y @/#é]]
    local query = "select current_user, current_database(), similarity('a', 'a')"
    local old = db:secret(name).uri
    db.ns:patch("secret/" .. name, { stringData = { password = password } })
    for _, key in ipairs({ "uri", "pooler-uri" }) do
      wait.eventually(function()
        local uri = db:secret(name)[key]
        local result = psql(uri, query)
        cli.assert_contains(uri, "it%27s")
        assert.equal(("%s|%s|1\n"):format(ODD, ODD_DATABASE), result.stdout, result.stderr)
      end)
    end
    cli.assert_contains(psql(old, "select").stderr, "password authentication failed")
    assert.equal("0", db:sql("db-1", "select count(*) from w"))
    cli.assert_lacks(db.neap:log() .. db.ns:kubectl("logs", "db-1"), '"new"', "SCRAM-SHA-256$")
  end)

  it("reports an extension that is missing, and drops nothing whose entry is removed", function()
    db:set({ roles = { { name = "shop" } }, databases = { { name = "shop", extensions = { "no_such" } } } })
    cli.assert_contains(db.ns:await_condition(postgres.PARENT, "Degraded").message, '"no_such"')
    db:set({ databases = { { name = "shop", owner = "shop" } } })
    db:await_ready()
    assert.equal(
      "2",
      db:sql("db-1", "select count(*) from pg_roles where rolname = 'barred' or rolname like 'a%'")
    )
    assert.truthy(db.ns:get("secret/db-role-barred"))
  end)

  it("exports metrics under a role of its own", function()
    local script =
      "import urllib.request as r; print(r.urlopen('http://localhost:9187/metrics').read().decode())"
    wait.eventually(function()
      cli.assert_contains(db.ns:exec("db-0", { "python3", "-c", script }), "pg_stat_database_", "\npg_up 1")
    end)
    assert.equal("f", db:sql("db-1", "select rolsuper from pg_roles where rolname = 'neap_monitor'"))
  end)

  it("rolls through the pooler with no failed transaction", function()
    local script = "pgbench -i -q && exec pgbench -c 4 -R 50 -P 1 -T 3600"
    run_client("bench", { "env", "PGHOST=db-pooler", "PGUSER=shop", "sh", "-c", script })
    local function seconds()
      return select(2, db.ns:kubectl("logs", "bench"):gsub("progress: [%d.]+ s, [1-9]", ""))
    end
    wait.eventually(function()
      return seconds() > 0
    end)
    db:set({ image = cluster.image("patroni4", 2) })
    db:await_ready("db-0")
    local so_far = seconds()
    wait.eventually(function()
      return seconds() > so_far + 2
    end, 30)
    local log = db.ns:kubectl("logs", "bench")
    cli.assert_lacks(log, "aborted", "error")
    assert.is_nil(log:match("[1-9]%d* failed"))
    db.ns:delete("pod/bench")
    db:assert_rows()
  end)

  it("serves verify-full through a renewal and a change of CA, and restarts nothing", function()
    run_client("verifier", { "python3", "-c", VERIFIER })
    local pods = db.ns:watch("pods", "neap.dev/set")
    local function served()
      local script = "openssl s_client -starttls postgres -connect db-rw:5432 </dev/null | openssl x509"
      return db.ns:exec("writer", { "sh", "-c", script })
    end
    local first = served()
    db:set({ tls = { lifetime = "3m" } })
    wait.eventually(function()
      return served() ~= first
    end)
    db:set({ tls = { lifetime = "90d" } })
    db:await_ready()
    db:set({ tls = { caGeneration = 2 } })
    db:await_ready(nil, function()
      return db.ns:get("secret/db-ca-2") and not db.ns:get("secret/db-ca-1")
    end)
    local log = db.ns:kubectl("logs", "verifier")
    assert.is_nil(log:match("error[^\n]*"))
    print(("  note %d handshakes with verify-full"):format(select(2, log:gsub("ok", ""))))
    assert.same({}, pods:deleted())
    db:sql("db-0", "select pg_terminate_backend(pid) from pg_stat_replication")
    db:assert_rows()
    db:await_ready()
  end)
end)
