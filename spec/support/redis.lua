--- A Redis named cache on the real cluster, with its controller, a client that never stops writing, and a witness
--- that tries to write to every member.
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local figures = require("spec.support.figures")
local nodes = require("spec.support.nodes")
local permitted = require("spec.support.permitted")
local wait = require("spec.support.wait")

local redis = { POLICY = "examples/redis", PARENT = "redis/cache", PODS = "neap.dev/set=cache" }

-- Each write has a connection of its own, and so under TLS a handshake. It counts once a replica has it too.
local WRITER = [[
for ((row = 1; ; row++)); do
  said=$(printf 'SADD rows %d\nWAIT 1 1000\n' $row | timeout 3 redis-cli "$@" -h cache 2>&1 | tr '\n' ' ')
  case $said in "1 "[123]" ") echo "ok $row" ;; *) echo "error $said" ;; esac
  sleep 0.2
done
]]

-- Goes round the members twice, and prints those that took a write. So "a b a" means that two did at once.
local WITNESS = [[
while sleep 0.5; do
  members=$(getent ahostsv4 everyone | awk '/STREAM/ { print $1 }')
  for member in $members $members; do
    [ "$(timeout 1 redis-cli "$@" -h "$member" SET witness 1 2>&1)" = OK ] && printf '%s ' "$member"
  done
  echo
done
]]

---@class spec.Redis
---@field ns spec.Kubectl
---@field neap spec.Controller
---@field pods spec.Watch
---@field slices spec.Watch the EndpointSlices of the primary's Service
local Redis = {}
Redis.__index = Redis

function Redis:set(spec)
  self.ns:patch(redis.PARENT, { spec = spec })
end

function Redis:cli(pod, ...)
  return self.ns:exec(pod, { "redis-cli", "-e", "-s", "/tmp/redis.sock", ... })
end

--- The member that the Service selects.
function Redis:primary()
  return self.ns:get("service/cache").spec.selector["neap.dev/member"]
end

---@param also? fun(): any
---@param meanwhile? fun() runs before each look
function Redis:await_ready(also, meanwhile)
  wait.eventually(function()
    if meanwhile then
      meanwhile()
    end
    local parent, ready = self.ns:get(redis.PARENT), self.ns:condition(redis.PARENT, "Ready")
    local fresh = parent.status.observedGeneration == parent.metadata.generation
    return fresh and ready.status == "True" and (not also or also()), ready.message
  end, nil, "Redis to be ready")
end

--- As an operator would, behind neap's back.
function Redis:switch_over(to)
  local address = self.ns:get("pod/" .. to).status.podIP
  self:cli(self:primary(), "FAILOVER", "TO", address, "6379")
  self:await_ready(function()
    return self:primary() == to and #self.ns:names("pods", "neap.dev/serves") == #self:members() - 1
  end)
end

function Redis:members()
  return self.ns:names("pods", redis.PODS)
end

---@return string[] acknowledged, string[] errors those after the first acknowledged write
function Redis:written()
  local rows, errors = {}, {}
  for verdict, rest in self.ns:kubectl("logs", "writer"):gmatch("(%a+) ([^\n]*)\n") do
    if verdict == "ok" or rows[1] then
      table.insert(verdict == "ok" and rows or errors, rest)
    end
  end
  return rows, errors
end

function Redis:assert_one_writable()
  local rounds = 0
  for line in self.ns:kubectl("logs", "witness"):gmatch("[^\n]+") do
    local seen, last = {}, nil
    for address in line:gmatch("%S+") do
      assert(address == last or not seen[address], "two members took writes at once: " .. line)
      seen[address], last = true, address
    end
    rounds = rounds + 1
  end
  assert(rounds > 0, "the witness has never written")
  for _, state in ipairs(self.slices:states()) do
    local behind = {}
    for _, slice in pairs(state) do
      for _, endpoint in ipairs(type(slice.endpoints) == "table" and slice.endpoints or {}) do
        table.insert(behind, endpoint.targetRef.name)
      end
    end
    assert(#behind <= 1, "the Service reached " .. table.concat(behind, " and "))
  end
end

--- Waits for the client to write again. Raises if an acknowledged row is lost, or two members took writes at once.
---@param during? string prints the longest gap in the client's writes since the last call
function Redis:check(during)
  local before = #self:written()
  wait.eventually(function()
    return #self:written() > before and self.ns:kubectl("logs", "witness"):find("%d")
  end, nil, "the clients to write")
  local rows, present = self:written(), {}
  for row in self:cli(self:primary(), "SMEMBERS", "rows"):gmatch("%d+") do
    present[row] = true
  end
  for _, row in ipairs(rows) do
    assert(present[row], ("the acknowledged row %s is lost"):format(row))
  end
  self:assert_one_writable()
  local gap
  gap, self.measured = figures.longest_gap(self.ns, " ok ", self.measured or 1)
  if during then
    figures.note("Redis's longest gap in writes, " .. during, gap)
  end
end

local function client(name, script, spec)
  local container = {
    name = name,
    image = spec.image,
    command = {
      "bash",
      "-c",
      script,
      name,
      table.unpack(spec.tls and { "--tls", "--cacert", "/ca/ca.crt" } or {}),
    },
    env = { { name = "REDISCLI_AUTH", valueFrom = { secretKeyRef = { name = "cache", key = "password" } } } },
    volumeMounts = spec.tls and { { name = "ca", mountPath = "/ca" } },
  }
  return {
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = name, labels = { [nodes.STAYS] = "true" } },
    spec = {
      containers = { container },
      nodeName = "node1",
      restartPolicy = "Never",
      terminationGracePeriodSeconds = 0,
      volumes = spec.tls and { { name = "ca", secret = { secretName = "cache-ca" } } },
    },
  }
end

local EVERYONE = {
  apiVersion = "v1",
  kind = "Service",
  metadata = { name = "everyone" },
  spec = { clusterIP = "None", publishNotReadyAddresses = true, selector = { ["neap.dev/set"] = "cache" } },
}

--- Starts three members, and returns once both clients, which run on node1, have written.
---@param spec? table
---@return spec.Redis
function redis.start(spec)
  spec = spec or {}
  spec.image = cluster.image("redis")
  cluster.install_crds(redis.POLICY)
  local self = setmetatable({ ns = cluster.namespace() }, Redis)
  self.neap =
    controller.start({ redis.POLICY, namespace = self.ns, user = permitted(redis.POLICY), ready = false })
  self.pods = self.ns:watch("pods", redis.PODS)
  self.slices = self.ns:watch("endpointslices", "kubernetes.io/service-name=cache")
  self.ns:apply({ apiVersion = "example.com/v1", kind = "Redis", metadata = { name = "cache" }, spec = spec })
  self:await_ready()
  self.ns:apply({ EVERYONE, client("writer", WRITER, spec), client("witness", WITNESS, spec) })
  self.ns:wait("pod/writer", "condition=Ready")
  self.ns:wait("pod/witness", "condition=Ready")
  self:check()
  return self
end

return redis
