--- A client that writes to the real Pulsar cluster `p`.
local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local nodes = require("spec.support.nodes")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

local pulsar = {}

local SLOW = 600

pulsar.CHEAP_JVM = {
  "-Xmx256m",
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-XX:-UsePerfData",
  "-XX:+UnlockDiagnosticVMOptions",
  "-XX:-BytecodeVerificationRemote",
}

--- A small cluster, `p`. It keeps `copies` of each message, so with one a bookie that left with its ledgers would take
--- messages with it.
---@param image string
---@param copies integer
---@return table
function pulsar.parent(image, copies)
  return {
    apiVersion = "apps.neap.dev/v1",
    kind = "PulsarCluster",
    metadata = { name = "p" },
    spec = {
      image = image,
      jvmOptions = pulsar.CHEAP_JVM,
      -- The long sessions outlast the restart of the only ZooKeeper on a busy machine.
      zookeeper = { replicas = 1, config = { maxSessionTimeout = 90000 } },
      bookie = { replicas = copies + 1, config = { zkTimeout = 90000, journalPreAllocSizeMB = 1 } },
      broker = {
        replicas = 1,
        config = {
          metadataStoreSessionTimeoutMillis = 90000,
          managedLedgerDefaultEnsembleSize = copies,
          managedLedgerDefaultWriteQuorum = copies,
          managedLedgerDefaultAckQuorum = copies,
          managedLedgerCacheSizeMB = 0, -- so that what is consumed comes from a bookie
          topicLevelPoliciesEnabled = "false",
        },
      },
      proxy = { replicas = 1 },
    },
  }
end

local Client = {}
Client.__index = Client

---@param verb "sent"|"refused"|"received"
---@return string[]
function Client:numbers(verb)
  assert(self.process:running(), self.process:stderr())
  local found = {}
  for number in self.process:stdout():gmatch(verb .. " (%d+)\n") do
    table.insert(found, number)
  end
  return found
end

function Client:await_writes()
  local before = #self:numbers("sent")
  wait.eventually(function()
    return #self:numbers("sent") > before + 10
  end, SLOW, "acknowledged messages")
end

local SOURCE = "/tmp/PulsarTraffic.java"

local function java(ns, properties, ...)
  local trust = ns:get("secret/p-ca") and "-Dca=/ca/ca.crt"
  return ns:argv(
    "exec",
    "client",
    "--",
    "java",
    pulsar.CHEAP_JVM,
    trust,
    properties,
    "-cp",
    "/pulsar/lib/*",
    SOURCE,
    ...
  )
end

--- Sends one message with a client of its own.
---@param url string
---@param token string?
---@param topic string
---@return string? refusal what it printed, if it failed
function Client:try(url, token, topic)
  local result =
    process.run(java(self.ns, { "-Dtry=" .. topic, token and "-Dtoken=" .. token }, url), { timeout = SLOW })
  return result.status ~= 0 and result.stderr or nil
end

--- Ends the writing.
function Client:assert_none_lost()
  self.ns:exec("client", { "touch", "/tmp/consume" })
  wait.eventually(function()
    local received = {}
    for _, number in ipairs(self:numbers("received")) do
      received[number] = true
    end
    local sent = self:numbers("sent")
    for _, number in ipairs(sent) do
      assert(received[number], ("message %s of %d was acknowledged, but not received"):format(number, #sent))
    end
    return true
  end)
end

--- Starts a producer that sends ten messages a second to the topic `orders`.
---@param ns spec.Kubectl
---@param options? { node?: string, timeout?: integer, token?: string } `timeout` is for a message, in seconds
function pulsar.client(ns, options)
  options = options or {}
  ns:apply({
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = "client", labels = { [nodes.STAYS] = "true" } },
    spec = {
      nodeName = options.node,
      terminationGracePeriodSeconds = 0,
      containers = {
        {
          name = "client",
          image = cluster.image("pulsar"),
          command = { "sleep", "infinity" },
          volumeMounts = { { name = "ca", mountPath = "/ca" } },
        },
      },
      volumes = { { name = "ca", secret = { secretName = "p-ca", optional = true } } },
    },
  })
  ns:await_condition("pod/client", "Ready")
  ns:exec("client", { "tee", SOURCE }, { stdin = fs.read("spec/support/PulsarTraffic.java") })
  local url, token =
    ns:get("pulsarcluster/p").status.serviceUrl, options.token and "-Dtoken=" .. options.token
  local running = process.start(java(ns, { token }, url, "/tmp/consume", tostring(options.timeout or 0)))
  local client = setmetatable({ ns = ns, process = running }, Client)
  client:await_writes()
  return client
end

return pulsar
