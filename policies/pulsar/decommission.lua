-- Removing a bookie. A Job checks that the ledgers fit on those that stay. Then the bookie is made read-only, and a
-- second Job copies its ledgers, confirms that none is left, and removes its cookie. Only then does its Pod go.
local neap = require("neap")
local members = require("neap.members")
local bookies = require("bookies")
local jobs = require("jobs")
local names = require("names")
local scripts = require("scripts")
local settings = require("settings")

local decommission = {}

local RESTART = "neap.dev/restart"

---The Jobs that this pass's hooks have asked for, by name.
---@type table<string, neap.Object>
local wanted = {}

---@param m neap.Member
---@return string
local function drain_name(m)
  return m.name .. "-decommission"
end

---Asks for a Job, and says whether it has succeeded at this very task.
---@param ctx neap.Context
---@param m neap.Member
---@param job neap.Object
---@param task string
---@return boolean done
local function run(ctx, m, job, task)
  local live = ctx:get(jobs.KIND, job.metadata.name)
  job.metadata.labels, job.metadata.annotations = { [names.DEPARTING] = m.name }, { [names.TASK] = task }
  wanted[job.metadata.name] = job
  if not live or live.metadata.deletionTimestamp then
    return false
  end
  return jobs.complete(live) and (live.metadata.annotations or {})[names.TASK] == task
end

---@type neap.MemberHook
function decommission.can_leave(ctx, m, set)
  local writable, needed = bookies.writable(ctx, set, m), settings.ensemble_size(ctx)
  if writable < needed then
    local why = ("the ensemble size is %d, and the other writable bookies are %d"):format(needed, writable)
    local coming = #set.members < set.size
      or set:where(function(other)
        return other ~= m and not other.healthy
      end)[1]
    if m.replace and not coming then
      local message = "%s cannot be replaced: %s; add a bookie, or remove the annotation neap.dev/replace"
      set:raise("ReplaceBlocked", message, m.name, why)
    end
    return false, why
  end
  local name, left = m.name .. "-survey", tostring(math.min(writable, set.size))
  if not run(ctx, m, jobs.shell(ctx, name, scripts.survey, { BOOKIES = left }), "fit on " .. left) then
    return false, ("the Job %s has not found that every ledger fits on %s bookies"):format(name, left)
  end
  return true
end

---The file goes first, so that a bookie that has been read-only stays so across a restart. Without a kubelet
---there is neither a way to write it nor a restart.
---@param ctx neap.Context
---@param m neap.Member
---@param mode "writable"|"read-only"
---@return boolean done
local function make_read_only(ctx, m, mode)
  local exec = { pod = m.pod, container = "bookie", command = { "test", "-e", names.LEAVING } }
  if not m.stranded_since and (ctx:exec(exec) or {}).code ~= 0 then
    exec.command = { "touch", names.LEAVING }
    ctx:act({ key = "mark/" .. m.name, reason = ("have %s start read-only"):format(m.name), exec = exec })
    return false
  elseif mode == "writable" then
    local put =
      { method = "PUT", body = '{"readOnly":true}', headers = { ["Content-Type"] = "application/json" } }
    local http = neap.merge(bookies.request(m, "bookie/state/readonly"), put)
    ctx:act({ key = "read-only/" .. m.name, reason = ("make %s read-only"):format(m.name), http = http })
    return false
  end
  return true
end

---Whether it cannot take writes, now or by starting in a moment.
---@param m neap.Member
---@param drained boolean
---@return boolean
local function is_down(m, drained)
  if not m.pod then
    return drained or m.lost ~= nil -- or else it gets a new Pod: it may have the only copy of an entry
  end
  local phase = (m.pod.status or {}).phase
  return m.stuck or m.condition == "stranded" or phase == "Failed" or phase == "Succeeded"
end

---@type neap.MemberHook
function decommission.leave(ctx, m, set)
  local name, mode = drain_name(m), bookies.modes(ctx, set)[m.name]
  local live = ctx:get(jobs.KIND, name)
  if mode == "writable" and live then
    return false, "it is writable again, so its Job starts over"
  end
  local closed = mode and make_read_only(ctx, m, mode) or not mode and is_down(m, jobs.complete(live))
  local env = { BOOKIE = ("%s:%d"):format(names.host(set, m), names.BOOKIE_PORT) }
  local drained = (closed or live) and run(ctx, m, jobs.shell(ctx, name, scripts.decommission, env), "drain")
  if not closed then
    return false, mode and "it is being made read-only" or "it is unknown whether it is read-only"
  elseif not drained then
    return false, ("the Job %s is moving its ledgers"):format(name)
  end
  return true
end

---@param ctx neap.Context
---@param m? neap.Member
---@return neap.Object[]
local function existing(ctx, m)
  local found = {}
  for _, job in ipairs(ctx:children(jobs.KIND)) do
    local bookie = (job.metadata.labels or {})[names.DEPARTING]
    found[#found + 1] = bookie and (not m or bookie == m.name) and job or nil
  end
  return found
end

---A broker goes on looking for an open ledger's entries where they were, and cannot read them once all those bookies
---are gone. So the brokers are asked to restart, which they do when the bookies are ready again.
---@param ctx neap.Context
---@param m neap.Member
---@return boolean done
local function refresh_brokers(ctx, m)
  local done = true
  local brokers = neap.merge(members.selector(names.set(ctx, "broker")), ctx.selector)
  for _, pod in ipairs(ctx:list("v1/Pod", { selector = brokers })) do
    if not (pod.metadata.deletionTimestamp or (pod.metadata.annotations or {})[RESTART]) then
      local body = { metadata = { annotations = { [RESTART] = m.name .. " has left" } } }
      ctx:act({
        key = "refresh/" .. pod.metadata.uid,
        reason = ("it may still look for ledgers on %s"):format(m.name),
        patch = { kind = "v1/Pod", name = pod.metadata.name, body = body },
      })
      done = false
    end
  end
  return done
end

---@type neap.MemberHook
function decommission.forget(ctx, m)
  if not refresh_brokers(ctx, m) then
    return false, "the brokers are being asked to restart"
  elseif existing(ctx, m)[1] then
    return false, "its Job is being deleted" -- a later bookie of this name must not meet it
  end
  return true
end

---The Jobs that the hooks asked for. The others are deleted now, since pruning would wait, and spares those that run.
---@param ctx neap.Context
---@param set neap.Set
---@return neap.Object[]
function decommission.jobs(ctx, set)
  for _, job in ipairs(existing(ctx)) do
    local m = set.by_name[job.metadata.labels[names.DEPARTING]]
    local carries_on = ctx.held and m and m.phase == "leaving" -- no hook was called
    if not (wanted[job.metadata.name] or carries_on or job.metadata.deletionTimestamp) then
      ctx:act({
        key = "dismiss/" .. job.metadata.uid,
        reason = "it is not needed",
        delete = job,
        repair = true,
      })
    end
  end
  local list = {}
  for _, job in pairs(wanted) do
    table.insert(list, job)
  end
  return list
end

return decommission
