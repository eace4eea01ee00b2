-- An instance's Pod. Patroni's own configuration travels in an annotation, so it belongs to the revision.
local neap = require("neap")
local access = require("access")
local backup = require("backup")
local members = require("neap.members")
local monitoring = require("monitoring")
local parameters = require("parameters")
local store = require("store")
local tls = require("tls")
local workload = require("neap.workload")

local pod = {}

local VOLUME = "/var/lib/postgresql/data"
local DATA = VOLUME .. "/pgdata"
local SOCKETS = "/run/postgresql"
local CONFIGURATION = "postgres.neap.dev/patroni"

-- Mounting with fsGroup can make the folder group-writable, which PostgreSQL refuses.
local START = 'if [ -d "$PGDATA" ]; then chmod 0700 "$PGDATA"; fi; exec patroni /etc/neap/patroni.yaml'

-- initdb fails obscurely for a user that the image does not know.
local CHECK_USER = 'id -un >/dev/null 2>&1 || echo "neap: the image has no user $(id -u); '
  .. 'set the ids in spec.pod.spec.securityContext" | tee /dev/termination-log >&2; '

-- Patroni sometimes hangs on SIGTERM after it has stopped PostgreSQL, and would use up the whole grace period,
-- which is long for PostgreSQL's sake. This ends it 20 seconds later, if the container has its own processes.
local WATCHDOG = [[
grep -q patroni /proc/1/cmdline || exit 0
(
  idle=0
  while [ "$idle" -lt 20 ]; do
    sleep 1
    if [ -e "$PGDATA/postmaster.pid" ]; then idle=0; else idle=$((idle + 1)); fi
  done
  kill -KILL -1
) </dev/null >/dev/null 2>&1 &
]]

---@param ctx neap.Context
---@param own table Parameters.
---@return table
local function configuration(ctx, own)
  local plain = {
    scope = ctx.name,
    kubernetes = {
      labels = store.labels(ctx),
      scope_label = store.SCOPE_LABEL,
      role_label = store.ROLE_LABEL,
      leader_label_value = "master", -- the only value that Patroni 3.0 can write
    },
    restapi = { listen = "*:8008", authentication = { username = "patroni" } },
    bootstrap = { initdb = { { encoding = "UTF8" }, "data-checksums" } },
    postgresql = {
      listen = "*:5432",
      data_dir = DATA,
      bin_dir = ctx.spec.patroni.binDir,
      pgpass = SOCKETS .. "/pgpass",
      use_unix_socket = true,
      use_unix_socket_repl = true,
      authentication = { superuser = { username = "postgres" }, replication = { username = "replicator" } },
      parameters = neap.merge(own, { unix_socket_directories = SOCKETS }),
      pg_hba = tls.hba(ctx),
    },
  }
  return neap.merge(plain, tls.configuration(ctx), backup.configuration(ctx))
end

---@param ctx neap.Context
---@return table[]
local function environment(ctx)
  local field = workload.field_env
  ---@param name string
  ---@param key string
  ---@return table
  local function secret(name, key)
    return workload.secret_env(name, access.secret_name(ctx), key)
  end
  return {
    { name = "PGDATA", value = DATA },
    field("PATRONI_NAME", "metadata.name"),
    field("PATRONI_KUBERNETES_NAMESPACE", "metadata.namespace"),
    field("PATRONI_KUBERNETES_POD_IP", "status.podIP"),
    { name = "PATRONI_POSTGRESQL_CONNECT_ADDRESS", value = "$(PATRONI_KUBERNETES_POD_IP):5432" },
    { name = "PATRONI_RESTAPI_CONNECT_ADDRESS", value = "$(PATRONI_KUBERNETES_POD_IP):8008" },
    { name = "PATRONI_RESTAPI_USERNAME", value = "patroni" },
    secret("PATRONI_RESTAPI_PASSWORD", "api-password"),
    secret("PATRONI_SUPERUSER_PASSWORD", "password"),
    secret("PATRONI_REPLICATION_PASSWORD", "replication-password"),
    { name = "PATRONICTL_CONFIG_FILE", value = "/etc/neap/patroni.yaml" },
  }
end

---@param ctx neap.Context
---@param path string
---@param period integer
---@param failures integer
---@return table
local function probe(ctx, path, period, failures)
  return {
    httpGet = { path = path, port = "patroni", scheme = ctx.spec.tls and "HTTPS" },
    periodSeconds = period,
    timeoutSeconds = 5,
    failureThreshold = failures,
  }
end

