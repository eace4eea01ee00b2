--- A watch that is recorded in the background, to prove what never happened.
local json = require("spec.support.json")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

local watch = {}

---@class spec.Watch
---@field private client spec.Kubectl
---@field private kind string
---@field private selector? string
---@field private process spec.Process
---@field private recorded table[]
---@field private offset integer
local Watch = {}
Watch.__index = Watch

--- Returns once the server is sending changes.
---@param client spec.Kubectl
---@param kind string
---@param selector? string
---@return spec.Watch
function watch.start(client, kind, selector)
  local flags = { "--watch", "--output-watch-events", "--output=json", "--v=6" }
  local kubectl = process.start(client:argv("get", kind, flags, selector and { "--selector", selector }))
  wait.eventually(function()
    return kubectl:stderr():find("watch=true", 1, true) or not kubectl:running(), kubectl:stderr()
  end, nil, "the watch on " .. kind)
  local self =
    { client = client, kind = kind, selector = selector, process = kubectl, recorded = {}, offset = 0 }
  return setmetatable(self, Watch)
end

--- The last event of each object so far, by uid.
---@private
function Watch:latest()
  local text = self.process:stdout():sub(self.offset + 1):match("^.*\n") or ""
  self.offset = self.offset + #text
  for _, event in ipairs(json.lines(text)) do
    table.insert(self.recorded, event)
  end
  local latest = {}
  for _, event in ipairs(self.recorded) do
    latest[event.object.metadata.uid] = event
  end
  return latest
end

--- Waits until the record has reached what a list shows now.
---@private
function Watch:catch_up()
  local versions = {}
  for uid in pairs(self:latest()) do
    versions[uid] = math.huge
  end
  for _, object in ipairs(self.client:list(self.kind, self.selector)) do
    versions[object.metadata.uid] = tonumber(object.metadata.resourceVersion)
  end
  wait.eventually(function()
    local latest = self:latest()
    for uid, version in pairs(versions) do
      local event = latest[uid]
      if
        not event or (event.type ~= "DELETED" and tonumber(event.object.metadata.resourceVersion) < version)
      then
        return not self.process:running(), "it lacks a change to " .. uid
      end
    end
  end, nil, "the watch on " .. self.kind)
  if not self.process:running() then
    error(("the watch on %s broke off:\n%s"):format(self.kind, self.process:stderr():sub(-2000)), 0)
  end
end

--- Every event up to now. Objects that existed at the start come first, as ADDED.
---@return { type: "ADDED"|"MODIFIED"|"DELETED", object: table }[]
function Watch:events()
  self:catch_up()
  return table.move(self.recorded, 1, #self.recorded, 1, {})
end

--- The objects that existed after each event, by name.
---@return table<string, table>[]
function Watch:states()
  local states = {}
  for index, event in ipairs(self:events()) do
    local state = {}
    for name, object in pairs(states[index - 1] or {}) do
      state[name] = object
    end
    state[event.object.metadata.name] = event.type ~= "DELETED" and event.object or nil
    states[index] = state
  end
  return states
end

--- The names of the objects that went, in order.
---@return string[]
function Watch:deleted()
  local names = {}
  for _, event in ipairs(self:events()) do
    if event.type == "DELETED" then
      table.insert(names, event.object.metadata.name)
    end
  end
  return names
end

--- A Pod counts as down from when its Pod begins to stop until its successor is ready.
---@return integer most that were down at once
function Watch:most_down()
  local most, down, stopped = 0, {}, {}
  for _, event in ipairs(self:events()) do
    local metadata = event.object.metadata
    if metadata.deletionTimestamp then
      down[metadata.name], stopped[metadata.uid] = true, true
    elseif not stopped[metadata.uid] and ((event.object.status.containerStatuses or {})[1] or {}).ready then
      down[metadata.name] = nil
    end
    local count = 0
    for _ in pairs(down) do
      count = count + 1
    end
    most = math.max(most, count)
  end
  return most
end

return watch
