-- What is known of the archive and the backups, as conditions, metrics and status. It never asks the repository.
local neap = require("neap")
local duration = require("neap.duration")
local repository = require("backup.repository")
local shell = require("shell")
local store = require("store")

local watch = { PLACE = "postgres.neap.dev/repository" }

---@class postgres.BackupRecord
---@field place string
---@field archives? boolean A primary has had this repository.
---@field since? integer When it was first seen, while it has no backup.
---@field last? { name: string, finishedAt: string }
---@field oldest? string The window of recovery starts here.
---@field newest? string And it ends here.
---@field failed? string Why the last attempt did.
---@field verified? { finishedAt: string, seconds: integer, passed: boolean, message: string }

local SCRIPT = [[
notes=$PGDATA.archive
[ ! -d "$notes" ] || echo "commit $(cat "$notes/commit" 2>/dev/null)"
[ ! -e "$notes/error" ] || cat "$notes/error" >&2
[ -z "$(find "$PGDATA/pg_wal/archive_status" -name '*.ready' -mmin +2)" ] ||
  echo 'WAL has waited for over 2 minutes' >&2
]]

---@param ctx neap.Context
---@return postgres.BackupRecord
function watch.record(ctx)
  local place = repository.place(ctx, ctx.spec.backup)
  ctx.memory.backup = (ctx.memory.backup or {}).place == place and ctx.memory.backup or { place = place }
  return ctx.memory.backup
end

---@param ctx neap.Context
---@return neap.Object? pod The primary's, if it has the present repository.
function watch.archiver(ctx)
  local primary = store.primary_pod(ctx)
  return primary and primary.metadata.annotations[watch.PLACE] == watch.record(ctx).place and primary or nil
end

---@param ctx neap.Context
---@param record postgres.BackupRecord
local function judge_archive(ctx, record)
  local primary = watch.archiver(ctx)
  local answer = primary and ctx:exec(shell.command(primary, "archive-state", SCRIPT))
  if not answer then
    local message = "no primary that archives can be asked"
    return ctx:condition({ type = "Archiving", status = "Unknown", reason = "NoAnswer", message = message })
  end
  local day, time = answer.stdout:match("^commit (%S+) (%S+)")
  local commit, failing = day and ("%sT%sZ"):format(day, time), answer.stderr ~= ""
  if commit and record.oldest and commit > (record.newest or record.oldest) then
    record.newest = commit
  end
  record.archives = true
  ctx:gauge("archive_failing", failing and 1 or 0)
  ctx:condition({
    type = "Archiving",
    status = not failing and (answer.stdout ~= "" or "Unknown"),
    reason = failing and "ArchiveFailing" or answer.stdout ~= "" and "Working" or "NothingArchived",
    message = failing and shell.complaint(answer) or nil,
  })
end

---@param ctx neap.Context
---@param record postgres.BackupRecord
local function judge_backups(ctx, record)
  local spec, last = ctx.spec.backup, record.last and neap.time(record.last.finishedAt)
  local age = spec.maxAge or spec.schedules and "8d" or "36h"
  record.since = not last and (record.since or ctx:now()) or nil
  local overdue = ctx.spec.instances > 0 and ctx:reached((last or record.since) + duration.seconds(age))
  ctx:gauge("backup_overdue", overdue and 1 or 0)
  if last then
    ctx:gauge("last_backup_timestamp_seconds", last)
  end
  local reason = overdue and "BackupOverdue" or record.failed and "BackupFailed" or not last and "NoBackup"
  local message = record.failed or overdue and ("there is no backup of the last %s"):format(age) or nil
  ctx:condition({ type = "BackedUp", status = not reason, reason = reason or "Recent", message = message })
end

---@param ctx neap.Context
function watch.report(ctx)
  local record = watch.record(ctx)
  if ctx.spec.instances > 0 then
    judge_archive(ctx, record)
  end
  judge_backups(ctx, record)
  local verified = record.verified
  if verified then
    local reason = verified.passed and "Restored" or "VerificationFailed"
    ctx:condition({
      type = "BackupVerified",
      status = verified.passed,
      reason = reason,
      message = verified.message,
    })
    ctx:gauge("backup_verification_failing", verified.passed and 0 or 1)
    ctx:gauge("backup_verification_seconds", verified.seconds)
  end
end

---@param ctx neap.Context
---@return table?
function watch.status(ctx)
  local record = ctx.memory.backup
  return record
    and record.last
    and {
      last = record.last,
      recoverableFrom = record.oldest,
      recoverableUntil = record.newest and record.newest >= record.oldest and record.newest or nil,
      verified = record.verified,
    }
end

return watch
