-- PostgreSQL and what runs around it, for `neap simulate`. Each part lists its invariants and commands.
local models = require("neap.models")
local patroni = require("model.patroni")

local PARTS = { require("model.server"), require("model.pooler"), require("model.backup") }

---@class postgres.ModelPart
---@field started? fun(state: table, pod: neap.ModelPod) Of any Pod.
---@field stopped? fun(state: table, name: string)
---@field changed? fun(state: table, object: neap.Object)
---@field step? fun(state: table, view: neap.ModelView, clock: neap.models.Clock, epoch: number?)
---@field scripts table<string, fun(state: table, pod: string, ...: string): integer, string?, string?> By their `$0`.
---@field commands? table<string, fun(state: table, command: neap.ModelCommand)>

---@type neap.Model
local model = {}
for name, member in pairs(patroni) do
  model[name] = member
end

---@param name string
---@param ... any
local function tell_parts(name, ...)
  for _, part in ipairs(PARTS) do
    if part[name] then
      part[name](...)
    end
  end
end

---@param group "scripts"|"commands"
---@param name string?
---@return function?
local function find(group, name)
  for _, part in ipairs(PARTS) do
    if (part[group] or {})[name] then
      return part[group][name]
    end
  end
  return nil
end

function model.started(state, pod, parent)
  if pod.claims["data-" .. pod.name] then
    patroni.started(state, pod, parent)
  end
  tell_parts("started", state, pod)
end

function model.stopped(state, name, graceful)
  patroni.stopped(state, name, graceful)
  tell_parts("stopped", state, name)
end

function model.changed(state, object, deleted)
  patroni.changed(state, object, deleted)
  if not deleted then
    tell_parts("changed", state, object)
  end
end

function model.step(state, now, epoch)
  local view = assert(patroni.step(state, now, epoch))
  local clock = { now = now, wake = view.wake }
  tell_parts("step", state, view, clock, epoch)
  view.wake = clock.wake
  return view
end

function model.exec(state, request)
  local script = find("scripts", request.command[4])
  if not script then
    return 127, "", "no such command"
  end
  return script(state, request.pod, table.unpack(request.command, 5))
end

function model.offers(state)
  local offers = patroni.offers(state)
  if state.first and not state.down then
    table.insert(offers, { command = { name = "repository", down = true }, undo = { name = "repository" } })
  end
  return offers
end

function model.command(state, command)
  return (find("commands", command.name) or patroni.command)(state, command)
end

return models.tls(model, {
  reloads = function(request)
    return request.command and request.command[4] == "reload"
  end,
})
