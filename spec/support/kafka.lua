--- A real Kafka cluster, and a client that writes to it from outside.
local assert = require("luassert")
local cluster = require("spec.support.cluster")
local json = require("spec.support.json")
local nodes = require("spec.support.nodes")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

local kafka = {}

local PARENT, SLOW = "kafkacluster/k", 600
local CHEAP_JVM = { "-Xmx192m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData" }

local CONFIG = {
  ["min.insync.replicas"] = 2,
  ["num.partitions"] = 3,
  ["offsets.topic.num.partitions"] = 1,
  ["offsets.topic.replication.factor"] = 1,
  ["group.initial.rebalance.delay.ms"] = 0,
  ["log.cleaner.dedupe.buffer.size"] = 2097152,
  -- A busy machine must not look like a failed node.
  ["controller.quorum.fetch.timeout.ms"] = 10000,
  ["initial.broker.registration.timeout.ms"] = 600000,
}

--- Makes the cluster `k`, and waits until it is ready.
---@param ns spec.Kubectl
---@param pools table[]
---@param config? table further settings
function kafka.create(ns, pools, config)
  config = config or {}
  for name, value in pairs(CONFIG) do
    config[name] = config[name] or value
  end
  ns:apply({
    apiVersion = "apps.neap.dev/v1",
    kind = "KafkaCluster",
    metadata = { name = "k" },
    spec = {
      image = cluster.image("kafka"),
      pools = pools,
      listeners = { { name = "external", port = 9094, type = "nodeport" } },
      storage = { size = "1Gi" },
      jvmOptions = CHEAP_JVM,
      config = config,
      -- So that a spec can freeze a broker, which then falls out of sync while its Pod stays ready.
      pod = {
        spec = {
          shareProcessNamespace = true,
          containers = { { name = "kafka", readinessProbe = { failureThreshold = 1000 } } },
        },
      },
    },
  })
  return ns:await_condition(PARENT, "Ready", "True", SLOW)
end

--- Signals the JVM in a Pod.
function kafka.signal(ns, pod, signal)
  local script =
    'for p in /proc/[0-9]*; do if [ "$(cat $p/comm)" = java ]; then kill -$0 ${p#/proc/}; fi; done'
  ns:exec(pod, { "bash", "-c", script, signal })
end

--- Waits until the budget allows this many evictions.
function kafka.await_budget(ns, allowed)
  ns:await("poddisruptionbudget/k", function(budget)
    local status = budget.status
    assert.same(
      { budget.metadata.generation, allowed },
      { status.observedGeneration, status.disruptionsAllowed }
    )
  end)
end

---@return spec.Result
function kafka.evict(ns, pod)
  local eviction = { apiVersion = "policy/v1", kind = "Eviction", metadata = { name = pod } }
  local path = ("/api/v1/namespaces/%s/pods/%s/eviction"):format(ns.name, pod)
  return ns:run({ "create", "--raw", path, "-f", "-" }, { stdin = json.encode(eviction) })
end

local Client = {}
Client.__index = Client

function Client:command(class, ...)
  local tool = { "-cp", "/opt/kafka/libs/*", "org.apache.kafka.tools." .. class }
  return process.argv("java", CHEAP_JVM, tool, ...)
end

--- Runs one of Kafka's tools, and returns its output.
function Client:tool(class, arguments)
  local command =
    self:command(class, arguments[1], "--bootstrap-server", self.servers, { table.unpack(arguments, 2) })
  return self.ns:exec("client", command, { timeout = SLOW })
end

function Client:start(class, arguments)
  local command = self:command(class, "--bootstrap-server", self.servers, arguments)
  return process.start(self.ns:argv("exec", "client", "--", command))
end

--- The id of the active controller.
function Client:leader()
  local command =
    self:command("MetadataQuorumCommand", "--bootstrap-server", self.servers, "describe", "--status")
  return (self.ns:exec("client", command, { timeout = SLOW }):match("LeaderId:%s*(%d+)"))
end

--- The producer's reports of one kind.
---@param outcome "success"|"error"
---@return { value: string, timestamp: integer }[]
function Client:sent(outcome)
  local found = {}
  for line in self.producer:stdout():gmatch("[^\n]*\n") do
    found[#found + 1] = line:find(('"producer_send_%s"'):format(outcome), 1, true) and json.decode(line)
      or nil
  end
  return found
end

function Client:await_writes()
  local before = #self:sent("success")
  wait.eventually(function()
    return #self:sent("success") > before + 20
  end, SLOW, "acknowledged records")
end

--- Waits until each partition of the topic has this many replicas in sync.
function Client:await_in_sync(count)
  wait.eventually(function()
    local text, sizes = self:tool("TopicCommand", { "--describe", "--topic", "orders" }), {}
    for ids in text:gmatch("Isr: (%S*)") do
      table.insert(sizes, select(2, ids:gsub("%d+", "")))
    end
    assert.same({ count, count, count }, sizes)
  end, SLOW)
end

function Client:assert_none_lost()
  local written = self:sent("success")
  local consumer = self:start("consumer.ConsoleConsumer", { "--topic", "orders", "--from-beginning" })
  wait.eventually(function()
    local read = {}
    for value in consumer:stdout():gmatch("(%d+)\n") do
      read[value] = true
    end
    for _, record in ipairs(written) do
      assert(
        read[record.value],
        ("record %s of %d was acknowledged, but not read"):format(record.value, #written)
      )
    end
    return true
  end, SLOW)
end

--- Starts a producer that writes ten records a second to the topic `orders`, with `acks=all`.
---@param ns spec.Kubectl
---@param node? string where it runs
function kafka.client(ns, node)
  -- It has the node's network and none of the cluster's names, like a machine outside.
  ns:apply({
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = "client", labels = { [nodes.STAYS] = "true" } },
    spec = {
      nodeName = node,
      hostNetwork = true,
      dnsPolicy = "Default",
      terminationGracePeriodSeconds = 0,
      containers = { { name = "client", image = cluster.image("kafka"), command = { "sleep", "infinity" } } },
    },
  })
  ns:await_condition("pod/client", "Ready")
  local client =
    setmetatable({ ns = ns, servers = ns:get(PARENT).status.listeners[1].bootstrapServers }, Client)
  ns:exec("client", { "tee", "/tmp/producer" }, { stdin = "retries=1000\nrequest.timeout.ms=10000\n" })
  client.producer = client:start(
    "VerifiableProducer",
    { "--topic", "orders", "--acks", "-1", "--throughput", "10", "--producer.config", "/tmp/producer" }
  )
  client:await_writes()
  return client
end

return kafka
