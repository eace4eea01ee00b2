--- A PostgresCluster named db on the real cluster, with its controller and a client that never stops writing.
local audit = require("spec.support.audit")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local figures = require("spec.support.figures")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local nodes = require("spec.support.nodes")
local permitted = require("spec.support.permitted")
local process = require("spec.support.process")
local uv = require("luv")
local wait = require("spec.support.wait")

local postgres = { PARENT = "postgrescluster/db", PODS = "neap.dev/set=db" }

local PROXY = { apiGroups = { "" }, resources = { "pods/proxy" }, verbs = { "get" } }

-- Prints a line for each row that was acknowledged, and for each error once it has written a row.
local WRITER = [[
import psycopg2, socket, threading, time
row, link, begun = 0, None, False
def hang_up():  # the kernel of a frozen node still answers keepalives
    socket.fromfd(link.fileno(), socket.AF_INET, socket.SOCK_STREAM).shutdown(socket.SHUT_RDWR)
while True:
    row += 1
    patience = threading.Timer(20, hang_up)
    try:
        if not link:
            link = psycopg2.connect(host="db-rw", user="postgres", connect_timeout=2, tcp_user_timeout=3000,
                                    keepalives_idle=2, keepalives_interval=1)
            link.autocommit = True
            link.cursor().execute("create table if not exists rows (id int primary key)")
        patience.start()
        link.cursor().execute("insert into rows values (%s)", (row,))
        begun = True
        print("ok", row, flush=True)
    except psycopg2.Error as error:
        link = None
        if begun:
            print("error", " ".join(str(error).split()), flush=True)
    patience.cancel()
    time.sleep(0.1 if link else 0.5)
]]

---@class spec.Postgres
---@field ns spec.Kubectl
---@field neap spec.Controller
---@field pods spec.Watch
---@field fenced table<string, boolean> the recorded disruptions at which it has been killed
---@field patience? integer seconds for which `await_ready` waits
---@field kills? integer if set, the controller is killed at each step, and this counts how often
local Postgres = {}
Postgres.__index = Postgres

function Postgres:create(spec)
  spec.patroni = spec.patroni or { ttl = 20, loopWait = 2, retryTimeout = 9 }
  self.ns:apply({
    apiVersion = "apps.neap.dev/v1",
    kind = "PostgresCluster",
    metadata = { name = "db" },
    spec = spec,
  })
end

function Postgres:set(spec)
  self.ns:patch(postgres.PARENT, { spec = spec })
end

function Postgres:annotate(ref, key, value)
  self.ns:patch(ref, { metadata = { annotations = { [key] = value or json.null } } })
end

--- Whether these writes were a step: a change to a child, or the first record of a disruption. A successor
--- records the disruption again before it acts, so killing it each time would stop it for ever.
function Postgres:took_step(writes)
  for _, write in ipairs(writes) do
    if write.code < 300 and write.resource ~= "events" and not write.resource:find("^postgresclusters") then
      return true
    end
  end
  local record = (self.ns:get(postgres.PARENT).status or {}).neap or {}
  local step = (record.fence or {}).step
  local key = step and (step.uid or step.key)
  if not key or self.fenced[key] then
    return false
  end
  self.fenced[key] = true
  return true
end

--- For a second, kills the controller as soon as the audit log shows that it has taken a step.
function Postgres:harass()
  local deadline = wait.now() + 1
  while wait.now() < deadline do
    local mark = audit.mark()
    local writes = self.neap:writes(self.mark)
    self.mark = mark
    if #writes > 0 then
      self.neap:freeze()
      if self:took_step(writes) then
        self.neap:kill()
        self.kills, self.mark = self.kills + 1, audit.mark()
        self.neap:start()
      else
        self.neap:thaw()
      end
    end
    uv.sleep(20)
  end
end

