--- Plays one story on a real system and on its model, and requires the same of both after each step: who was
--- stopped, who is the primary, whether writes are refused, whether the parent is ready, and its budget.
---
--- Elections are a matter of chance, so a story names members by their part at its start: "primary", and
--- the others by name as "first", "second" and "third". It is a list of `{ verb, part }`.
local assert = require("luassert")
local cluster = require("spec.support.cluster")
local steps = require("spec.support.steps")
local testing = require("neap.testing")
local wait = require("spec.support.wait")

local truth = {}

-- Seconds without an acknowledged write that count as a refusal; and for which the sides must agree.
local SILENCE, STEADY = 20, 5

---@class spec.System
---@field policy string
---@field ns spec.Kubectl
---@field parent string as kubectl names it
---@field set string the member set that the story is about
---@field acknowledged fun(): integer how many writes, so far
---@field primary? fun(): string? of the real system, and
---@field modelled_primary? fun(state: table): string? of the model
---@field prelude? table[] steps that give the model what the real client has made
---@field lag? fun(pod: string, on: boolean)
---@field lag_command? fun(pod: string, on: boolean): table
---@field after? fun() runs after each step

--- What each verb is as a scenario's step.
local VERBS = {
  roll = function()
    return steps.set({ pod = { metadata = { annotations = { rolled = "again" } } } })
  end,
  restart = function(pod)
    return steps.annotate("Pod/" .. pod, "neap.dev/restart", "true")
  end,
  delete = function(pod)
    return { delete = "Pod/" .. pod }
  end,
  fail = function(pod)
    return { fail = pod }
  end,
  recover = function(pod)
    return { recover = pod }
  end,
  lag = function(pod, system)
    return { command = system.lag_command(pod, true), pod = pod, on = true }
  end,
  ["catch up"] = function(pod, system)
    return { command = system.lag_command(pod, false), pod = pod, on = false }
  end,
}

---@param side table
---@param names string[]
local function give_parts(side, names)
  local others = { "first", "second", "third" }
  table.sort(names)
  side.pods, side.parts = {}, {}
  for _, name in ipairs(names) do
    local part = name == side.primary and "primary" or table.remove(others, 1)
    side.pods[part], side.parts[name] = name, part
  end
end

--- Without writes nobody is asked for the primary.
local function summary(side, seen)
  local stopped = {}
  for index, name in ipairs(seen.stopped) do
    stopped[index] = side.parts[name] or name
  end
  local primary = seen.writes == "accepted" and seen.primary() or nil
  side.primary = primary or side.primary
  return {
    stopped = stopped,
    primary = primary and (side.parts[primary] == "primary" and "the same" or "another"),
    writes = seen.writes,
    ready = seen.ready,
    budget = seen.budget.spec.minAvailable,
  }
end

local Model = {}
Model.__index = Model

function Model:play(step)
  local system = self.system
  table.insert(self.steps, steps.briefly(step, 120))
  step.pod, step.on = nil, nil
  local run = testing.simulate({ policy = system.policy, objects = { self.parent }, steps = self.steps })
  local report = run.steps[#run.steps]
  local stopped = { step.delete and step.delete:sub(#"Pod/" + 1), table.unpack(report.disrupted) }
  return summary(self, {
    stopped = step.delete and stopped or report.disrupted,
    primary = function()
      return system.modelled_primary and system.modelled_primary(run.models[self.parent.metadata.name])
    end,
    writes = report.outages and "refused" or "accepted",
    ready = report.ready,
    budget = run:get("PodDisruptionBudget/" .. system.set),
  })
end

local Real = {}
Real.__index = Real

--- An image that lacks the command keeps the container crashing.
function Real:swap_image(pod, image)
  local path = "/spec/containers/0/image"
  self.image = self.image or self.system.ns:get("pod/" .. pod).spec.containers[1].image
  self.system.ns:patch("pod/" .. pod, { { op = "replace", path = path, value = image or self.image } })
end

function Real:act(step)
  local system = self.system
  self.deleted, self.began = #self.watch:deleted(), wait.now()
  if step.patch then
    system.ns:patch(step.target or system.parent, step.patch)
  elseif step.delete then
    system.ns:delete(step.delete)
  elseif step.command then
    system.lag(step.pod, step.on)
  elseif step.fail or step.recover then
    self:swap_image(step.fail or step.recover, step.fail and cluster.image("pause"))
  end
end

function Real:writes()
  local count = self.system.acknowledged()
  if count > (self.count or count) then
    self.count, self.written = count, wait.now()
    return "accepted"
  end
  self.count = count
  return wait.now() - math.max(self.written or 0, self.began) > SILENCE and "refused" or nil
end

function Real:look()
  local system = self.system
  local parent, deleted = system.ns:get(system.parent), self.watch:deleted()
  return summary(self, {
    stopped = { table.unpack(deleted, self.deleted + 1) },
    primary = system.primary or function() end,
    writes = self:writes() or self.writing,
    ready = parent.status.observedGeneration == parent.metadata.generation
      and steps.condition(parent, "Ready").status == "True",
    budget = system.ns:get("poddisruptionbudget/" .. system.set),
  })
end

function Real:await(expected, title)
  local since
  self.writing = nil
  wait.eventually(function()
    local seen = self:look()
    local same, difference = pcall(assert.same, expected, seen)
    self.writing, since = seen.writes, same and (since or wait.now()) or nil
    assert(same, difference)
    return wait.now() - since >= STEADY and (seen.writes == "refused" or self.written > since)
  end, 600, ("the real system to do as the model after %q"):format(title))
  if self.system.after then
    self.system.after()
  end
end

---@param system spec.System
---@param story string[][]
function truth.compare(system, story)
  local live, selector = system.ns:get(system.parent), "neap.dev/set=" .. system.set
  local parent = {
    apiVersion = live.apiVersion,
    kind = live.kind,
    metadata = { name = live.metadata.name },
    spec = live.spec,
  }
  local model = setmetatable(
    { system = system, parent = parent, steps = { table.unpack(system.prelude or {}) }, parts = {} },
    Model
  )
  local real = setmetatable({ system = system, watch = system.ns:watch("pods", selector), parts = {} }, Real)
  real:act({})
  real:await(model:play({ wait = 1 }), "the start")
  give_parts(model, system.ns:names("pods", selector))
  give_parts(real, system.ns:names("pods", selector))
  for _, line in ipairs(story) do
    local verb, part = table.unpack(line)
    real:act(VERBS[verb](real.pods[part], system))
    real:await(model:play(VERBS[verb](model.pods[part], system)), table.concat(line, " "))
  end
end

return truth
