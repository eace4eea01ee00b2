-- A change that takes several rolls, because a member can work only beside those of the stages next to its own.
-- Each Pod is annotated with its stage. The next stage begins when every member is ready at the present one.
local format = require("neap.members.format")
local live = require("neap.members.live")

---@class neap.Stages
---@field name string
---@field key string The annotation.
local Stages = {}
Stages.__index = Stages

---What `ctx.memory.stages[NAME]` holds. Every member is at one of the two.
---@class neap.StagesMemory
---@field from integer
---@field to integer The stage of new Pods.
---@field [string] any

---@param name string
---@return neap.Stages
function Stages.new(name)
  return setmetatable({ name = name, key = "stage.neap.dev/" .. name }, Stages)
end

---@param pod neap.Object?
---@return integer
function Stages:of(pod)
  return math.tointeger(tonumber(live.annotation(pod, self.key) or "")) or 0
end

---For the Pod of a blueprint. Stage 0 leaves no trace.
---@param stage integer
---@return table<string, string>
function Stages:annotations(stage)
  return { [self.key] = stage > 0 and tostring(stage) or nil }
end

---@param ctx neap.Context
---@return neap.StagesMemory?
function Stages:memory(ctx)
  return (ctx.memory.stages or {})[self.name]
end

---@param ctx neap.Context
---@param memory neap.StagesMemory?
function Stages:remember(ctx, memory)
  local all = ctx.memory.stages or {}
  all[self.name] = memory
  ctx.memory.stages = next(all) and all or nil
end

---The Pods of all the parent's member sets.
---@param ctx neap.Context
---@return neap.Object[]
function Stages.pods(ctx)
  local pods = {}
  for _, pod in ipairs(live.children(ctx, format.POD)) do
    pods[#pods + 1] = (pod.metadata.labels or {})[format.SET] and pod or nil
  end
  return pods
end

---Whether no member has run yet, or all would start together.
---@param ctx neap.Context
---@return boolean
function Stages.is_new(ctx)
  return not (live.children(ctx, format.STORED)[1] or Stages.pods(ctx)[1])
end

---@param ctx neap.Context
---@param first integer
---@return neap.StagesMemory
function Stages:recover(ctx, first)
  local least, most
  for _, pod in ipairs(self.pods(ctx)) do
    least, most = math.min(least or math.maxinteger, self:of(pod)), math.max(most or 0, self:of(pod))
  end
  local otherwise = self.is_new(ctx) and first or 0
  return { from = least or otherwise, to = most or otherwise }
end

---The stage for this pass. If the goal changes midway, the roll that is under way turns back.
---@param ctx neap.Context
---@param goal integer
---@param stored? integer What the disks say, if members cannot start on them at just any stage.
---@return integer
function Stages:current(ctx, goal, stored)
  local memory = self:memory(ctx) or self:recover(ctx, stored or goal)
  if not self:memory(ctx) and goal == 0 and memory.to == 0 then
    return 0
  end
  if memory.from == memory.to then
    memory.to = memory.to + (goal > memory.to and 1 or goal < memory.to and -1 or 0)
  elseif math.abs(goal - memory.from) < math.abs(goal - memory.to) then
    memory.from, memory.to = memory.to, memory.from
  end
  memory.goal = goal
  self:remember(ctx, memory)
  return memory.to
end

---The stage that every member has at least.
---@param ctx neap.Context
---@return integer
function Stages:reached(ctx)
  local memory = self:memory(ctx)
  return memory and math.min(memory.from, memory.to) or 0
end

---A member that has no Pod would come back at the stage that it ran.
---@param ctx neap.Context
---@param sets string[]
---@param stage integer
---@return boolean
function Stages:all_at(ctx, sets, stage)
  local arrived = {}
  for _, pod in ipairs(self.pods(ctx)) do
    arrived[pod.metadata.name] = self:of(pod) == stage and live.present(pod) and live.main_ready(pod)
  end
  for _, set in ipairs(sets) do
    local records = ((ctx.memory.members or {})[set] or {}).members
    for name, record in pairs(records or {}) do
      if not (arrived[name] or record.abandoned) then
        return false
      end
    end
    if not records then
      return false
    end
  end
  return true
end

---Ends the present stage if every member is ready at it.
---@param ctx neap.Context
---@param sets string[] The names of the member sets that it concerns.
---@param obstacle? fun(): string? Why the stage is not over all the same.
function Stages:finish(ctx, sets, obstacle)
  local memory = self:memory(ctx)
  local at_rest = not memory or memory.from == memory.to and memory.to == memory.goal and memory.to > 0
  if not memory or at_rest or ctx.held or not self:all_at(ctx, sets, memory.to) then
    return
  end
  local why = memory.from ~= memory.to and obstacle and obstacle()
  if why or memory.to ~= memory.goal then
    ctx:wait(why or ("%s: the next roll is about to begin"):format(self.name))
    ctx:requeue(why and 2 or 1)
  end
  if not why then
    memory.from = memory.to
    self:remember(ctx, (memory.to > 0 or memory.goal > 0) and memory or nil)
  end
end

return Stages
