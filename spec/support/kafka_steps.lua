--- Kafka clusters on the model, and the steps that specs play on them.
local assert = require("luassert")
local testing = require("neap.testing")

local PARENT = "KafkaCluster/k"
local PLAIN = { name = "plain", port = 9092 }
local NODE_PORT = { name = "out", port = 9094, type = "nodeport" }

local function pool(name, replicas, ...)
  return { name = name, replicas = replicas, roles = { ... } }
end

-- The controllers k-c-N have the lowest ids, and the brokers k-b-N follow.
local function pools(controllers, brokers)
  return { pool("c", controllers, "controller"), pool("b", brokers, "broker") }
end

local function cluster(spec, name)
  spec.image, spec.listeners = spec.image or "kafka:1", spec.listeners or { PLAIN, NODE_PORT }
  return {
    apiVersion = "apps.neap.dev/v1",
    kind = "KafkaCluster",
    metadata = { name = name or "k" },
    spec = spec,
  }
end

local function play(spec, steps, options)
  options = options or {}
  options.policy, options.objects = options.policy or "kafka", { cluster(spec) }
  options.badImages, options.steps = { "kafka:bad" }, steps
  local run = testing.simulate(options)
  assert.same({}, (run.models.k or {}).unsafe or {})
  return run
end

local function set(spec, expect)
  return { patch = { spec = spec }, expect = expect }
end

local function upgrade(expect)
  return set({ image = "kafka:2" }, expect)
end

local function topic(name, replicas, minimum, expect)
  return { command = { name = "topic", topic = name, replicas = replicas, minIsr = minimum }, expect = expect }
end

local function command(name, pod, on, expect)
  return { command = { name = name, pod = pod, on = on }, expect = expect }
end

local function lag_in_quorum(pod, on, expect)
  return { command = { name = "lag", log = "metadata", pod = pod, on = on }, expect = expect }
end

local function annotate(target, key, expect)
  return { target = target, patch = { metadata = { annotations = { [key] = "true" } } }, expect = expect }
end

local function at_once(step)
  step["for"] = 0
  return step
end

-- For a state that lasts: ten virtual minutes of it would show no more.
local function briefly(step, seconds)
  step["for"] = seconds or 12
  return step
end

local function properties(run, node)
  local found = {}
  for name, value in run:get("ConfigMap/" .. node).data["server.properties"]:gmatch("([^=\n]+)=([^\n]*)") do
    found[name] = value
  end
  return found
end

local function node_port(run, service)
  return run:get("Service/" .. service).spec.ports[1].nodePort
end

return {
  pool = pool,
  pools = pools,
  cluster = cluster,
  play = play,
  set = set,
  upgrade = upgrade,
  topic = topic,
  command = command,
  lag_in_quorum = lag_in_quorum,
  annotate = annotate,
  at_once = at_once,
  briefly = briefly,
  properties = properties,
  node_port = node_port,
  PARENT = PARENT,
  PLAIN = PLAIN,
  NODE_PORT = NODE_PORT,
}
