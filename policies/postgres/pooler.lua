-- PgBouncer in front of the primary. Before a planned change of primary it is paused, so clients only wait.
local neap = require("neap")
local logins = require("logins")
local members = require("neap.members")
local pki = require("neap.pki")
local shell = require("shell")
local tls = require("tls")
local workload = require("neap.workload")

local pooler = { ROLE = { name = "neap_pooler", own = true } }

local CONFIGURATION = "postgres.neap.dev/pgbouncer"

-- Seconds: how long neap waits for a pause, and how often it pauses for one change of primary that does not come.
local PATIENCE, AGAIN = 30, 300

pooler.schema = {
  pooler = {
    type = "object",
    description = "Runs PgBouncer behind the Service NAME-pooler.",
    properties = {
      replicas = { type = "integer", minimum = 1, maximum = 16, description = "2 by default." },
      mode = { type = "string", enum = { "transaction", "session" }, description = "transaction by default." },
      poolSize = { type = "integer", minimum = 1, description = "For each role and database; 20 by default." },
      maxClients = { type = "integer", minimum = 1, description = "Of each replica; 1000 by default." },
      resources = workload.schema.resources(),
      pod = workload.schema.pod(),
    },
  },
}

---PgBouncer asks the client's own database for its password. The schema is made anew, so that nobody else owns it.
pooler.LOOKUP = [[
set search_path = pg_catalog, pg_temp;
drop schema if exists neap_pooler cascade;
create schema neap_pooler;
create function neap_pooler.lookup(wanted text) returns table (role text, verifier text)
  language sql security definer set search_path = pg_catalog, pg_temp as $$
  select rolname::text, rolpassword from pg_authid
  where rolname = wanted and rolcanlogin and rolname <> 'replicator' and coalesce(rolvaliduntil > now(), true) $$;
revoke all on function neap_pooler.lookup from public;
grant usage on schema neap_pooler to neap_pooler;
grant execute on function neap_pooler.lookup to neap_pooler;
do $$ begin execute format('grant connect on database %I to neap_pooler', current_database()); end $$;
]]

---@param ctx neap.Context
---@return string
local function set_name(ctx)
  return ctx.name .. "-pooler"
end

