---Specs for policies, without a cluster. This module runs under plain Lua, not in a policy's sandbox.
---@class neap.testing
local testing = {}

---@class neap.testing.Options
---@field policy string|string[] A path or a shipped policy's name.
---@field objects? (string|table)[] Files, or objects.
---@field params? table<string, string>
---@field namespace? string
---@field lib? string|string[] Folders of modules, as for `--lib`.
---@field args? string[] Further flags.

---@class neap.testing.Simulation: neap.testing.Options
---@field steps? table[] As in a scenario file.
---@field badImages? string[]
---@field start? string The time at which the run begins, such as "2025-03-29T12:00:00Z".
---@field scenario? string A scenario file, played before `steps`.
---@field faults? integer Explore so many fault schedules.
---@field explore? integer Write and play so many stories. A failure is raised with its scenario.
---@field seed? integer
---@field may_fail? boolean Return a failed run instead of raising.

local has_dkjson, json = pcall(require, "dkjson")
if not has_dkjson then
  json = require("cjson")
end

---JSON's null, for patches and expectations.
testing.null = json.null

---An empty map, as for `tls: {}`. A plain empty table may be written as a list.
---@return table
function testing.map()
  return setmetatable({}, { __jsontype = "object" })
end

---lua-cjson reads every number as a float.
---@param value any
---@return any
local function restore_integers(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = restore_integers(item)
    end
  end
  return type(value) == "number" and math.tointeger(value) or value
end

---@param word string
---@return string
local function quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

---@param path string
---@return string
local function slurp(path)
  local file <close> = assert(io.open(path))
  return file:read("a")
end

---A command line, and the temporary files that it names.
---@class neap.testing.Command
---@field words string[]
---@field files string[]
local Command = {}
Command.__index = Command

---@param ... string|integer
function Command:add(...)
  for _, word in ipairs({ ... }) do
    table.insert(self.words, quote(tostring(word)))
  end
end

---@param text string
---@return string path
function Command:file(text)
  local path = os.tmpname()
  local file <close> = assert(io.open(path, "w"))
  assert(file:write(text))
  table.insert(self.files, path)
  return path
end

function Command:__close()
  for _, path in ipairs(self.files) do
    os.remove(path)
  end
end

---Runs the command and decodes what it printed. Status 1 is a result; anything above is raised.
---@return table
function Command:run()
  local errors = self:file("")
  local pipe = assert(io.popen(table.concat(self.words, " ") .. " 2>" .. quote(errors)))
  local output = pipe:read("a")
  local _, how, status = pipe:close()
  if how ~= "exit" or status > 1 or output == "" then
    error(("neap failed (%s %d): %s"):format(how, status, slurp(errors)), 0)
  end
  return restore_integers(assert(json.decode(output)))
end

---@param verb string
---@param options neap.testing.Options
---@return neap.testing.Command
local function command(verb, options)
  local self = setmetatable({ words = {}, files = {} }, Command)
  local policy = assert(options.policy, "`policy` is required")
  self:add(os.getenv("NEAP") or "neap", verb, "-o", "json")
  if type(policy) == "table" then
    self:add(table.unpack(policy))
  else
    self:add(policy)
  end
  for _, object in ipairs(options.objects or {}) do
    self:add("-f", type(object) == "string" and object or self:file(json.encode(object)))
  end
  for key, value in pairs(options.params or {}) do
    self:add("--param", key .. "=" .. value)
  end
  local lib = options.lib
  for _, folder in ipairs(type(lib) == "table" and lib or { lib }) do
    self:add("--lib", folder)
  end
  if options.namespace then
    self:add("-n", options.namespace)
  end
  self:add(table.unpack(options.args or {}))
  return self
end

---@param entry table An object, a step of a plan or an entry of a timeline.
---@return string
local function id_of(entry)
  local name = entry.metadata and entry.metadata.name or entry.name
  return entry.kind and ("%s/%s"):format(entry.kind:match("[^/]*$"), name) or ""
end

---@param entries table[]
---@param id string
---@return table?
local function find(entries, id)
  for _, entry in ipairs(entries) do
    if id_of(entry) == id then
      return entry
    end
  end
  return nil
end

---@param list string[]
---@return string
local function show(list)
  return "[" .. table.concat(list, ", ") .. "]"
end

---@class neap.testing.Plan
---@field steps table[] Of every parent, in order.
---@field [string] any
local Plan = {}
Plan.__index = Plan

---@param verb string
---@param id string Such as "Pod/db-0".
---@return table?
function Plan:find(verb, id)
  for _, step in ipairs(self.steps) do
    if step.verb == verb and id_of(step) == id then
      return step
    end
  end
  return nil
end

---The steps that are not held are exactly these.
---@param expected string[] Such as "create Pod/db-0".
function Plan:assert_steps(expected)
  local actual, lines = {}, {}
  for _, step in ipairs(self.steps) do
    local text = step.verb .. " " .. id_of(step)
    table.insert(lines, ("  %s: %s"):format(text, step.held and "held: " .. step.held or step.reason))
    if not step.held then
      table.insert(actual, text)
    end
  end
  if show(actual) ~= show(expected) then
    error(
      ("expected the steps %s, but the plan is:\n%s"):format(show(expected), table.concat(lines, "\n")),
      2
    )
  end
end

---The next pass.
---@param options neap.testing.Options
---@return neap.testing.Plan
function testing.plan(options)
  local line <close> = command("plan", options)
  local plan = line:run()
  plan.steps = {}
  for _, parent in ipairs(plan.parents) do
    table.move(parent.steps, 1, #parent.steps, #plan.steps + 1, plan.steps)
  end
  return setmetatable(plan, Plan)
end

---@class neap.testing.Rendering
---@field items table[]
local Rendering = {}
Rendering.__index = Rendering

---@param id string Such as "Service/db".
---@return table?
function Rendering:get(id)
  return find(self.items, id)
end

---@return string[] ids
function Rendering:names()
  local names = {}
  for index, item in ipairs(self.items) do
    names[index] = id_of(item)
  end
  return names
end

---Every child that the policy ends up with.
---@param options neap.testing.Options
---@return neap.testing.Rendering
function testing.render(options)
  local line <close> = command("render", options)
  return setmetatable(line:run(), Rendering)
end

---@class neap.testing.Run
---@field ok boolean
---@field failures string[]
---@field steps table[]
---@field timeline table[]
---@field objects table[]
---@field models table<string, table>
---@field faults? table
---@field exploration? table
local Run = {}
Run.__index = Run

---@param id string Such as "Pod/db-0".
---@return table?
function Run:get(id)
  return find(self.objects, id)
end

---The Operations that exist at the end, by name.
---@return table[]
function Run:operations()
  local found = {}
  for _, object in ipairs(self.objects) do
    found[#found + 1] = object.kind == "Operation" and object.apiVersion == "neap.dev/v1" and object or nil
  end
  return found
end

---@param filter? table Fields that an entry must have.
---@return table[]
function Run:events(filter)
  local found = {}
  for _, entry in ipairs(self.timeline) do
    local matches = true
    for key, value in pairs(filter or {}) do
      matches = matches and entry[key] == value
    end
    found[#found + 1] = matches and entry or nil
  end
  return found
end

---The timeline, without repetitions.
---@return string
function Run:text()
  local lines = {}
  for index, step in ipairs(self.steps) do
    table.insert(lines, ("step %d: %s"):format(index, step.title))
    local previous
    for _, entry in ipairs(self:events({ step = index })) do
      local why = entry.error or entry.reason or ""
      local text = ("%-7s %s %s  %s"):format(entry.actor, entry.verb, id_of(entry), why)
      lines[#lines + 1] = text ~= previous and ("%8.1fs  %s"):format(entry.at, text) or nil
      previous = text
    end
  end
  return table.concat(lines, "\n")
end

---@private
---@param holds any
---@param format string
---@param ... any
function Run:require(holds, format, ...)
  if not holds then
    error(format:format(...) .. "\n" .. self:text(), 3)
  end
end

---@private
---@param index? integer
---@return table
function Run:step(index)
  return self.steps[index or #self.steps] or error(("the run has no step %d"):format(index), 3)
end

---neap evicted or deleted exactly these Pods, in this order.
---@param pods string[]
---@param step? integer
function Run:assert_disrupted(pods, step)
  local actual = show(self:step(step).disrupted)
  self:require(actual == show(pods), "expected neap to disrupt %s, but it disrupted %s", show(pods), actual)
end

---neap created exactly these Pods, in this order.
---@param pods string[]
---@param step? integer
function Run:assert_created(pods, step)
  local actual = show(self:step(step).created)
  self:require(actual == show(pods), "expected neap to create %s, but it created %s", show(pods), actual)
end

---Drains and `evict` steps evicted exactly these Pods, in this order.
---@param pods string[]
---@param step? integer
function Run:assert_evicted(pods, step)
  local actual = show(self:step(step).evicted)
  self:require(actual == show(pods), "expected others to evict %s, but they evicted %s", show(pods), actual)
end

---The step's eviction was refused.
---@param step? integer
function Run:assert_refused(step)
  self:require(self:step(step).refused, "expected the eviction to be refused")
end

---Every drain has finished.
---@param step? integer
function Run:assert_drained(step)
  local drains = self:step(step).drains
  self:require(drains, "expected a drain, but none was started")
  for _, drain in ipairs(drains) do
    self:require(drain.done, "expected the drain of %s to finish, but %s", drain.node, drain.waiting)
  end
end

---Exactly these Pods exist.
---@param pods string[]
---@param step? integer
function Run:assert_pods(pods, step)
  local expected, actual = { table.unpack(pods) }, {}
  for name in pairs(self:step(step).pods) do
    table.insert(actual, name)
  end
  table.sort(expected)
  table.sort(actual)
  self:require(show(actual) == show(expected), "expected the Pods %s, found %s", show(expected), show(actual))
end

---These Pods have the uids that they had before the step.
---@param pods string[]
---@param step? integer
function Run:assert_kept(pods, step)
  local before, after = self:step((step or #self.steps) - 1).pods, self:step(step).pods
  for _, name in ipairs(pods) do
    local kept = before[name] and after[name] and before[name].uid == after[name].uid
    self:require(kept, "expected Pod %s to be kept", name)
  end
end

---@param pod string
---@param step? integer
function Run:assert_primary(pod, step)
  local primaries, found = self:step(step).primaries, false
  for _, name in ipairs(primaries) do
    found = found or name == pod
  end
  self:require(found, "expected %s to be the primary, found %s", pod, show(primaries))
end

---The Operation that the step asked for is in this phase.
---@param phase "Pending"|"Running"|"Succeeded"|"Failed"
---@param step? integer
function Run:assert_operation(phase, step)
  local actual = self:step(step).operation
  self:require(actual, "expected an operation, but the step has no `do`")
  self:require(actual.phase == phase, "expected %s, but it is %s: %s", phase, actual.phase, actual.message)
end

---@param text string Part of the reason.
---@param step? integer
function Run:assert_waiting(text, step)
  local reason = self:step(step).waiting
  local found = reason and reason:find(text, 1, true)
  self:require(found, "expected to wait for %q, but it waits for %s", text, reason or "nothing")
end

---These entries are in the timeline, in this order, with any others between them.
---@param expected string[] Such as "create Job/migrate".
function Run:assert_order(expected)
  local at = 1
  for _, entry in ipairs(self.timeline) do
    if entry.verb .. " " .. id_of(entry) == expected[at] then
      at = at + 1
    end
  end
  self:require(at > #expected, "expected %q after %q", expected[at], expected[at - 1] or "the start")
end

---The whole rollout. Raises with the timeline if the run fails.
---@param options neap.testing.Simulation
---@return neap.testing.Run
function testing.simulate(options)
  local line <close> = command("simulate", options)
  if options.scenario then
    line:add("--scenario", options.scenario)
  end
  if options.steps or options.badImages or options.start then
    local scenario = { steps = options.steps, badImages = options.badImages, start = options.start }
    line:add("--scenario", line:file(json.encode(scenario)))
  end
  if options.faults then
    line:add("--faults", options.faults)
  end
  if options.explore then
    line:add("--explore", options.explore)
  end
  if options.faults or options.explore then
    line:add("--seed", options.seed or 1)
  end
  local run = setmetatable(line:run(), Run)
  if not run.ok and not options.may_fail then
    local story = (run.exploration or {}).scenario
    error(
      table.concat(run.failures, "\n") .. "\n" .. run:text() .. (story and "\n" .. json.encode(story) or ""),
      2
    )
  end
  return run
end

return testing
