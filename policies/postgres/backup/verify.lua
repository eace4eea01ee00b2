-- The operation `verify`: a Pod restores the last backup into a scratch claim, replays the archive, and runs a query.
local neap = require("neap")
local access = require("access")
local duration = require("neap.duration")
local repository = require("backup.repository")
local watch = require("backup.watch")
local workload = require("neap.workload")

local verify = {}

verify.schema = {
  type = "object",
  description = "Proves the backups by restoring them.",
  properties = {
    schedule = { type = "string", description = "A cron line; Sundays at 4:00 by default." },
    query = { type = "string", maxLength = 16384, description = "It fails with an error, no row, or false." },
    database = { type = "string", maxLength = 63, description = "postgres by default." },
    timeout = duration.schema("12h by default."),
  },
}

-- What the Pod shares with the instances', from `spec.pod`.
local INHERITED = { "imagePullSecrets", "nodeSelector", "tolerations", "securityContext" }

---@param ctx neap.Context
---@param name string
---@param settings table
---@return neap.Object[]
local function objects(ctx, name, settings)
  local container, volumes = repository.access(ctx, "backup")
  container = neap.merge(container, {
    name = "verify",
    image = ctx.spec.image,
    imagePullPolicy = ctx.spec.imagePullPolicy,
    command = { "/etc/repository/verify" },
    env = {
      { name = "PGDATA", value = "/var/lib/postgresql/data/pgdata" },
      { name = "QUERY", value = neap.base64.encode(settings.query or "select true") },
      { name = "DATABASE", value = (settings.database or "postgres"):gsub("%$", "$$") },
    },
    resources = ctx.spec.resources,
    securityContext = workload.restricted(),
    volumeMounts = {
      { name = "data", mountPath = "/var/lib/postgresql/data" },
      { name = "sockets", mountPath = "/run/postgresql" },
    },
  })
  table.insert(volumes, { name = "data", persistentVolumeClaim = { claimName = name } })
  table.insert(volumes, { name = "sockets", emptyDir = {} })
  local spec = {
    restartPolicy = "Never",
    serviceAccountName = access.account_name(ctx),
    automountServiceAccountToken = false,
    enableServiceLinks = false,
    terminationGracePeriodSeconds = 1,
    securityContext = workload.run_as(999, ctx.spec.fixedIds),
    containers = { container },
    volumes = volumes,
  }
  for _, key in ipairs(INHERITED) do
    spec = neap.merge(spec, { [key] = ((ctx.spec.pod or {}).spec or {})[key] })
  end
  local head = { apiVersion = "v1", metadata = { name = name }, neap = { update = "manual" } }
  local claim = workload.claim(name, ctx.spec.storage, "spec.storage")
  return {
    neap.merge(head, { kind = "PersistentVolumeClaim", spec = claim.spec }),
    neap.merge(head, { kind = "Pod", spec = spec }),
  }
end

---@param pod neap.Object
---@return boolean? passed Nil while it runs.
---@return string? message
local function outcome(pod)
  local status = pod.status or {}
  local ended = (((status.containerStatuses or {})[1] or {}).state or {}).terminated or {}
  local said = (ended.message or ""):match("[^\n]*")
  said = said:sub(1, (select(2, utf8.len(said)) or 0) - 1)
  if status.phase == "Succeeded" then
    return true, said == "" and "the query has passed" or ("the query gave " .. said)
  elseif status.phase == "Failed" then
    return false,
      said:match("^neap: (.*)") or ("its Pod failed: " .. (ended.reason or status.reason or "Error"))
  end
  return nil
end

---@param ctx neap.Context
---@param op neap.Operation
---@return neap.Object[]?
local function run(ctx, op)
  if not (ctx.spec.backup and watch.record(ctx).last) then
    return op:fail("there is no backup")
  end
  local name, settings = ctx.name .. "-verify", ctx.spec.backup.verify or {}
  local timeout, passed, message = settings.timeout or "12h", nil, nil
  local pod = ctx:get("v1/Pod", name)
  if pod and not pod.metadata.deletionTimestamp then
    passed, message = outcome(pod)
  end
  if passed == nil and not ctx:reached(op.started + duration.seconds(timeout)) then
    op:progress("restoring in the Pod " .. name)
    return objects(ctx, name, settings)
  end
  message = message or ("the restore has not ended within %s"):format(timeout)
  local seconds = ctx:now() - op.started
  watch.record(ctx).verified =
    { finishedAt = neap.timestamp(ctx:now()), seconds = seconds, passed = passed == true, message = message }
  return (passed and op.succeed or op.fail)(op, message, { seconds = seconds })
end

verify.operation =
  { description = "Restores the last backup into a scratch claim, and runs a query on it.", run = run }

return verify
