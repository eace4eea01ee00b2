-- Kafka, for `neap simulate`. Each node runs on the configuration that its Pod mounts, and answers in Kafka's
-- protocol. The invariants: all nodes are of one cluster, no broker is unregistered while it has partitions, and
-- no partition loses its last copy that is in sync. `state.unsafe` lists the orderly stops that cost the quorum
-- or a partition's minimum of in-sync replicas.
--
-- Commands: `topic` {topic, replicas, minIsr} (creates or reassigns; `replicas` has a list of ids for each
-- partition), `lag` {pod, on, log} (it falls behind on partitions, or with `log: metadata` on the quorum's log),
-- `mute` {pod, on} (exec fails), `garble` {api, how} (answers are `empty`, `text`, `cut`, `long` or `error`).
local neap = require("neap")
local answers = require("model.answers")
local cluster = require("model.cluster")
local clients = require("model.clients")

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
  local identity = ("%s %s"):format(cluster_id(pod), config["controller.quorum.voters"])
  state.identity = state.identity or identity
  if identity ~= state.identity then
    state.broken = pod.name .. " has another cluster id or other voters than the rest"
  end
  state.voters = neap.array({})
  for id in config["controller.quorum.voters"]:gmatch("(%d+)@") do
    table.insert(state.voters, tonumber(id))
  end
  cluster.start(state, pod.name, {
    id = tonumber(config["node.id"]),
    parent = parent.metadata.uid,
    controller = config["process.roles"]:find("controller") ~= nil,
    broker = config["process.roles"]:find("broker") ~= nil,
    minimum = tonumber(config["min.insync.replicas"] or "1"),
    disk = pod.claims["data-" .. pod.name],
  })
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
  local view = { pods = {}, wake = cluster.advance(state, now) }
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
  local port = tonumber(request.command[#request.command])
  local output = answers(state, request.pod, port, assert(neap.base64.decode((request.stdin:gsub("\n", "")))))
  if not output then
    return 1, "", "connect: Connection refused"
  end
  return 0, output
end

function model.command(state, command)
  cluster.prepare(state)
  local on = command.on ~= false or nil
  if command.name == "topic" then
    return cluster.assign(state, command.topic, command.replicas, command.minIsr)
  elseif command.name == "primary" then
    return cluster.move_leader(state, command.pod)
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
  return state.broken or settled and ghost(state) or nil
end

model.outcome, model.offers = clients.outcome, clients.offers

return model