--- Waits until the parent has seen its spec and passes `check`, which gets its Ready condition and its status.
function Postgres:await(check, what, seconds)
  wait.eventually(function()
    if self.kills then
      self:harass()
    end
    local parent = self.ns:get(postgres.PARENT)
    assert(
      parent.status.observedGeneration == parent.metadata.generation,
      "the status is about an older spec"
    )
    for _, condition in ipairs(parent.status.conditions) do
      if condition.type == "Ready" then
        return check(condition, parent.status), condition.message
      end
    end
    return false
  end, seconds, what)
end

---@param primary? string
---@param also? fun(): any
function Postgres:await_ready(primary, also)
  self:await(function(ready, status)
    return ready.status == "True" and (not primary or status.primary == primary) and (not also or also())
  end, "the cluster to be ready", self.patience)
end

function Postgres:await_reason(text)
  self:await(function(ready)
    return ready.status == "False" and ready.message:find(text, 1, true)
  end, ("the reason %q"):format(text))
end

--- Waits until the cluster is ready with another Pod in the place of this one.
function Postgres:await_replaced(pod, uid, primary)
  self:await_ready(primary, function()
    local now = self.ns:get("pod/" .. pod)
    local state = now and now.metadata.uid ~= uid and now.status.containerStatuses
    return state and state[1].ready
  end)
end

function Postgres:uid(ref)
  return self.ns:get(ref).metadata.uid
end

function Postgres:primary()
  return self.ns:get(postgres.PARENT).status.primary
end

function Postgres:sql(pod, statement)
  return (self.ns:exec(pod, { "psql", "-U", "postgres", "-Atc", statement }):gsub("\n$", ""))
end

--- Waits until Patroni, which decides on a switchover, takes `name` for a candidate. PostgreSQL calls a
--- standby synchronous before Patroni has recorded it as such.
function Postgres:await_candidate(name)
  local wanted = self.ns:get(postgres.PARENT).spec.synchronous and "Sync Standby" or "Replica"
  wait.eventually(function()
    local listed = self.ns:exec(name, { "patronictl", "list", "db", "--format", "json" })
    for _, member in ipairs(json.decode(listed)) do
      if member.Member == name then
        return member.Role == wanted and (member.State == "streaming" or member.State == "running"), listed
      end
    end
    return false, listed
  end, nil, ("Patroni to list %s as %s"):format(name, wanted))
end

--- As an operator would. patronictl exits with 0 also when Patroni refuses, so its words are checked.
function Postgres:switch_over(to)
  self:await_candidate(to)
  local said = self.ns:exec(
    to,
    { "patronictl", "switchover", "db", "--force", "--leader", self:primary(), "--candidate", to }
  )
  assert(not said:find("Switchover failed, details: 4", 1, true), said)
  self:await_ready(to)
end

--- One more than the number of promotions.
function Postgres:timeline()
  return tonumber(self:sql(self:primary(), "select pg_walfile_name(pg_current_wal_lsn())"):sub(1, 8), 16)
end

---@return integer[] acknowledged, string[] errors
function Postgres:written()
  local rows, errors = {}, {}
  for verdict, rest in self.ns:kubectl("logs", "writer"):gmatch("(%a+) ([^\n]*)\n") do
    table.insert(verdict == "ok" and rows or errors, tonumber(rest) or rest)
  end
  return rows, errors
end

--- Waits for the client to write again, and raises unless the primary has every acknowledged row.
---@return string[] errors all that the client has seen
function Postgres:assert_rows()
  local before = #self:written()
  wait.eventually(function()
    return #self:written() > before
  end, nil, "the client to write")
  local rows, errors = self:written()
  local present = {}
  for id in self:sql(self:primary(), "select id from rows"):gmatch("%d+") do
    present[tonumber(id)] = true
  end
  for _, id in ipairs(rows) do
    assert(present[id], ("the acknowledged row %d is lost"):format(id))
  end
  return errors
end

--- Checks the rows, and prints the longest gap in the client's writes since the last call.
---@param during string
function Postgres:note_gap(during)
  self:assert_rows()
  local gap
  gap, self.measured = figures.longest_gap(self.ns, " ok ", self.measured or 1)
  figures.note("PostgreSQL's longest gap in writes, " .. during, gap)
