-- Backups with pgBackRest: what they add to the spec and to an instance, and the component that looks after them.
local neap = require("neap")
local duration = require("neap.duration")
local repository = require("backup.repository")
local restore = require("backup.restore")
local scripts = require("backup.scripts")
local take = require("backup.take")
local verify = require("backup.verify")
local watch = require("backup.watch")
local workload = require("neap.workload")

local backup = { status = watch.status }

local SCHEDULES = { full = "0 1 * * Sun", diff = "0 1 * * Mon-Sat" }
local CRON = { type = "string", description = "A cron line." }

backup.schema = {
  restore = restore.schema,
  backup = {
    type = "object",
    description = "Archives WAL and takes backups, by default under /NAMESPACE/NAME.",
    properties = repository.properties({
      schedules = {
        type = "object",
        description = "By default at 1:00: full on Sundays, and diff on other days.",
        properties = { full = CRON, diff = CRON, incr = CRON },
      },
      timeZone = { type = "string", description = "Of the schedules; UTC by default." },
      keep = { type = "integer", minimum = 1, maximum = 9999, description = "Full backups; 2 by default." },
      maxAge = duration.schema("When a backup is overdue: 36h by default, and 8d with your own schedules."),
      seedReplicas = { type = "boolean", description = "New replicas start from the last backup." },
      verify = verify.schema,
    }),
  },
}

---@param ctx neap.Context
function backup.check(ctx)
  if ctx.spec.backup then
    repository.check(ctx, "backup")
  end
  restore.check(ctx)
end

---Replicas archive too. Otherwise what a primary had yet to archive when it died would be a gap.
---@param ctx neap.Context
---@return table configuration For Patroni.
function backup.configuration(ctx)
  local spec = ctx.spec.backup
  local postgresql = spec
    and {
      parameters = { archive_mode = "always", archive_command = '/etc/repository/pgbackrest-archive "%p"' },
    }
  if spec and spec.seedReplicas then
    postgresql.create_replica_methods = { "seed", "basebackup" }
    postgresql.seed = { command = "/etc/repository/seed", no_params = true }
    postgresql.recovery_conf = { restore_command = '/etc/repository/catchup %f "%p"' }
  end
  return { postgresql = postgresql, bootstrap = ctx.spec.restore and neap.null }
end

---@param ctx neap.Context
---@param main table The instance's container.
---@return table? pod What it adds to an instance's.
function backup.pod(ctx, main)
  if not ctx.spec.backup then
    return restore.pod(ctx, main)
  end
  local container, volumes = repository.access(ctx, "backup", true)
  container.name = main.name
  return neap.merge({
    metadata = { annotations = { [watch.PLACE] = repository.place(ctx, ctx.spec.backup) } },
    spec = { containers = { container }, volumes = volumes },
  }, restore.pod(ctx, main))
end

---It stays for as long as a member may need it, which is until the roll that turns backups off has ended.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Object?
function backup.files(ctx, set)
  if not (ctx.spec.backup or ctx.spec.restore) then
    return nil
  end
  local files = workload.config_map(
    ctx.name .. "-pgbackrest",
    neap.merge(scripts, { founder = restore.follow(ctx, set) or "" })
  )
  files.neap = { repair = true }
  return files
end

---A repository gets its first backup at once.
---@param ctx neap.Context
---@return table
local function schedules(ctx)
  local spec, record, list = ctx.spec.backup, ctx.memory.backup or {}, {}
  if not spec or ctx.spec.instances == 0 then
    return list
  end
  for kind, cron in pairs(spec.schedules or SCHEDULES) do
    list[kind] = { cron = cron, timeZone = spec.timeZone, operation = "backup", args = { type = kind } }
  end
  if record.archives and not (record.last or ctx.operations.backup) then
    list.first = { cron = record.failed and "*/15 * * * *" or "* * * * *", operation = "backup" }
  end
  if spec.verify then
    list.verify =
      { cron = spec.verify.schedule or "0 4 * * Sun", timeZone = spec.timeZone, operation = "verify" }
  end
  return list
end

---It has no objects and never waits, so it holds nothing up.
---@type neap.Component
backup.component = {
  desired = function(ctx)
    if ctx.spec.backup then
      watch.report(ctx)
    else
      ctx.memory.backup = nil
    end
    return {}
  end,
  operations = { backup = take, verify = verify.operation },
  schedules = schedules,
}

return backup
