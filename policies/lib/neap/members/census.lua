-- Finds out who the members are. Memory is written first, so it is believed first; without it, the
-- annotations on claims and Pods say the same.
local neap = require("neap")
local Set = require("neap.members.set")
local format = require("neap.members.format")
local live = require("neap.members.live")

local census = {}

local PROGRESS = { joining = 1, active = 2, leaving = 3, left = 4 }

---@class neap.Traces
---@field pod? neap.Object
---@field claims table<string, neap.Object>
---@field revisions neap.Object[]
---@field all neap.Object[] The claims, then the Pod.

---@param set neap.Set
---@return table<string, neap.Traces> by_member
local function gather(set)
  local found = {}
  for name in pairs(set.memory.members) do
    found[name] = { claims = {}, revisions = {}, all = {} }
  end
  for _, kind in ipairs({ format.CLAIM, format.POD, format.STORED }) do
    for _, object in ipairs(live.children(set.ctx, kind)) do
      local labels = object.metadata.labels or {}
      local name = labels[format.SET] == set.name and labels[format.MEMBER]
      if name then
        local traces = found[name] or { claims = {}, revisions = {}, all = {} }
        found[name] = traces
        table.insert(kind == format.STORED and traces.revisions or traces.all, object)
        if kind == format.CLAIM then
          traces.claims[object.metadata.name:sub(1, -#name - 2)] = object
        elseif kind == format.POD then
          traces.pod = object
        end
      end
    end
  end
  return found
end

---@param objects neap.Object[]
---@return neap.Entry?
local function entry_on(objects)
  for _, object in ipairs(objects) do
    local entry = neap.json.decode(live.annotation(object, format.ENTRY) or "")
    if type(entry) == "table" and math.type(entry.id) == "integer" then
      return entry
    end
  end
  return nil
end

---@param name string
---@param objects neap.Object[]
---@return neap.MemberRecord?
local function record_on(name, objects)
  local id = (entry_on(objects) or {}).id or math.tointeger(tonumber(name:match("%-(%d+)$") or ""))
  if not id or #objects == 0 then
    return nil
  end
  local record = { id = id }
  for _, object in ipairs(objects) do
    local phase = live.annotation(object, format.PHASE)
    if (PROGRESS[phase] or 0) > (PROGRESS[record.phase] or 0) then
      record.phase = phase
    end
    record.revision = live.annotation(object, format.REVISION) or record.revision
    record.retired = live.annotation(object, format.RETIRED) and true or record.retired
    local claims = {}
    for claim in (live.annotation(object, format.CLAIMS) or ""):gmatch("[^,]+") do
      table.insert(claims, claim)
    end
    record.claims = #claims > #(record.claims or {}) and claims or record.claims
  end
  record.phase = record.phase or "active"
  return record
end

---A member is due its next revision only once neap itself has stopped its Pod. If a drain or a crash came
---first, nothing has shown that the next Pod can exist.
---@param ctx neap.Context
---@param record neap.MemberRecord
---@param pod neap.Object?
local function settle_stop(ctx, record, pod)
  local uid = pod and pod.metadata.uid
  if record.stop and (uid ~= record.stop or live.terminating(pod)) then
    record.turn = ctx:removed(record.stop) and record.stop or record.turn
    record.stop = nil
  end
  if pod and record.turn ~= uid then
    record.turn = nil
  end
end

---Brings a member's record up to date with its Pod.
---@param set neap.Set
---@param m neap.Member
---@param pod neap.Object?
---@param revision string?
function census.attach(set, m, pod, revision)
  local record = m.record
  m.pod = pod
  m.running = live.present(pod) and live.phase(pod) == "Running"
  settle_stop(set.ctx, record, pod)
  if not pod then
    record.starting, record.down = true, nil
    return
  end
  m.restart = neap.asked(pod, format.RESTART)
  if revision ~= record.revision and (record.revision or m.phase == "joining") then
    record.untried = true
  end
  m.starting = record.starting or record.untried
  m.revision, record.revision = revision, revision
end

---@param name string
---@param record neap.MemberRecord
---@param traces neap.Traces
---@return neap.Member
local function member_of(name, record, traces)
  local m = Set.member(name, record)
  m.claims, m.revisions = traces.claims, traces.revisions
  m.entry = entry_on(traces.all) or entry_on(traces.revisions)
  for _, claim in pairs(m.claims) do
    m.replace = m.replace or neap.asked(claim, format.REPLACE)
  end
  -- A claim that was deleted already goes with its Pod, and takes the annotation along.
  local is_under_way = record.replace and not traces.pod and (m.phase == "leaving" or m.phase == "left")
  m.replace = (m.replace or is_under_way) and not m.retired
  record.replace = m.replace or nil
  return m
end

---@param set neap.Set
function census.take(set)
  local records = set.memory.members
  for name, traces in pairs(gather(set)) do
    if records[name] and records[name].abandoned and not traces.pod then
      records[name] = nil
    end
    local record = records[name] or record_on(name, traces.all)
    local m = record and member_of(name, record, traces)
    if m and (record.abandoned or m.phase == "left" and not records[name] and not traces.pod) then
      set.remains[name], m.pod = m, traces.pod
    elseif m then
      census.attach(set, m, traces.pod, live.annotation(traces.pod, format.REVISION) or format.ADOPTED)
      set:add(m)
    end
    if m and (m.retired or record.abandoned and not m.replace) then
      set.reserved[m.id] = true
    end
  end
end

---The members of a set that someone else controls.
---@param set neap.Set
---@param pods neap.ForeignPod[]
function census.borrow(set, pods)
  local records = set.memory.members
  set.memory.members, set.size = {}, #pods
  for index, entry in ipairs(pods) do
    local m = Set.member(entry.name, records[entry.name] or { id = entry.id or index - 1, phase = "active" })
    census.attach(set, m, entry.pod, entry.revision)
    m.current, m.borrowed = entry.current, entry
    set:add(m)
  end
end

return census
