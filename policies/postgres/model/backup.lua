-- pgBackRest. A backup takes 20 s, and fails if its instance stops being the primary. A restore needs the repository.
--
-- Commands: `repository` {down}.
local neap = require("neap")
local shared = require("neap.models.shared")

local SECONDS, DOWN = 20, "ERROR: [049]: unable to connect to the repository"

---@type postgres.ModelPart
local backup = { scripts = {}, commands = {} }

---@param pod neap.ModelPod
---@return boolean
local function must_restore(pod)
  for _, files in pairs(pod.config) do
    if files.founder == pod.name then
      return true
    end
  end
  return false
end

function backup.started(state, pod)
  local node = (state.nodes or {})[pod.name]
  if pod.object.spec.containers[1].name == "verify" then
    state.verifier = { name = pod.name }
  elseif node and not state.disks[node.disk] and must_restore(pod) then
    node.unfit, state.restored = node.unfit or state.down, not state.down
  end
end

function backup.stopped(state, name)
  state.job = (state.job or {}).pod ~= name and state.job or nil
  state.verifier = (state.verifier or {}).name ~= name and state.verifier or nil
end

---@param state table
---@param clock neap.models.Clock
---@param epoch number
local function run_job(state, clock, epoch)
  local job = state.job
  if state.down or job.pod ~= state.primary then
    job.failed = state.down and DOWN or "ERROR: [056]: unable to find primary cluster"
  elseif shared.elapsed(clock, job, SECONDS) then
    job.done, state.backups, state.first =
      math.floor(epoch), (state.backups or 0) + 1, state.first or math.floor(epoch)
  end
end

function backup.step(state, view, clock, epoch)
  local job, verifier = state.job, state.verifier
  if job and epoch and not (job.done or job.failed) then
    run_job(state, clock, epoch)
  end
  if verifier then
    verifier.exit = verifier.exit or shared.elapsed(clock, verifier, SECONDS) and (state.down and 1 or 0)
    view.pods[verifier.name] = { ready = true, exit = verifier.exit }
  end
  if state.first and epoch and not state.down and state.archived ~= state.rows then
    state.archived, state.commit = state.rows, math.floor(epoch) + 2
  end
end

function backup.scripts.backup(state, pod, id)
  state.job = (state.job or {}).id == id and state.job or { id = id, pod = pod }
  return 0, ""
end

backup.scripts["backup-state"] = function(state, pod, id)
  local job = state.job
  if not job or job.id ~= id or job.pod ~= pod then
    return 0, ""
  elseif job.done then
    return 0,
      ('done\n"label":"1F"\n"stop":%d\n"label":"%dF"\n"stop":%d\n'):format(
        state.first,
        state.backups,
        job.done
      )
  end
  return 0, job.failed and "failed\n" or "running\n", job.failed
end

backup.scripts["archive-state"] = function(state)
  local commit = state.commit and neap.timestamp(state.commit):gsub("T", " "):gsub("Z", "") or ""
  return 0, ("commit %s\n"):format(commit), state.down and DOWN or ""
end

function backup.commands.repository(state, command)
  state.down = command.down or nil
end

return backup