---@param ctx neap.Context
---@return neap.Object[]
local function pods(ctx)
  local found = {}
  for _, pod in ipairs(ctx:children("v1/Pod")) do
    found[#found + 1] = pod.metadata.labels["neap.dev/set"] == set_name(ctx) and pod or nil
  end
  return found
end

---@param ctx neap.Context
---@return string
local function configuration(ctx)
  local spec, encrypted = ctx.spec.pooler, ctx.spec.tls ~= nil
  local lines = { "[databases]", ("* = host=%s-rw port=5432"):format(ctx.name), "[pgbouncer]" }
  for key, value in pairs({
    listen_addr = "*",
    listen_port = 5432,
    unix_socket_dir = "/run/pgbouncer",
    auth_type = "scram-sha-256",
    auth_file = "/run/pgbouncer/users",
    auth_user = pooler.ROLE.name,
    auth_query = "select role, verifier from neap_pooler.lookup($1)",
    pool_mode = spec.mode or "transaction",
    default_pool_size = spec.poolSize or 20,
    max_client_conn = spec.maxClients or 1000,
    ignore_startup_parameters = "extra_float_digits",
    server_login_retry = 1,
    server_connect_timeout = 5,
    log_connections = 0,
    log_disconnections = 0,
    client_tls_sslmode = encrypted and "require" or "disable",
    client_tls_cert_file = encrypted and tls.FOLDER .. "/tls.crt" or nil,
    client_tls_key_file = encrypted and tls.FOLDER .. "/tls.key" or nil,
    server_tls_sslmode = encrypted and "verify-ca" or "prefer",
    server_tls_ca_file = encrypted and tls.FOLDER .. "/ca.crt" or nil,
  }) do
    table.insert(lines, ("%s = %s"):format(key, value))
  end
  return table.concat(lines, "\n") .. "\n"
end

-- PgBouncer reads its list of users again when that changes.
local START = [[
command -v /usr/sbin/pgbouncer >/dev/null || { echo 'neap: the image has no PgBouncer' >/dev/termination-log; exit 1; }
cd /run/pgbouncer
list() {
  printf '"neap_pooler" "%s"\n' "$(sed 's/"/""/g' /etc/pooler/password)" >users.new
  cmp -s users.new users || mv users.new users
}
list
while sleep 10; do list; done &
exec /usr/sbin/pgbouncer /etc/neap/pgbouncer.ini
]]

---@param ctx neap.Context
---@return table
local function own_pod(ctx)
  local field = { fieldPath = ("metadata.annotations['%s']"):format(CONFIGURATION) }
  local container = {
    name = "pgbouncer",
    command = { "sh", "-c", START },
    ports = { { name = "postgres", containerPort = 5432 } },
    resources = ctx.spec.pooler.resources,
    readinessProbe = { tcpSocket = { port = "postgres" }, periodSeconds = 2 },
    securityContext = workload.restricted(),
    volumeMounts = {
      { name = "configuration", mountPath = "/etc/neap", readOnly = true },
      { name = "login", mountPath = "/etc/pooler", readOnly = true },
      { name = "run", mountPath = "/run/pgbouncer" },
    },
  }
  return {
    metadata = {
      labels = { ["app.kubernetes.io/name"] = "pgbouncer", ["app.kubernetes.io/instance"] = ctx.name },
      annotations = { [CONFIGURATION] = configuration(ctx) },
    },
    spec = {
      automountServiceAccountToken = false,
      enableServiceLinks = false,
      securityContext = workload.run_as(999, ctx.spec.fixedIds),
      affinity = workload.spread(members.selector(set_name(ctx))),
      containers = { container },
      volumes = {
        {
          name = "configuration",
          downwardAPI = { items = { { path = "pgbouncer.ini", fieldRef = field } } },
        },
        { name = "login", secret = { secretName = logins.secret_name(ctx, pooler.ROLE.name) } },
        { name = "run", emptyDir = { medium = "Memory" } },
      },
    },
  }
end

---A restart would close the clients' connections. So the image is no part of the revision, and comes with the next.
---@param ctx neap.Context
---@return neap.Improvement
local function image(ctx)
  local shared = (ctx.spec.pod or {}).spec or {}
  local source =
    { image = ctx.spec.image, policy = ctx.spec.imagePullPolicy, secrets = shared.imagePullSecrets }
  return {
    name = "image-" .. neap.hash(source):sub(1, 8),
    apply = function(pod)
      local main = pod.spec.containers[1]
      main.image, main.imagePullPolicy =
        main.image or ctx.spec.image, main.imagePullPolicy or ctx.spec.imagePullPolicy
      pod.spec.imagePullSecrets = pod.spec.imagePullSecrets or shared.imagePullSecrets
    end,
  }
end

local component = members.component({
  after = { "postgres", "roles" },
  name = set_name,
  size = function(ctx)
    return ctx.spec.pooler and ctx.spec.instances > 0 and (ctx.spec.pooler.replicas or 2) or 0
  end,
  member = function(ctx, m)
    if not ctx.spec.pooler then
      return nil
    end
    local overrides = { { field = "spec.pooler.pod", value = ctx.spec.pooler.pod } }
    local blueprint = { pod = own_pod(ctx), improvements = { image(ctx) } }
    blueprint = workload.blueprint(ctx, m, blueprint, { overrides = overrides })
    return pki.mount(ctx, m, blueprint, { folder = tls.FOLDER, names = pki.names(ctx, { set_name(ctx) }) })
  end,
  shared = function(ctx, set)
    return { workload.service(set_name(ctx), set:selector(), { postgres = 5432 }) }
  end,
})
component.operations.restart, component.hooks.operate = nil, nil

local desired, repair, finalize = component.desired, component.repair, component.finalize

---@param ctx neap.Context
---@return boolean
local function has_set(ctx)
  return (ctx.memory.members or {})[set_name(ctx)] ~= nil
end

---Without `spec.pooler` the set hibernates, and is then forgotten.
---@param ctx neap.Context
---@return neap.Object[]
function component.desired(ctx)
  if ctx.spec.pooler or has_set(ctx) and pods(ctx)[1] then
    return desired(ctx)
  elseif has_set(ctx) then
    ctx.memory.members[set_name(ctx)], ctx.memory.paused = nil, nil
  end
  return {}
end

---@param ctx neap.Context
---@return neap.Object[]
function component.repair(ctx)
  return has_set(ctx) and assert(repair)(ctx) or {}
end

---@param ctx neap.Context
---@return boolean
function component.finalize(ctx)
  return not has_set(ctx) or assert(finalize)(ctx)
end

pooler.component = component

-- Ends once the running transactions have. PgBouncer resumes by itself when its Service leads to a primary that has
-- started or been promoted since, or after a minute, so no client depends on neap for that.
local PAUSE = [[
cd /run/pgbouncer
console() { psql -X -q -h /run/pgbouncer -U pgbouncer -d pgbouncer -c "$1"; }
primary() {
  PGPASSWORD=$(cat /etc/pooler/password) PGCONNECT_TIMEOUT=2 psql -X -At -h "$1" -U neap_pooler -d postgres -c \
    "select pg_postmaster_start_time() where not pg_is_in_recovery()"
}
exec 9>pause.lock
flock -n 9 || exit 0
old=$(primary "$1") || exit
(
  end=$(($(date +%s) + 60))
  until new=$(primary "$1") && [ -n "$new" ] && [ "$new" != "$old" ] || [ "$(date +%s)" -gt "$end" ]; do sleep 0.5; done
  console RESUME
) </dev/null >/dev/null 2>&1 &
console PAUSE
]]

---@param ctx neap.Context
---@param occasion string Names the change of primary.
---@return boolean proceed Every replica is paused, or it has been tried for long enough.
function pooler.pause(ctx, occasion)
  if not ctx.spec.pooler or ctx.spec.pooler.mode == "session" then
    return true
  end
  local state = ctx.memory.paused
  if not state or state.occasion ~= occasion or ctx:now() > state.since + AGAIN then
    state = { occasion = occasion, since = ctx:now() }
    ctx.memory.paused = state
  end
  local done = true
  for _, pod in ipairs(not state.done and pods(ctx) or {}) do
    if workload.ready_since(pod) then
      local exec = shell.command(pod, "pause", PAUSE, { ctx.name .. "-rw" })
      exec.timeout = 15
      local key = ("pause/%s/%d"):format(pod.metadata.uid, state.since)
      local result = ctx:act({ key = key, reason = "clients are to wait for the next primary", exec = exec })
      done = done and result ~= nil
    end
  end
  state.done = state.done or done or ctx:reached(state.since + PATIENCE) or nil
  return state.done == true
end

return pooler
