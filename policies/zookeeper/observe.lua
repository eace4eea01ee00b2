-- Asks each member how it is, by four-letter words from a shell: no JVM starts, and no AdminServer is needed.
local names = require("names")
local scripts = require("scripts")

---@class zookeeper.View
---@field voters table<integer, string> Each voter's line, by id.
---@field count integer How many there are.
---@field version string
---@field synced integer The voters, other than the leader, that follow it.

---@param text string What a leader answered.
---@return zookeeper.View?
local function view_in(text)
  local view = { voters = {}, count = 0, version = text:match("\nversion=(%x+)") }
  for line, id in text:gmatch("\n(server%.(%d+)=[^\n]*:participant[^\n]*)") do
    view.voters[tonumber(id)], view.count = line, view.count + 1
  end
  local followers = tonumber(text:match("\nzk_synced_followers%s+(%d+)"))
  if not (followers and view.version and view.count > 0) then
    return nil
  end
  view.synced = followers - tonumber(text:match("\nzk_synced_non_voting_followers%s+(%d+)") or 0)
  return view
end

---@param answer neap.Result
---@return neap.Observation
local function interpret(answer)
  local text = "\n" .. (answer.stdout or "")
  local mode = text:match("\nMode: (%S+)")
  if mode == "leader" then
    local view = view_in(text)
    local note = not view and "it does not answer the four-letter words mntr and conf" or nil
    return { healthy = view and true, role = mode, view = view, note = note }
  elseif mode == "follower" then
    return { healthy = true, role = mode }
  elseif mode then
    return { healthy = false, note = "its mode is " .. mode }
  elseif text:find("not currently serving", 1, true) then
    return { healthy = false, note = "it is not part of a quorum" }
  end
  return { note = "it does not answer" }
end

---@param m neap.Member
---@return string
local function container(m)
  for _, candidate in ipairs(m.pod.spec.containers) do
    if candidate.name == names.CONTAINER then
      return candidate.name
    end
  end
  return m.pod.spec.containers[1].name -- of an adopted Pod
end

---@param ctx neap.Context
---@param set neap.Set
---@return table<string, neap.Observation>
return function(ctx, set)
  local requests, seen = {}, {}
  for _, m in ipairs(set.members) do
    if m.running then
      local timeout = m.stranded_since and 2 or 15 -- a dead node must not slow every pass
      local request = { pod = m.pod, container = container(m), command = scripts.observe, timeout = timeout }
      requests[m.name] = { exec = request }
    end
  end
  for name, answer in pairs(ctx:probe(requests)) do
    seen[name] = interpret(answer)
  end
  return seen
end
