-- The operation `backup`. pgBackRest runs detached in the primary's Pod, so it outlives the controller.
local neap = require("neap")
local shell = require("shell")
local watch = require("backup.watch")

local ATTEMPTS, PAUSE = 3, 20

local START = [[
folder=/run/postgresql/backups/$1
mkdir -p "$folder" && exec 9>"$folder/lock" || exit
[ ! -e "$folder/done" ] && [ ! -e "$folder/failed" ] && flock -w 1 9 || exit 0
find /run/postgresql/backups -mindepth 1 -maxdepth 1 ! -name "$1" -exec rm -r {} +
setsid /etc/repository/backup "$folder" "$2" "$3" </dev/null >/dev/null 2>&1 &
]]

-- Of what `pgbackrest info` says, only each backup's label and times: the whole grows with the square of their number.
local STATE = [[
cd "/run/postgresql/backups/$1" 2>/dev/null || exit 0
if ! flock -n -s lock true; then echo running
elif [ -e failed ]; then echo failed; cat failed >&2
elif [ -e done ]; then echo done; grep -o '"label":"[^"]*"\|"stop":[0-9][0-9]*' done | sed -n '1,2p; x; ${p;x;p}'
fi
]]

---@param ctx neap.Context
---@param op neap.Operation
---@param said string
local function succeed(ctx, op, said)
  local record = watch.record(ctx)
  local label, stop = said:match('.*"label":"([^"]*)"\n"stop":(%d+)')
  record.last = { name = label, finishedAt = neap.timestamp(tonumber(stop) or 0) }
  record.oldest, record.failed = neap.timestamp(tonumber(said:match('"stop":(%d+)')) + 1), nil
  op:succeed(("%s is in the repository"):format(label), { name = label, seconds = ctx:now() - op.started })
end

---@param ctx neap.Context
---@param op neap.Operation
---@param why string
local function retry(ctx, op, why)
  local failures = (op.state.failures or 0) + 1
  op.state.failures, op.state.pod, op.state.after = failures, nil, ctx:now() + PAUSE
  op:progress("trying again, since " .. why)
  if failures == ATTEMPTS then
    watch.record(ctx).failed = why
    op:fail(why)
  end
end

---@param ctx neap.Context
---@param op neap.Operation
local function run(ctx, op)
  if not ctx.spec.backup or ctx.spec.instances == 0 then
    return op:fail(ctx.spec.backup and "the cluster is hibernating" or "the cluster has no spec.backup")
  end
  local primary = watch.archiver(ctx)
  if not primary then
    return op:progress("waiting for a primary that archives")
  elseif op.state.pod and op.state.pod ~= primary.metadata.uid then
    return retry(ctx, op, "the primary has changed")
  elseif op.state.after and not ctx:reached(op.state.after) then
    return
  end
  op.state.pod = primary.metadata.uid
  local id = ("%s-%d"):format(neap.hash({ op.id, op.started }):sub(1, 12), op.state.failures or 0)
  local answer = ctx:exec(shell.command(primary, "backup-state", STATE, { id }))
  local state = answer and answer.stdout:match("^%l*")
  if answer and state == "done" then
    return succeed(ctx, op, answer.stdout)
  elseif answer and state == "failed" then
    return retry(ctx, op, "pgBackRest says: " .. shell.complaint(answer))
  elseif state == "" then
    local arguments = { id, op.args.type, tostring(ctx.spec.backup.keep or 2) }
    local exec = shell.command(primary, "backup", START, arguments)
    ctx:act({ key = id, reason = ("start a %s backup"):format(op.args.type), exec = exec })
  end
  op:progress("backing up " .. primary.metadata.name)
  ctx:requeue(ctx:now() - op.started < 60 and 2 or 10)
end

return {
  description = "Takes a backup of the primary.",
  args = { properties = { type = { type = "string", enum = { "full", "diff", "incr" }, default = "full" } } },
  run = run,
}
