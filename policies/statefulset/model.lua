-- A system with one primary that behaves as the StatefulSet's annotations say, for `neap simulate`. A label is
-- modelled if its selector is KEY=VALUE. When the primary stops, the lowest Pod that runs takes over, and that counts
-- in `failovers`.
--
-- Commands: `lag` {pod, on} (it fails health-probe), `mute` {pod, on}, `decline` {on} (switchovers).
local neap = require("neap")
local shared = require("neap.models.shared")

---@type neap.Model
local model = {}

local START, RECONNECT = 2, 1

---@param state table
local function prepare(state)
  state.nodes, state.lagging, state.muted = state.nodes or {}, state.lagging or {}, state.muted or {}
  state.switchovers, state.failovers = state.switchovers or 0, state.failovers or 0
end

function model.started(state, pod, parent)
  prepare(state)
  state.given, state.nodes[pod.name] = {}, {}
  for name, value in pairs(parent.metadata.annotations or {}) do
    local key = name:match("^statefulset%.neap%.dev/(.*)")
    if key then
      state.given[key] = key == "primary-label" and value or neap.yaml.decode(value)
    end
  end
end

function model.stopped(state, name)
  prepare(state)
  state.nodes[name] = nil
  if state.primary == name then
    state.primary, state.failovers, state.dropped = nil, state.failovers + 1, {}
  end
end

function model.step(state, now)
  prepare(state)
  local given, pods, wake = state.given or {}, {}, nil
  local key, value = (given["primary-label"] or ""):match("^([^=!,]+)=([^=,]+)$")
  for name, node in pairs(state.nodes) do
    node.due = node.due or now + START
    node.up = node.due <= now + 0.001
    wake = not node.up and math.min(wake or START, node.due - now) or wake
    if node.up and (key or given["primary-probe"]) then
      state.primary = state.primary or name
    end
    local primary = name == state.primary
    pods[name] = {
      ready = node.up,
      role = primary and "primary" or nil,
      labels = key and { [key] = primary and value or neap.null },
    }
  end
  local clock = { now = now, wake = wake }
  if state.dropped and shared.elapsed(clock, state.dropped, RECONNECT) then
    state.dropped = nil
  end
  return { pods = pods, wake = clock.wake }
end

---@param request table A setting's `http` or `exec`, or what arrived.
---@return string
local function gist(request)
  return request.command and table.concat(request.command, " ") or request.path or "/"
end

---@param state table
---@param request neap.ModelHttp|neap.ModelExec
---@return boolean
local function switch_over(state, request)
  local text, heir = gist(request) .. " " .. (request.body or "") .. " ", nil
  for name, node in pairs(state.nodes) do
    local named = request.pod == name or text:find(name:gsub("%p", "%%%0") .. "%D")
    if node.up and name ~= state.primary and (named or not heir) then
      heir = name
    end
  end
  local asked = state.given.switchover.target == "candidate" or request.pod == state.primary
  if not (heir and asked) or state.declining then
    return false
  end
  state.primary, state.switchovers = heir, state.switchovers + 1
  return true
end

---@param state table
---@param request neap.ModelHttp|neap.ModelExec
---@return boolean? ok Nil if it does not answer.
---@return string? text
local function answer(state, request)
  local name = request.pod
  if not (state.nodes[name] or {}).up or state.muted[name] then
    return nil
  end
  local verdicts = { ["primary-probe"] = name == state.primary, ["health-probe"] = not state.lagging[name] }
  for key, passes in pairs(verdicts) do
    local probe = state.given[key]
    if type(probe) == "table" and gist(probe.http or probe.exec) == gist(request) then
      return passes or probe.contains ~= nil, passes and probe.contains or ""
    end
  end
  return state.given.switchover ~= nil and switch_over(state, request), ""
end

function model.http(state, request)
  local ok, text = answer(state, request)
  return ok ~= nil and (ok and 200 or 503) or nil, text
end

function model.exec(state, request)
  local ok, text = answer(state, request)
  return ok and 0 or 1, text
end

function model.command(state, command)
  prepare(state)
  if command.name == "primary" then
    if not (state.nodes[command.pod] or {}).up then
      return ("%s is not running"):format(command.pod)
    end
    state.primary = command.pod
  elseif command.name == "lag" then
    state.lagging[command.pod] = command.on ~= false
  elseif command.name == "mute" then
    state.muted[command.pod] = command.on ~= false
  elseif command.name == "decline" then
    state.declining = command.on ~= false
  else
    return ("there is no command %q"):format(command.name)
  end
  return nil
end

---Nothing is known of its data. It is served while a Pod is up that passes the health probe, or is the primary.
---A system that is given a switchover drops its clients if it must fail over instead.
function model.outcome(state, parent)
  local served = (parent.spec.replicas or 1) < 2 or state.primary and state.nodes[state.primary].up
  for name, node in pairs(state.nodes) do
    served = served or node.up and not (state.lagging[name] and state.given["health-probe"])
  end
  local outages = { service = not served and "no Pod is fit to serve" or nil }
  if state.dropped and state.given.switchover and (parent.spec.replicas or 1) > 1 then
    outages.clients = "the primary stopped without handing over"
  end
  return { outages = outages, elections = state.switchovers + state.failovers }
end

function model.offers(state)
  local offers = {}
  for name in pairs((state.given or {})["health-probe"] and state.nodes or {}) do
    if name ~= state.primary and not state.lagging[name] then
      shared.offer(offers, { name = "lag", pod = name }, 2)
    end
  end
  if (state.given or {}).switchover and not state.declining then
    shared.offer(offers, { name = "decline" })
  end
  return offers
end

return model
