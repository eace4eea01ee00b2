-- The model's nodes, quorum and partitions. Ids are numbers in lists, and text where they are keys.
local neap = require("neap")
local shared = require("neap.models.shared")

local cluster = {}

local START, ELECT, UNFENCE, CATCH_UP = 3, 1, 1, 8

---@param state table
function cluster.prepare(state)
  for _, key in ipairs({ "nodes", "topics", "disks", "registered", "muted", "garbled" }) do
    state[key] = state[key] or {}
  end
  state.lagging = state.lagging or { metadata = {}, partitions = {} }
  state.unsafe, state.epoch = state.unsafe or neap.array({}), state.epoch or 0
end

---@param ids integer[]
---@param id integer
---@return integer?
local function position(ids, id)
  for index, each in ipairs(ids) do
    if each == id then
      return index
    end
  end
  return nil
end

---@param state table
---@param visit fun(partition: table, name: string, topic: table)
local function each_partition(state, visit)
  for name, topic in pairs(state.topics) do
    for index, partition in ipairs(topic.partitions) do
      visit(partition, ("%s-%d"):format(name, index - 1), topic)
    end
  end
end

---@param state table
---@param name string
---@return boolean
function cluster.follows(state, name)
  local node = state.nodes[name]
  return node ~= nil and node.up == true and not state.lagging.metadata[name]
end

---@param state table
---@param counts fun(name: string, node: table): any
---@return boolean
local function majority(state, counts)
  local present = 0
  for name, node in pairs(state.nodes) do
    present = present + (node.controller and counts(name, node) and 1 or 0)
  end
  return 2 * present > #(state.voters or {})
end

---@param state table
---@param name string
---@param node table
function cluster.start(state, name, node)
  local key = tostring(node.id)
  -- To a parent that was made anew, a disk that went meanwhile looks like that of a new node.
  state.owners = state.owners or {}
  local is_known = state.owners[key] == node.parent
  state.owners[key] = node.parent
  if is_known and state.disks[key] and state.disks[key] ~= node.disk then
    each_partition(state, function(partition, title)
      if #partition.isr == 1 and partition.isr[1] == node.id then
        state.broken = ("%s came back empty, and had the only copy of %s"):format(name, title)
      end
    end)
  end
  state.disks[key], state.nodes[name] = node.disk, node
end

---The last replica in sync stays in the list, as the one to wait for.
---@param state table
---@param id integer
local function drop_from_isr(state, id)
  each_partition(state, function(partition)
    local at = position(partition.isr, id)
    if at and #partition.isr > 1 then
      table.remove(partition.isr, at)
    end
  end)
end

---@param state table
---@param name string
---@param node table
local function audit_stop(state, name, node)
  local quorate = majority(state, function(other)
    return other ~= name and cluster.follows(state, other)
  end)
  if node.controller and state.leader and #state.voters > 2 and not quorate then
    table.insert(state.unsafe, name .. " was needed for the quorum")
  end
  each_partition(state, function(partition, title, topic)
    local minimum = topic.minimum or node.minimum
    local needed = math.min(minimum, #partition.replicas - 1)
    if #partition.isr <= needed and position(partition.isr, node.id) then
      table.insert(state.unsafe, ("%s was needed for %s"):format(name, title))
    end
  end)
end

---@param state table
---@param name string
---@param graceful boolean
function cluster.stop(state, name, graceful)
  local node = state.nodes[name]
  if not node then
    return
  elseif graceful then
    audit_stop(state, name, node)
  end
  drop_from_isr(state, node.id)
  state.nodes[name] = nil
end

---@param state table
---@param clock table
local function elect(state, clock)
  local quorate = majority(state, function(_, node)
    return node.up
  end)
  if not quorate then
    state.leader, state.due = nil, nil
  elseif not (state.nodes[state.leader or ""] or {}).up then
    state.leader = nil
    local ready = shared.elapsed(clock, state, ELECT)
    for name, node in pairs(ready and state.nodes or {}) do
      if node.controller and cluster.follows(state, name) then
        state.leader, state.epoch = name, state.epoch + 1
        break
      end
    end
  end
end

---A broker is ready well before its replicas are back in sync.
---@param state table
---@param clock table
---@param name string
---@param node table
local function run_broker(state, clock, name, node)
  node.unfenced = node.unfenced or shared.elapsed(clock, node, UNFENCE)
  if not node.unfenced then
    return
  end
  state.registered[tostring(node.id)] = true
  node.synced = node.synced or shared.elapsed(clock, node, CATCH_UP)
  if state.lagging.partitions[name] then
    drop_from_isr(state, node.id)
  elseif node.synced then
    each_partition(state, function(partition)
      if position(partition.replicas, node.id) and not position(partition.isr, node.id) then
        table.insert(partition.isr, node.id)
      end
    end)
  end
end

---@param state table
---@param now number
---@return number? wake
function cluster.advance(state, now)
  local clock = { now = now }
  for _, node in pairs(state.nodes) do
    node.up = node.up or shared.elapsed(clock, node, START)
  end
  elect(state, clock)
  for name, node in pairs(state.leader and state.nodes or {}) do
    if node.broker and node.up then
      run_broker(state, clock, name, node)
    end
  end
  return clock.wake
end

---@param state table
---@param name string
---@param replicas integer[][]
---@param minimum integer?
---@return string? refusal
function cluster.assign(state, name, replicas, minimum)
  local partitions = {}
  for index, ids in ipairs(replicas) do
    for _, id in ipairs(ids) do
      if not state.registered[tostring(id)] then
        return ("broker %d is not registered"):format(id)
      end
    end
    partitions[index] = { replicas = neap.merge(ids), isr = neap.merge(ids) }
  end
  state.topics[name] = { partitions = partitions, minimum = minimum or (state.topics[name] or {}).minimum }
  return nil
end

---@param state table
---@param name string
---@return string? refusal
function cluster.move_leader(state, name)
  if not (state.leader and cluster.follows(state, name) and state.nodes[name].controller) then
    return name .. " is not a controller in a quorum"
  end
  state.leader, state.epoch = name, state.epoch + 1
  return nil
end

---@param state table
---@param id integer
function cluster.unregister(state, id)
  each_partition(state, function(partition, title)
    if position(partition.replicas, id) then
      state.broken = ("broker %d was unregistered while it held %s"):format(id, title)
    end
  end)
  state.registered[tostring(id)] = nil
end

return cluster
