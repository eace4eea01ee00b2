-- A server that owns something on its host, for `neap simulate`. The invariants: no node runs two, and at rest each
-- matching node has one, no other node has one, and all have the ConfigMaps that they mount as those are now.
local neap = require("neap")
local shared = require("neap.models.shared")

---@type neap.Model
local model = {}

local START = 2

---@param state table
local function prepare(state)
  for _, key in ipairs({ "servers", "nodes", "served", "maps" }) do
    state[key] = state[key] or {}
  end
end

---@param labels table<string, string>?
---@param selector table<string, string>?
---@return boolean
local function matches(labels, selector)
  for key, value in pairs(selector or {}) do
    if (labels or {})[key] ~= value then
      return false
    end
  end
  return labels ~= nil
end

---The hash of each ConfigMap that the server reads whole, and only when it starts.
---@param pod neap.ModelPod
---@param reloads string[]
---@return table<string, string>
local function inputs_of(pod, reloads)
  local inputs = {}
  for _, volume in ipairs(pod.object.spec.volumes or {}) do
    local name = volume.configMap and not volume.configMap.items and volume.configMap.name or ""
    if pod.config[name] then
      inputs[name] = neap.hash(pod.config[name])
    end
  end
  for _, id in ipairs(reloads) do
    inputs[id:match("^ConfigMap/(.*)") or ""] = nil
  end
  return inputs
end

function model.started(state, pod, parent)
  prepare(state)
  for name, server in pairs(state.servers) do
    if server.node == pod.node then
      state.broken = ("%s and %s both run on %s"):format(name, pod.name, pod.node)
    end
  end
  local inputs = inputs_of(pod, (parent.spec or {}).reloads or {})
  state.servers[pod.name] = { node = pod.node, selector = pod.object.spec.nodeSelector, inputs = inputs }
end

function model.stopped(state, name)
  prepare(state)
  state.servers[name] = nil
end

---It goes on serving its own host.
function model.cut_off() end

function model.changed(state, object, deleted)
  prepare(state)
  if object.kind == "ConfigMap" then
    state.maps[object.metadata.name] = not deleted and object.data and neap.hash(object.data) or nil
  end
end

function model.node_changed(state, node, deleted)
  prepare(state)
  local name = node.metadata.name
  state.nodes[name] = not deleted and (node.metadata.labels or {}) or nil
  if state.served[name] and not matches(state.nodes[name], state.served[name]) then
    state.served[name] = nil
  end
end

function model.step(state, now)
  prepare(state)
  local clock, pods = { now = now }, {}
  for name, server in pairs(state.servers) do
    server.up = server.up or shared.elapsed(clock, server, START)
    pods[name] = { ready = server.up == true }
    if server.up and matches(state.nodes[server.node], server.selector) then
      state.served[server.node] = neap.merge(server.selector or {})
    end
  end
  return { pods = pods, wake = clock.wake }
end

---@param state table
---@param name string
---@return string?
local function misfit(state, name)
  local server = state.servers[name]
  for input, hash in pairs(server.inputs) do
    if (state.maps[input] or hash) ~= hash then
      return ("%s runs on an old version of the ConfigMap %s"):format(name, input)
    end
  end
  local stray = state.nodes[server.node] and not matches(state.nodes[server.node], server.selector)
  return stray and ("%s runs on %s, which does not match"):format(name, server.node) or nil
end

---@param state table
---@return string?
local function misplacement(state)
  local hosts, selector = {}, nil
  for name, server in pairs(state.servers) do
    local problem = misfit(state, name)
    if problem then
      return problem
    end
    hosts[server.node], selector = true, server.selector or {}
  end
  for name, labels in pairs(selector and state.nodes or {}) do
    if matches(labels, selector) and not hosts[name] then
      return ("%s matches, and has no server"):format(name)
    end
  end
  return nil
end

function model.check(state, settled)
  prepare(state)
  return state.broken or settled and misplacement(state) or nil
end

---The nodes that have had a server and are to keep it. A selector that matches no node is no request to stop all.
---@param state table
---@param selector table<string, string>
---@return table<string, true>
local function hosts_for(state, selector)
  local meant, hosts = false, {}
  for _, labels in pairs(state.nodes) do
    meant = meant or matches(labels, selector)
  end
  for name in pairs(state.served) do
    hosts[name] = (not meant or matches(state.nodes[name], selector)) or nil
  end
  return hosts
end

---Clients can do with one server less than there are hosts.
function model.outcome(state, parent)
  prepare(state)
  local up, hosts = 0, 0
  for _, server in pairs(state.servers) do
    up = up + (server.up and 1 or 0)
  end
  for _ in pairs(hosts_for(state, parent.spec.nodeSelector)) do
    hosts = hosts + 1
  end
  return { outages = { hosts = up < hosts - 1 and ("%d of %d servers are up"):format(up, hosts) or nil } }
end

return model
