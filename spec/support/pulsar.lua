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
---@param options? { node?: string, timeout?: integer } where it runs; the seconds that a message may take, or no limit
function pulsar.client(ns, options)
  options = options or {}
  ns:apply({
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = "client", labels = { [nodes.STAYS] = "true" } },
    spec = {
      nodeName = options.node,
      terminationGracePeriodSeconds = 0,
      containers = { { name = "client", image = cluster.image("pulsar"), command = { "sleep", "infinity" } } },
    },
  })
  ns:await_condition("pod/client", "Ready")
  local source, url = "/tmp/PulsarTraffic.java", ns:get("pulsarcluster/p").status.serviceUrl
  ns:exec("client", { "tee", source }, { stdin = fs.read("spec/support/PulsarTraffic.java") })
  local arguments = { "-cp", "/pulsar/lib/*", source, url, "/tmp/consume", tostring(options.timeout or 0) }
  local java = process.start(ns:argv("exec", "client", "--", "java", pulsar.CHEAP_JVM, arguments))
  local client = setmetatable({ ns = ns, process = java }, Client)
  client:await_writes()
  return client
end

return pulsar
