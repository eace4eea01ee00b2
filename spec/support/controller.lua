--- `neap run` in the background, as a user of its own.
local audit = require("spec.support.audit")
local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local http = require("spec.support.http")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

local controller = {}

---@class spec.ControllerOptions: spec.Options
---@field [integer] string policies, and any other argument of `neap run`
---@field namespace? spec.Kubectl|string the only namespace that it serves
---@field selector? string
---@field params? table<string, string>
---@field user? spec.User by default a new administrator
---@field program? string by default the program under test
---@field ready? boolean false: do not wait for /readyz

---@class spec.Controller
---@field user spec.User
---@field address string where it serves /healthz, /readyz and /metrics
---@field process spec.Process the latest run
---@field private options spec.ControllerOptions
---@field private earlier_log string
---@field private wanted boolean whether the spec expects it to be running
local Controller = {}
Controller.__index = Controller

---@private
function Controller:argv()
  local options = self.options
  local namespace = type(options.namespace) == "table" and options.namespace.name or options.namespace
  local argv = process.argv(
    { options.program or neap.path, "run", "--kubeconfig", self.user.kubeconfig, "--listen", self.address },
    namespace and { "--namespace", namespace },
    options.selector and { "--selector", options.selector },
    options
  )
  for key, value in pairs(options.params or {}) do
    argv = process.argv(argv, "--param", key .. "=" .. tostring(value))
  end
  return argv
end

--- Raises if it ended although the spec did not end it.
---@private
function Controller:check_alive()
  if self.wanted and not self.process:running() then
    local result = self:wait()
    error(("neap run ended by itself with status %d:\n%s"):format(result.status, result.stderr:sub(-4000)), 0)
  end
end

--- Starts it again after `stop` or `kill`, with the same arguments and user.
function Controller:start()
  assert(not self.wanted, "the controller is running already")
  self.earlier_log = self.process and self:log() or ""
  self.address = "127.0.0.1:" .. http.free_port()
  scope.within(self.scope, function()
    local started = process.start(self:argv(), self.options)
    self.process, self.wanted = started, true
    scope.defer(function()
      if self.wanted and self.process == started then
        self:stop()
      end
    end)
  end)
  if self.options.ready ~= false then
    self:await_ready()
  end
end

function Controller:await_ready()
  wait.eventually(function()
    local response = self:get("/readyz")
    return response.status == 200, response.body
  end, nil, "/readyz")
end

--- Waits for it to end by itself.
---@param timeout? number seconds
---@return spec.Result
function Controller:wait(timeout)
  self.wanted = false
  return self.process:wait(timeout)
end

--- Sends SIGTERM, and raises unless it exits with status 0 and no leak.
function Controller:stop()
  self:check_alive()
  self.wanted = false
  local result = self.process:stop()
  if result.status ~= 0 then
    error(
      ("neap run answered SIGTERM with status %d:\n%s"):format(result.status, result.stderr:sub(-4000)),
      0
    )
  end
end

--- Sends SIGKILL.
function Controller:kill()
  self:check_alive()
  self.wanted = false
  self.process:kill()
end

function Controller:restart()
  self:stop()
  self:start()
end

--- Puts the program under test in the place of another.
function Controller:upgrade()
  self:stop()
  self.options.program = nil
  self:start()
end

--- Sends SIGSTOP.
function Controller:freeze()
  self.process:signal("STOP")
end

--- Sends SIGCONT.
function Controller:thaw()
  self.process:signal("CONT")
end

--- All that it has printed, over all its runs.
---@return string
function Controller:log()
  return self.earlier_log .. self.process:stdout() .. self.process:stderr()
end

--- Waits for a line of the log that contains `text`, and returns it.
---@param text string plain text, not a pattern
---@param timeout? number seconds
---@return string line
function Controller:await_log(text, timeout)
  return wait.eventually(function()
    for line in self:log():gmatch("[^\n]+") do
      if line:find(text, 1, true) then
        return line
      end
    end
    return nil
  end, timeout, ("%q in the log"):format(text))
end

---@param path string such as "/metrics"
---@return { status: integer, body: string }
function Controller:get(path)
  return http.request("http://" .. self.address .. path)
end

--- The sum of a metric's series that have these labels, or nil if there is none.
---@param name string
---@param labels? table<string, string>
---@return number?
function Controller:metric(name, labels)
  local sum
  for series, present, value in self:get("/metrics").body:gmatch("%f[^\n%z]([%w_:]+)([^\n]*) (%S+)") do
    local matches = series == name
    for key, wanted in pairs(labels or {}) do
      matches = matches and present:gsub("^{", ","):find((',%s="%s"'):format(key, wanted), 1, true) ~= nil
    end
    if matches then
      sum = (sum or 0) + tonumber(value)
    end
  end
  return sum
end

---@param mark? integer from `audit.mark()`; by default its first start
---@return spec.Request[]
function Controller:requests(mark)
  return audit.requests(self.user, mark)
end

---@param mark? integer from `audit.mark()`; by default its first start
---@return spec.Request[]
function Controller:writes(mark)
  return audit.writes(self.user, mark)
end

local function describe_writes(writes)
  local lines = { #writes .. " writes" }
  for index = 1, math.min(#writes, 20) do
    table.insert(lines, ("%s %s: %s"):format(writes[index].verb, writes[index].uri, writes[index].code))
  end
  return table.concat(lines, "\n")
end

--- Waits until it has written nothing for a while.
---@param seconds? number 2 by default
---@return integer mark of the audit log, from which it has been quiet
function Controller:settle(seconds)
  local mark, since = audit.mark(), wait.now()
  local last = {}
  wait.eventually(function()
    local next_mark, writes = audit.mark(), self:writes(mark)
    if #writes > 0 then
      mark, since, last = next_mark, wait.now(), writes
    end
    return wait.now() - since >= (seconds or 2), describe_writes(last)
  end, nil, "the controller to stop writing")
  return mark
end

--- Raises if it has written since `mark`, or does so within the next seconds.
---@param mark integer
---@param seconds? number 3 by default
function Controller:assert_no_writes(mark, seconds)
  wait.consistently(function()
    local writes = self:writes(mark)
    return #writes == 0, describe_writes(writes)
  end, seconds)
end

--- The program of the release, for the option `program`. It is built when it is first needed.
---@return string
function controller.release()
  local options = { timeout = 900, env = { HOME = os.getenv("NEAP_HOME") } }
  return process.output({ fs.root .. "/spec/compat/build-release" }, options):match("[^\n]+") .. "/build/neap"
end

--- Starts `neap run` and waits until it is ready. When the current block ends it is stopped as by
--- `stop`. If it ends by itself, the wait that is under way fails at once.
---@param options spec.ControllerOptions
---@return spec.Controller
function controller.start(options)
  local self = setmetatable({ options = options, user = options.user or cluster.user() }, Controller)
  self.scope = scope.current()
  scope.guard(function()
    self:check_alive()
  end)
  scope.on_failure(function()
    return ("log of %s\n%s"):format(self.process.command, self:log():sub(-6000))
  end)
  self:start()
  return self
end

return controller
