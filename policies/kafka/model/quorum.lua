-- The model's controllers. `state.voters` lists the ids that vote. In a dynamic quorum `state.directories` has the
-- disk that each votes with, and `state.listeners` the listeners that the log has of it.
local neap = require("neap")
local shared = require("neap.models.shared")

local quorum = {}

local START, ELECT, ANNOUNCE = 3, 1, 1

---@param state table
---@param name string
---@return boolean
function quorum.follows(state, name)
  local node = state.nodes[name]
  return node ~= nil and node.up == true and not state.lagging.metadata[name]
end

---@param state table
---@param node table
---@return boolean
function quorum.votes(state, node)
  if state.directories then
    return state.directories[tostring(node.id)] == node.disk
  end
  return node.controller and state.voters ~= nil
end

---@param state table
---@param counts fun(name: string, node: table): any
---@return boolean
function quorum.majority(state, counts)
  local present = 0
  for name, node in pairs(state.nodes) do
    present = present + (quorum.votes(state, node) and counts(name, node) and 1 or 0)
  end
  return 2 * present > #(state.voters or {})
end

---@param text string
---@param pattern string
---@return integer[]
local function ids_in(text, pattern)
  local ids = neap.array({})
  for id in text:gmatch(pattern) do
    table.insert(ids, tonumber(id))
  end
  return ids
end

---A simulation may start from a cluster that runs. Its controllers then vote with the disks that they come with.
---@param state table
---@param pod neap.ModelPod
---@param node table
---@param seed table<string, string>
local function start_dynamic(state, pod, node, seed)
  local key = tostring(node.id)
  if not state.voters and seed.founder == "" then
    state.voters, state.directories, state.inherited = ids_in(seed.controllers, "(%d+)%.[^\n]*\n"), {}, {}
    for _, id in ipairs(state.voters) do
      state.inherited[tostring(id)] = true
    end
  end
  if (state.inherited or {})[key] then
    state.directories[key], state.inherited[key] = node.disk, nil
  elseif seed.founder == key and state.disks[key] ~= node.disk then
    state.broken = state.has_served and pod.name .. " founded a second quorum" or state.broken
    state.voters, state.directories, state.leader = { node.id }, { [key] = node.disk }, nil
  elseif state.voters and not state.directories then
    state.broken = pod.name .. " looks for a dynamic quorum, and this one is static"
  end
end

---@param state table
---@param pod neap.ModelPod
---@param node table
---@param config table<string, string>
---@param seed table<string, string>? The ConfigMap of a dynamic quorum.
function quorum.start(state, pod, node, config, seed)
  local static = config["controller.quorum.voters"]
  if not static then
    return start_dynamic(state, pod, node, assert(seed))
  elseif state.directories then
    return -- the log outranks the setting
  end
  local ids = ids_in(static, "(%d+)@")
  if state.voters and table.concat(state.voters, ",") ~= table.concat(ids, ",") then
    state.broken = pod.name .. " has other voters than the rest"
  end
  state.voters = ids
end

---@param state table
---@param clock table
local function elect(state, clock)
  local quorate = quorum.majority(state, function(_, node)
    return node.up
  end)
  local leader = state.nodes[state.leader or ""]
  if not quorate then
    state.leader, state.due = nil, nil
  elseif not (leader and leader.up and quorum.votes(state, leader)) then
    state.leader = nil
    local ready = shared.elapsed(clock, state, ELECT)
    for name, node in pairs(ready and state.nodes or {}) do
      if quorum.votes(state, node) and quorum.follows(state, name) then
        state.leader, state.epoch = name, state.epoch + 1
        break
      end
    end
  end
end

---@param state table
---@param clock table
function quorum.advance(state, clock)
  for _, node in pairs(state.nodes) do
    node.up = node.up or shared.elapsed(clock, node, START)
  end
  elect(state, clock)
  for _, node in pairs(state.leader and state.directories and state.nodes or {}) do
    if node.up and quorum.votes(state, node) and not node.announced then
      node.announced = not state.listeners[tostring(node.id)]
        or shared.elapsed(clock, node, ANNOUNCE, "announces")
      state.listeners[tostring(node.id)] = node.announced and node.listens
        or state.listeners[tostring(node.id)]
    end
  end
end

---@param state table
---@param name string
---@return string? refusal
function quorum.move_leader(state, name)
  if not (state.leader and quorum.follows(state, name) and quorum.votes(state, state.nodes[name])) then
    return name .. " is not a controller in a quorum"
  end
  state.leader, state.epoch = name, state.epoch + 1
  return nil
end

---What stands for a disk in the protocol.
---@param disk string?
---@return string
function quorum.directory(disk)
  return neap.hash(disk or ""):sub(1, 16)
end

local TIMED_OUT, UNSUPPORTED, DUPLICATE, NOT_FOUND = 7, 35, 126, 127

---@param state table
---@param request table
---@return integer? error
function quorum.add(state, request)
  if not state.directories then
    return UNSUPPORTED
  elseif state.directories[tostring(request.id)] then
    return DUPLICATE
  end
  for name, node in pairs(state.nodes) do
    if
      node.id == request.id
      and quorum.directory(node.disk) == request.directory
      and quorum.follows(state, name)
    then
      table.insert(state.voters, node.id)
      state.directories[tostring(node.id)] = node.disk
      return nil
    end
  end
  return TIMED_OUT
end

---Kafka removes a voter even if the rest are then no majority.
---@param state table
---@param request table
---@return integer? error
function quorum.remove(state, request)
  local key = tostring(request.id)
  if not state.directories then
    return UNSUPPORTED
  elseif not state.directories[key] or quorum.directory(state.directories[key]) ~= request.directory then
    return NOT_FOUND
  end
  for index = #state.voters, 1, -1 do
    if state.voters[index] == request.id then
      table.remove(state.voters, index)
    end
  end
  state.directories[key], state.listeners[key] = nil, nil
  if not quorum.majority(state, function(name)
    return quorum.follows(state, name)
  end) then
    state.broken = ("controller %d lost its vote while the quorum needed it"):format(request.id)
  end
  return nil
end

---@param state table
function quorum.make_dynamic(state)
  local directories = {}
  for _, id in ipairs(state.voters) do
    directories[tostring(id)] = state.disks[tostring(id)]
  end
  state.directories = state.directories or directories
end

return quorum
