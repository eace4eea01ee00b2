--- A real Kafka cluster, and a client that writes to it from outside.
local assert = require("luassert")
local certificates = require("spec.support.certificates")
local cluster = require("spec.support.cluster")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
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
---@param more? table further fields of the spec, or others in place of these
function kafka.create(ns, pools, config, more)
  config = config or {}
  for name, value in pairs(CONFIG) do
    config[name] = config[name] or value
  end
  local parent = {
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
  }
  for field, value in pairs(more or {}) do
    parent.spec[field] = value
  end
  ns:apply(parent)
  return ns:await_condition(PARENT, "Ready", "True", SLOW)
end

--- Edits the spec, and waits until the cluster is ready.
function kafka.change(ns, spec)
  ns:patch(PARENT, { spec = spec })
  return ns:await_condition(PARENT, "Ready", "True", 3 * SLOW)
end

--- What changes when a node restarts, by name.
---@return table<string, table>
function kafka.incarnations(ns)
  local found = {}
  for _, pod in ipairs(ns:list("pods", "neap.dev/set=k")) do
    found[pod.metadata.name] = { pod.metadata.uid, pod.status.containerStatuses[1].restartCount }
  end
  return found
end

--- Runs an operation, which must succeed, and returns what `neap do` printed.
function kafka.operate(ns, ...)
  local argv = process.argv(neap.path, "do", "--kubeconfig", ns.kubeconfig, "-n", ns.name, PARENT, ...)
  return process.output(argv, { timeout = 2 * SLOW })
end

local TRUST = "ssl.truststore.type=PEM\nssl.truststore.location=/ca/ca.crt\n"

--- A client's settings for a listener with TLS: with a `sasl.jaas.config`, a folder with a certificate, or neither.
---@param proof? { jaas?: string, folder?: string }
---@return string
function kafka.credentials(proof)
  if proof and proof.jaas then
    return ("%ssecurity.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config=%s\n"):format(
      TRUST,
      proof.jaas
    )
  end
  local key = proof
    and ("ssl.keystore.type=PEM\nssl.keystore.location=%s/tls-combined.pem\n"):format(proof.folder)
  return TRUST .. "security.protocol=SSL\n" .. (key or "")
end

--- The `sasl.jaas.config` in a user's Secret.
function kafka.jaas(ns, user)
  return certificates.entry(ns, "k-user-" .. user, "sasl.jaas.config")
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
  local tool =
    { "-cp", "/opt/kafka/libs/*", class:find("^kafka%.") and class or "org.apache.kafka.tools." .. class }
  return process.argv("java", CHEAP_JVM, tool, ...)
end

--- Runs one of Kafka's tools, and returns its output.
function Client:tool(class, arguments)
  local command =
    self:command(class, arguments[1], "--bootstrap-server", self.servers, { table.unpack(arguments, 2) })
  return self.ns:exec("client", command, { timeout = SLOW })
end

function Client:bootstrap(listener)
  for _, each in ipairs(self.ns:get(PARENT).status.listeners) do
    if each.name == listener then
      return each.bootstrapServers
    end
  end
  error("the status has no listener " .. listener)
end

--- Writes one record with Kafka's console producer.
---@return string? refusal what it printed, if it failed
function Client:try(listener, credentials, topic)
  self.ns:exec("client", { "tee", "/tmp/try" }, { stdin = credentials })
  local options = { "--topic", topic, "--sync", "--max-block-ms", "15000", "--producer.config", "/tmp/try" }
  local command = self:command("ConsoleProducer", "--bootstrap-server", self:bootstrap(listener), options)
  local result =
    self.ns:run(process.argv("exec", "--stdin", "client", "--", command), { stdin = "0\n", timeout = SLOW })
  return result.status ~= 0 and result.stderr or nil
end

--- Each partition of a topic, from 0.
---@return { leader: integer, replicas: integer[] }[]
function Client:partitions(topic)
  local found, text = {}, self:tool("TopicCommand", { "--describe", "--topic", topic })
  for leader, replicas in text:gmatch("Leader: (%S+)%s+Replicas: (%S+)") do
    table.insert(found, { leader = tonumber(leader), replicas = json.decode("[" .. replicas .. "]") })
  end
  return found
end

--- The ids that vote, sorted.
function Client:voters()
  local ids = {}
  for id in self:quorum():match("CurrentVoters:([^\n]*)"):gmatch('"id": (%d+)') do
    table.insert(ids, tonumber(id))
  end
  table.sort(ids)
  return ids
end

function Client:start(class, arguments)
  local command = self:command(class, "--bootstrap-server", self.servers, arguments)
  return process.start(self.ns:argv("exec", "client", "--", command))
end

function Client:quorum()
  local command =
    self:command("MetadataQuorumCommand", "--bootstrap-server", self.servers, "describe", "--status")
  return self.ns:exec("client", command, { timeout = SLOW })
end

--- The id of the active controller.
function Client:leader()
  return (self:quorum():match("LeaderId:%s*(%d+)"))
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
  local consumer = self:start(
    "consumer.ConsoleConsumer",
    { "--topic", "orders", "--from-beginning", "--consumer.config", "/tmp/credentials" }
  )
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
---@param credentials? string for the first listener
function kafka.client(ns, node, credentials)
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
      containers = {
        {
          name = "client",
          image = cluster.image("kafka"),
          command = { "sleep", "infinity" },
          volumeMounts = { { name = "ca", mountPath = "/ca" }, { name = "bob", mountPath = "/bob" } },
        },
      },
      volumes = {
        { name = "ca", secret = { secretName = "k-ca", optional = true } },
        { name = "bob", secret = { secretName = "k-user-bob-tls", optional = true } },
      },
    },
  })
  ns:await_condition("pod/client", "Ready")
  local client =
    setmetatable({ ns = ns, servers = ns:get(PARENT).status.listeners[1].bootstrapServers }, Client)
  ns:exec("client", { "tee", "/tmp/credentials" }, { stdin = credentials or "" })
  ns:exec(
    "client",
    { "tee", "/tmp/producer" },
    { stdin = "retries=1000\nrequest.timeout.ms=10000\n" .. (credentials or "") }
  )
  client.producer = client:start(
    "VerifiableProducer",
    { "--topic", "orders", "--acks", "-1", "--throughput", "10", "--producer.config", "/tmp/producer" }
  )
  client:await_writes()
  return client
end

return kafka
