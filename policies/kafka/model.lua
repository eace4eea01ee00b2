-- Kafka, for `neap simulate`. Each node runs on the configuration that its Pod mounts, and answers in Kafka's
-- protocol. The invariants: all nodes are of one cluster and can talk to each other, no second quorum is founded, no
-- broker is unregistered while it has partitions, no partition loses its last copy that is in sync, and a move is
-- throttled, keeps the replicas and the racks, and leaves no throttle. `state.unsafe` lists the orderly stops that cost
-- the quorum or a partition's minimum of in-sync replicas.
--
-- Commands: `topic` {topic, replicas, minIsr} (creates or reassigns; `replicas` has a list of ids for each
-- partition), `lag` {pod, on, log} (it falls behind on partitions, or with `log: metadata` on the quorum's log),
-- `mute` {pod, on} (exec fails), `garble` {api, how} (answers are `empty`, `text`, `cut`, `long` or `error`).
local neap = require("neap")
local answers = require("model.answers")
local cluster = require("model.cluster")
local clients = require("model.clients")
local moves = require("model.moves")
local names = require("names")
local quorum = require("model.quorum")
local security = require("model.security")
local with_tls = require("neap.models.tls")

---@type neap.Model
local model = {}

---@param pod neap.ModelPod
---@return string?
local function cluster_id(pod)
  for _, variable in ipairs(pod.object.spec.containers[1].env or {}) do
    if variable.name == "CLUSTER_ID" then
      return variable.value
    end
  end
  return nil
end

function model.started(state, pod, parent)
  cluster.prepare(state)
  local text, config = (pod.config[pod.name] or {})["server.properties"], {}
  if not text then
    return
  end
  for name, value in text:gmatch("([^=\n]+)=([^\n]*)") do
    config[name] = value
  end
  state.identity = state.identity or cluster_id(pod)
  if cluster_id(pod) ~= state.identity then
    state.broken = pod.name .. " has another cluster id than the rest"
  end
  local rack = (pod.object.metadata.annotations or {})["kafka.neap.dev/rack-label"]
  local node = {
    id = tonumber(config["node.id"]),
    parent = parent.metadata.uid,
    controller = config["process.roles"]:find("controller") ~= nil,
    broker = config["process.roles"]:find("broker") ~= nil,
    minimum = tonumber(config["min.insync.replicas"] or "1"),
    rack = rack and ((state.labels or {})[pod.node] or {})[rack],
    disk = pod.claims["data-" .. pod.name],
  }
  quorum.start(state, pod, node, config, pod.config[parent.metadata.name .. "-quorum"])
  security.start(state, pod.name, node, config)
  cluster.start(state, pod.name, node)
end

function model.node_changed(state, node, deleted)
  state.labels = state.labels or {}
  state.labels[node.metadata.name] = not deleted and node.metadata.labels or nil
end

function model.stopped(state, name, graceful)
  cluster.prepare(state)
  cluster.stop(state, name, graceful)
end

function model.changed(state, object, deleted)
  cluster.prepare(state)
  for id, disk in pairs(deleted and state.disks or {}) do
    state.disks[id] = disk == object.metadata.uid and clients.WIPED or disk
  end
end

function model.step(state, now)
  cluster.prepare(state)
  local clock, view = { now = now }, { pods = {} }
  quorum.advance(state, clock)
  cluster.advance(state, clock)
  moves.advance(state, clock)
  view.wake = clock.wake
  for name, node in pairs(state.nodes) do
    view.pods[name] = { ready = (node.unfenced or node.up and not node.broker) == true }
  end
  return view
end

function model.exec(state, request)
  cluster.prepare(state)
  if state.muted[request.pod] then
    return 124, "", ""
  end
  local port, replies = tonumber(request.command[#request.command]), {}
  -- The release's script carries only one.
  local ending = request.command[#request.command - 1] == "kafka-request" and "" or "."
  for line in request.stdin:gmatch("[^\n]+") do
    local output = answers(state, request.pod, port, assert(neap.base64.decode(line)))
    if not output then
      return 1, "", "connect: Connection refused"
    end
    table.insert(replies, output .. ending)
  end
  return 0, table.concat(replies) .. "\n"
end

function model.command(state, command)
  cluster.prepare(state)
  local on = command.on ~= false or nil
  if command.name == "topic" then
    return cluster.assign(state, command.topic, command.replicas, command.minIsr)
  elseif command.name == "primary" then
    return quorum.move_leader(state, command.pod)
  elseif command.name == "lag" then
    state.lagging[command.log == "metadata" and "metadata" or "partitions"][command.pod] = on
  elseif command.name == "mute" then
    state.muted[command.pod] = on
  elseif command.name == "garble" then
    state.garbled = { api = command.api, how = command.how }
  else
    return "the commands are topic, lag, mute and garble"
  end
  return nil
end

---Kafka places new partitions even on a stopped broker, for as long as it is registered.
---@param state table
---@return string?
local function ghost(state)
  local running = {}
  for _, node in pairs(state.nodes or {}) do
    running[tostring(node.id)] = true
  end
  for id in pairs(next(running) and state.registered or {}) do
    if not running[id] then
      return ("broker %s is gone, and still registered"):format(id)
    end
  end
  return nil
end

function model.check(state, settled)
  return state.broken or settled and (ghost(state) or moves.leftover(state)) or nil
end

model.outcome, model.offers = clients.outcome, clients.offers

return with_tls(model, {
  restarts = names.is_quorum_secret,
  reloads = function(request)
    return request.command and request.command[4] == "reload"
  end,
})