end

--- Waits until Kubernetes would let so many instances be evicted.
---@param allowed integer
function Postgres:await_budget(allowed)
  self.ns:await("poddisruptionbudget/db", function(budget)
    return budget.spec.minAvailable == self.ns:get(postgres.PARENT).spec.instances - allowed
      and budget.status.observedGeneration == budget.metadata.generation
      and budget.status.disruptionsAllowed == allowed
  end)
end

--- Runs `neap do` to its end.
---@return spec.Result
function Postgres:operate(...)
  local where = { "-n", self.ns.name, "--kubeconfig", cluster.admin.kubeconfig }
  return neap.run(process.argv("do", "pgc/db", { ... }, where), { timeout = 300 })
end

---@return table
function Postgres:status()
  return self.ns:get(postgres.PARENT).status
end

--- The decoded entries of a Secret.
---@return table<string, string>
function Postgres:secret(name)
  local template = '{{range $key, $value := .data}}{{$key}}={{base64decode $value}}{{"\\x00"}}{{end}}'
  local entries = {}
  for key, value in
    self.ns:kubectl("get", "secret", name, "-o", "go-template=" .. template):gmatch("(.-)=(.-)\0")
  do
    entries[key] = value
  end
  return entries
end

function Postgres:start_writer(image)
  local password = { secretKeyRef = { name = "db-credentials", key = "password" } }
  local writer = {
    name = "writer",
    image = image,
    command = { "python3", "-c", WRITER },
    env = { { name = "PGPASSWORD", valueFrom = password } },
  }
  self.ns:create({
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = "writer", labels = { [nodes.STAYS] = "true" } },
    spec = { containers = { writer }, restartPolicy = "Never", terminationGracePeriodSeconds = 0 },
  })
end

--- An account with only the permissions that `neap manifests` grants, and the proxy that probes need outside.
local function least_privileged(ns)
  local account = cluster.service_account(ns, "neap")
  local rbac =
    neap.json({ "manifests", "postgres", "--rbac", "-n", ns.name, "--service-account", ns.name .. "/neap" })
  table.insert(rbac.items[1].rules, PROXY)
  ns:apply(rbac.items)
  return account
end

---@class spec.PostgresOptions
---@field harassed? boolean kills the controller at each step
---@field served? spec.Kubectl a namespace that has its controller already
---@field ns? spec.Kubectl one that has none yet; the controller keeps its rights if that is deleted
---@field plain? boolean leaves every interval at its default, and lets the controller see Nodes
---@field program? string another build of neap

--- Starts only the controller.
---@param options spec.PostgresOptions
---@return spec.Postgres
function postgres.serve(options)
  local ns = options.served or options.ns or cluster.namespace()
  local self = setmetatable({ ns = ns, mark = audit.mark(), fenced = {} }, Postgres)
  self.kills = options.harassed and 0 or nil
  if not options.served then
    cluster.install_crds("postgres")
    self.neap = controller.start({
      "postgres",
      namespace = self.ns,
      user = (options.plain or options.ns) and permitted("postgres", PROXY) or least_privileged(self.ns),
      params = not options.plain and { observeInterval = 3 } or nil,
      program = options.program,
      ready = false,
    })
  end
  self.pods = self.ns:watch("pods", postgres.PODS)
  return self
end

--- Starts a cluster, and returns once the client has written to it.
---@param spec table
---@param options? spec.PostgresOptions
---@return spec.Postgres
function postgres.start(spec, options)
  options = options or {}
  local self = postgres.serve(options)
  spec.patroni = options.plain and { ttl = 30, loopWait = 10, retryTimeout = 10 } or nil
  self:create(spec)
  self:start_writer(spec.image)
  self:await_ready("db-0")
  self.ns:wait("pod/writer", "condition=Ready")
  self:assert_rows()
  return self
end

return postgres