---@param ctx neap.Context
---@return table
local function container(ctx)
  return {
    name = "postgres",
    image = ctx.spec.image,
    imagePullPolicy = ctx.spec.imagePullPolicy,
    command = { "sh", "-c", START },
    env = environment(ctx),
    ports = { { name = "postgres", containerPort = 5432 }, { name = "patroni", containerPort = 8008 } },
    resources = ctx.spec.resources,
    readinessProbe = probe(ctx, "/readiness", 2, 3),
    livenessProbe = probe(ctx, "/liveness", 10, 9),
    lifecycle = { preStop = { exec = { command = { "sh", "-c", WATCHDOG } } } },
    securityContext = workload.restricted(),
    volumeMounts = {
      { name = "data", mountPath = VOLUME },
      { name = "patroni", mountPath = "/etc/neap", readOnly = true },
      { name = "sockets", mountPath = SOCKETS },
      { name = "shm", mountPath = "/dev/shm" },
    },
  }
end

---@param ctx neap.Context
---@return table
local function own_pod(ctx)
  local _, own, restarting = parameters(ctx)
  local file =
    { path = "patroni.yaml", fieldRef = { fieldPath = ("metadata.annotations['%s']"):format(CONFIGURATION) } }
  local main = container(ctx)
  local plain = {
    metadata = {
      labels = neap.merge(store.labels(ctx), {
        ["app.kubernetes.io/name"] = "postgres",
        ["app.kubernetes.io/instance"] = ctx.name,
      }),
      annotations = {
        [CONFIGURATION] = neap.json.encode(configuration(ctx, own)),
        ["postgres.neap.dev/parameters"] = next(restarting) and neap.hash(restarting),
        ["kubectl.kubernetes.io/default-container"] = "postgres",
      },
    },
    spec = {
      serviceAccountName = access.account_name(ctx),
      enableServiceLinks = false, -- a Service named patroni would turn into Patroni's settings
      terminationGracePeriodSeconds = 300,
      securityContext = workload.run_as(999, ctx.spec.fixedIds),
      affinity = workload.spread(store.labels(ctx)),
      containers = { main },
      volumes = {
        { name = "patroni", downwardAPI = { items = { file } } },
        { name = "sockets", emptyDir = {} },
        { name = "shm", emptyDir = { medium = "Memory" } },
      },
    },
  }
  local with_backup, with_exporter = backup.pod(ctx, main), monitoring.pod(ctx)
  return (with_backup or with_exporter) and neap.merge(plain, with_backup, with_exporter) or plain
end

---@param finished neap.Object
---@return table
local function main_container(finished)
  for _, candidate in ipairs(finished.spec.containers) do
    if candidate.name == "postgres" then
      return candidate
    end
  end
  return {}
end

---Each leaves alone what an override or an extension has set.
---@type neap.Improvement[]
local IMPROVEMENTS = {
  {
    -- From Patroni 4.1, /readiness fails on a replica that lags, or whose primary is down.
    name = "readiness",
    apply = function(finished)
      local request = (main_container(finished).readinessProbe or {}).httpGet or {}
      request.path = request.path == "/readiness" and "/read-only" or request.path
    end,
  },
  {
    name = "user-check",
    apply = function(finished)
      local command = main_container(finished).command or {}
      command[3] = command[3] == START and CHECK_USER .. START or command[3]
    end,
  },
  {
    -- Patroni writes its position in the WAL there, in each of its rounds.
    name = "heartbeat",
    apply = function(finished)
      finished.metadata.annotations =
        neap.merge({ ["neap.dev/heartbeat"] = "status" }, finished.metadata.annotations)
    end,
  },
}

---The Pod without improvements, whose hash is the revision.
---@param ctx neap.Context
---@return table
local function build(ctx)
  return workload.override(own_pod(ctx), ctx.spec.pod)
end

pod.build = build

---@param ctx neap.Context
---@param m neap.Member? Nil only checks `spec.pod`.
---@return neap.Blueprint
function pod.blueprint(ctx, m)
  local claims = { workload.claim("data", ctx.spec.storage, "spec.storage") }
  local blueprint = workload.blueprint(
    ctx,
    m,
    { pod = own_pod(ctx), claims = claims, improvements = IMPROVEMENTS },
    {
      overrides = { { field = "spec.pod", value = ctx.spec.pod } },
      data = { DATA },
    }
  )
  -- An extension may have replaced `build`, or may go on to change the Pod that overrides are compared with.
  if pod.build ~= build or ctx.spec.pod then
    blueprint.pod = pod.build(ctx)
  end
  return m and tls.mount(ctx, m, assert(members.get(ctx.name)), blueprint) or blueprint
end

return pod
