--- Parents that the release served, and for each an edit that rolls its Pods. Paths start at the release's source.
local fs = require("spec.support.fs")

local EXTENSIONS = fs.root .. "/spec/compat/extensions/"

---@class spec.CompatCase
---@field name string
---@field policy string
---@field input string
---@field edit table a scenario's step

local function image(name)
  return { patch = { spec = { image = name } } }
end

local function template(container)
  return { patch = { spec = { template = { spec = { containers = { container } } } } } }
end

local function postgres(name, policy)
  return { name = name, policy = policy, input = "examples/postgres/cluster.yaml", edit = image("patroni:16") }
end

local function kafka(name, policy)
  return { name = name, policy = policy, input = "examples/kafka/cluster.yaml", edit = image("kafka:4.1.1") }
end

---@type spec.CompatCase[]
return {
  postgres("postgres", "postgres"),
  kafka("kafka", "kafka"),
  {
    name = "zookeeper",
    policy = "zookeeper",
    input = "examples/zookeeper/cluster.yaml",
    edit = image("zk:3.9"),
  },
  {
    name = "pulsar",
    policy = "pulsar",
    input = "examples/pulsar/cluster.yaml",
    edit = image("pulsar:4.0.8"),
  },
  {
    name = "per-node",
    policy = "per-node",
    input = "examples/per-node/service.yaml",
    edit = template({ name = "server", image = "busybox:1.38" }),
  },
  {
    name = "statefulset",
    policy = "statefulset",
    input = "examples/statefulset/statefulset.yaml",
    edit = template({ name = "postgres", image = "patroni:15.2" }),
  },
  postgres("postgres-custom", "examples/postgres-custom"),
  postgres("postgres-failsafe", EXTENSIONS .. "failsafe.lua"),
  postgres("postgres-failsafe-key", EXTENSIONS .. "failsafe_key.lua"),
  postgres("postgres-own-gate", EXTENSIONS .. "own_gate.lua"),
  kafka("kafka-metrics", EXTENSIONS .. "kafka_metrics.lua"),
}
