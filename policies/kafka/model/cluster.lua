-- The model's nodes and partitions. Ids are numbers in lists, and text where they are keys.
local neap = require("neap")
local quorum = require("model.quorum")
local shared = require("neap.models.shared")

local cluster = {}

local UNFENCE, CATCH_UP = 1, 8

local TABLES = {
  "nodes",
  "topics",
  "disks",
  "registered",
  "muted",
  "garbled",
  "listeners",
  "racks",
  "settings",
  "acls",
  "passwords",
}

---@param state table
function cluster.prepare(state)
  for _, key in ipairs(TABLES) do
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

cluster.position, cluster.each_partition = position, each_partition

---@param state table
---@param id integer
---@return table? node If it serves.
---@return string? name
function cluster.broker(state, id)
  for name, node in pairs(state.nodes) do
    if node.id == id and node.unfenced then
      return node, name
    end
  end
  return nil
end

---@param state table
---@param id integer
---@return boolean
function cluster.keeps_up(state, id)
  local node, name = cluster.broker(state, id)
  return node ~= nil and node.synced == true and not state.lagging.partitions[name]
end

---The topic's own minimum of in-sync replicas, or else the cluster's, or else that of a node's file.
---@param state table
---@param topic table
---@param node table?
---@return integer
function cluster.minimum(state, topic, node)
  local stored = ((state.settings or {})["broker "] or {})["min.insync.replicas"]
  return topic.minimum or tonumber(stored or "") or (node or {}).minimum or 1
end

---A partition keeps its leader for as long as that serves and is in sync.
---@param state table
function cluster.elect(state)
  local serving = {}
  for _, node in pairs(state.nodes) do
    serving[node.id] = node.unfenced
  end
  each_partition(state, function(partition)
    local leader = partition.leader
    leader = leader and serving[leader] and position(partition.isr, leader) and leader or nil
    for _, id in ipairs(partition.replicas) do
      leader = leader or serving[id] and position(partition.isr, id) and id or nil
    end
    partition.leader = leader
  end)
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
  local quorate = quorum.majority(state, function(other)
    return other ~= name and quorum.follows(state, other)
  end)
  if quorum.votes(state, node) and state.leader and #state.voters > 2 and not quorate then
    table.insert(state.unsafe, name .. " was needed for the quorum")
  end
  each_partition(state, function(partition, title, topic)
    local needed = math.min(cluster.minimum(state, topic, node), #(partition.from or partition.replicas) - 1)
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
  state.registered[tostring(node.id)], state.racks[tostring(node.id)], state.has_served =
    true, node.rack, true
  node.synced = node.synced or shared.elapsed(clock, node, CATCH_UP)
  if state.lagging.partitions[name] then
    drop_from_isr(state, node.id)
  elseif node.synced then
    each_partition(state, function(partition)
      if position(partition.from or partition.replicas, node.id) and not position(partition.isr, node.id) then
        table.insert(partition.isr, node.id)
      end
    end)
  end
end

---@param state table
---@param clock table
function cluster.advance(state, clock)
  for name, node in pairs(state.leader and state.nodes or {}) do
    if node.broker and node.up then
      run_broker(state, clock, name, node)
    end
  end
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
