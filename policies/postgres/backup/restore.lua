-- A new cluster from a repository. The first instance restores before Patroni starts, which is not allowed to initdb.
local neap = require("neap")
local access = require("access")
local repository = require("backup.repository")
local shell = require("shell")
local store = require("store")
local workload = require("neap.workload")

local restore = {}

restore.schema = {
  type = "object",
  description = "Starts a new cluster from another's backups. It only reads them.",
  required = { "path" },
  properties = repository.properties({
    targetTime = {
      type = "string",
      description = "Such as 2025-01-31T12:00:00Z. By default, the archive's end.",
    },
  }),
}

---@param text string
---@return string? target As pgBackRest and PostgreSQL both read it.
---@return integer? seconds
local function target_of(text)
  local day, time, fraction, zone = text:match("^(%d+%-%d+%-%d+)[T ](%d+:%d+:%d+)(%.?%d*) ?(.+)$")
  zone = zone and zone:gsub("^UTC$", "Z"):gsub("^([+-]%d%d)$", "%1:00"):gsub("^([+-]%d%d)(%d%d)$", "%1:%2")
  local seconds = day and neap.time(("%sT%s%s"):format(day, time, zone))
  return seconds and neap.timestamp(seconds):gsub("T", " "):gsub("Z", fraction:sub(1, 7) .. "+00") or nil,
    seconds
end

---@param ctx neap.Context
---@return boolean
local function runs_without_it(ctx)
  for _, pod in ipairs(not ctx.memory.source and store.initialized(ctx) and ctx:children("v1/Pod") or {}) do
    if pod.metadata.labels["neap.dev/set"] == ctx.name and not shell.has_volume(pod, "restore") then
      return true
    end
  end
  return false
end

---@param ctx neap.Context
function restore.check(ctx)
  local spec = ctx.spec.restore
  if spec then
    repository.check(ctx, "restore")
    if spec.targetTime and not target_of(spec.targetTime) then
      ctx:refuse("spec.restore.targetTime: must be a time with its zone, such as 2025-01-31T12:00:00Z")
    elseif spec.targetTime and not ctx:reached(select(2, target_of(spec.targetTime))) then
      ctx:refuse("spec.restore.targetTime: is in the future; leave it out to restore to the archive's end")
    elseif runs_without_it(ctx) then
      ctx:refuse("spec.restore: this cluster has data already; restore into a new one")
    end
  end
  local place = ctx.spec.backup and repository.place(ctx, ctx.spec.backup)
  if place and (place == ctx.memory.source or spec and place == repository.place(ctx, spec)) then
    ctx:refuse(
      "spec.backup.path: this is the repository that the cluster is restored from; give another path"
    )
  end
end

---@param ctx neap.Context
---@param main table The instance's container.
---@return table? pod What it adds to an instance's.
function restore.pod(ctx, main)
  if not ctx.spec.restore then
    return nil
  end
  local container, volumes = repository.access(ctx, "restore")
  local secret, time = access.secret_name(ctx), ctx.spec.restore.targetTime
  container = neap.merge(container, {
    name = "restore",
    image = main.image,
    imagePullPolicy = main.imagePullPolicy,
    command = { "/etc/repository/restore" },
    env = {
      main.env[1],
      { name = "TARGET", value = time and target_of(time) },
      workload.field_env("MEMBER", "metadata.name"),
      workload.secret_env("SUPERUSER_PASSWORD", secret, "password"),
      workload.secret_env("REPLICATION_PASSWORD", secret, "replication-password"),
    },
    resources = main.resources,
    securityContext = main.securityContext,
    volumeMounts = main.volumeMounts,
  })
  return { spec = { initContainers = { container }, volumes = volumes } }
end

---@param m neap.Member
---@return string?
local function failure_of(m)
  for _, status in ipairs(m.pod and (m.pod.status or {}).initContainerStatuses or {}) do
    local ended = (status.state or {}).terminated or (status.lastState or {}).terminated or {}
    if status.name == "restore" and ended.exitCode ~= 0 then
      return (ended.message or ""):match("^neap: ([^\n]+)")
    end
  end
  return nil
end

---Only while no claim has held data, so that a backup never takes the place of newer rows.
---@param ctx neap.Context
---@param set neap.Set
---@return string? founder The member that is to restore.
function restore.follow(ctx, set)
  local founder = ctx.spec.restore and set.founding and set.members[1] or nil
  local failure = founder and failure_of(founder)
  if founder then
    ctx.memory.source = repository.place(ctx, ctx.spec.restore)
  end
  if failure then
    ctx:condition({ type = "Degraded", status = true, reason = "RestoreFailed", message = failure })
  end
  return founder and founder.name
end

return restore
