-- The model's side of Kafka's protocol.
local neap = require("neap")
local cluster = require("model.cluster")
local moves = require("model.moves")
local protocol = require("protocol")
local quorum = require("model.quorum")
local security = require("model.security")
local wire = require("wire")

local NOW, SERVER_ERROR = 1000000, -1
local METADATA_VERSION, NEWEST_METADATA_VERSION, INVALID_UPDATE = 25, 27, 95

---`failure` is the error code to give, or nil.
---@alias kafka.ModelHandler fun(state: table, name: string, request: table, failure: integer?): table

---By request.
---@type table<string, kafka.ModelHandler>
local handlers = neap.merge(moves.handlers, security.handlers)

function handlers.Metadata(state, _, _, failure)
  local topics = {}
  for name, topic in pairs(state.topics) do
    local partitions = {}
    for index, partition in ipairs(failure and {} or topic.partitions) do
      partitions[index] = {
        index = index - 1,
        leader = partition.leader or -1,
        replicas = partition.replicas,
        isr = partition.isr,
        offline = {},
      }
    end
    table.insert(topics, { error = failure, name = name, partitions = partitions })
  end
  return { brokers = {}, topics = topics }
end

function handlers.DescribeConfigs(state, name, request, failure)
  local results = {}
  for index, resource in ipairs(request.resources) do
    local minimum = cluster.minimum(state, state.topics[resource.name], state.nodes[name])
    local config = { name = "min.insync.replicas", value = tostring(minimum), synonyms = {} }
    results[index] = { error = failure, name = resource.name, configs = { not failure and config or nil } }
  end
  return { results = results }
end

---@param state table
---@param log table
---@return table[] nodes
local function describe_replicas(state, log)
  local times, known = {}, {}
  for name, node in pairs(state.nodes) do
    local time = (name == state.leader or quorum.follows(state, name)) and NOW or NOW - 60000
    if quorum.votes(state, node) then
      times[node.id] = time
    else
      table.insert(
        log.observers,
        { id = node.id, directory = quorum.directory(node.disk), fetched_at = NOW, caught_up_at = time }
      )
    end
  end
  for index, id in ipairs(state.voters) do
    local directory = state.directories and quorum.directory(state.directories[tostring(id)])
    log.voters[index], known[index] =
      { id = id, directory = directory, caught_up_at = times[id] or -1 }, { id = id, listeners = {} }
    for listener in pairs(state.listeners[tostring(id)] or {}) do
      table.insert(known[index].listeners, { name = listener })
    end
  end
  return known
end

function handlers.DescribeQuorum(state, name, _, failure)
  local log, known = { error = failure or protocol.NOT_LEADER, voters = {}, observers = {} }, nil
  if state.leader == name and not failure then
    log.error, log.leader, log.epoch = 0, state.nodes[name].id, state.epoch
    known = describe_replicas(state, log)
  end
  return { topics = { { name = protocol.METADATA_LOG, partitions = { log } } }, nodes = known }
end

function handlers.DescribeCluster(state, _, _, failure)
  local brokers = {}
  for id in pairs(failure and {} or state.registered) do
    table.insert(brokers, { id = tonumber(id), rack = state.racks[id] })
  end
  return { error = failure, brokers = brokers }
end

function handlers.UnregisterBroker(state, _, request)
  cluster.unregister(state, request.id)
  return {}
end

function handlers.AddRaftVoter(state, _, request)
  return { error = quorum.add(state, request) }
end

function handlers.RemoveRaftVoter(state, _, request)
  return { error = quorum.remove(state, request) }
end

function handlers.ApiVersions(state)
  return {
    supported = { { name = "metadata.version", level = NEWEST_METADATA_VERSION } },
    finalized = { { name = "metadata.version", level = state.metadata_version or METADATA_VERSION } },
  }
end

function handlers.UpdateFeatures(state, _, request)
  local update = request.updates[1]
  if update.name == "kraft.version" then
    quorum.make_dynamic(state)
  elseif update.level > NEWEST_METADATA_VERSION then
    return { error = INVALID_UPDATE, message = "the controllers do not support that version" }
  else
    state.metadata_version = update.level
  end
  return {}
end

-- The others are changes, or questions for the active controller.
local ASKED_OF_ANY =
  { Metadata = true, DescribeConfigs = true, DescribeQuorum = true, DescribeCluster = true }

---The reply to a request that is not carried out.
---@param failure integer
---@return table
local function refusal(failure)
  return { error = failure, results = { { error = failure } } }
end

-- The release asks for version 1 of DescribeQuorum.
local OLD_REPLICAS =
  { each = { { "id", "int32" }, { "end", "int64" }, { "fetched", "int64" }, { "caught_up_at", "int64" } } }
local OLD_LOG = {
  { "index", "int32" },
  { "error", "int16" },
  { "leader", "int32" },
  { "epoch", "int32" },
  { "high_watermark", "int64" },
  { "voters", OLD_REPLICAS },
  { "observers", OLD_REPLICAS },
}
local OLD_QUORUM = {
  { "error", "int16" },
  { "topics", { each = { { "name", "string" }, { "partitions", { each = OLD_LOG } } } } },
}

---@param bytes string
---@param how string?
---@return string
local function output(bytes, how)
  if how == "empty" or how == "text" then
    return how == "text" and "OCI runtime exec failed\n" or ""
  end
  return neap.base64.encode(how == "cut" and bytes:sub(1, -3) or how == "long" and bytes .. "\0" or bytes)
end

---@param state table
---@param name string The Pod that is asked.
---@param port number?
---@param bytes string
---@return string? output Nil if nothing listens there.
return function(state, name, port, bytes)
  local node, server = state.nodes[name] or { listens = {} }, nil
  for listener, own in pairs(node.listens) do
    server = own == port and (listener:find("^CONTROLLER") and "controller" or "broker") or server
  end
  local _, key, version, correlation, _, at = string.unpack(">i4i2i2c4s2", bytes)
  for title, handle in
    pairs((server == "controller" and node.up or server and node.unfenced) and handlers or {})
  do
    -- A Policy that is pinned to the release brings its own `protocol`, which has fewer.
    local api = protocol[title] --[[@as kafka.Api?]]
    if api and api.key == key then
      local how = state.garbled.api == title and state.garbled.how or nil
      local leads = state.leader == name or server == "broker" and state.leader
      local failure = how == "error" and SERVER_ERROR
        or not (ASKED_OF_ANY[title] or leads) and protocol.NOT_CONTROLLER
        or nil
      local reply = failure and not ASKED_OF_ANY[title] and refusal(failure)
        or handle(state, name, assert(wire.decode(api.request, bytes, at)), failure)
      local body = wire.encode(version == api.version and api.response or OLD_QUORUM, reply)
      return output(correlation .. (api.old_header and "" or "\0") .. body, how)
    end
  end
  return nil
end
