-- Prometheus' JMX exporter, as an agent in each node's JVM.
local names = require("names")
local workload = require("neap.workload")

local monitoring = {}

monitoring.schema = workload.schema.monitoring("Serves Prometheus' metrics on port 9404 of each node.", {
  agent = {
    type = "string",
    pattern = "^/[A-Za-z0-9_./-]+$",
    description = "The JMX exporter's jar. By default, /opt/kafka/libs/jmx_prometheus_javaagent*.jar.",
  },
})

-- Each partition has several beans of its own, which would make a scrape of a large broker take many seconds.
monitoring.FILE = [[
lowercaseOutputName: true
includeObjectNames: ["kafka.server:*", "kafka.controller:*", "kafka.network:*", "kafka.log:*"]
excludeObjectNames: ["*:partition=*,*"]
]]

---@param ctx neap.Context
---@return table pod What it adds to a node's.
function monitoring.pod(ctx)
  local agent = ctx.spec.monitoring.agent or "/opt/kafka/libs/jmx_prometheus_javaagent*.jar"
  local container = {
    name = names.CONTAINER,
    env = { { name = "METRICS_AGENT", value = agent } },
    ports = { { name = "metrics-http", containerPort = names.METRICS_PORT } },
  }
  return {
    metadata = { annotations = workload.scraped(names.METRICS_PORT) },
    spec = { containers = { container } },
  }
end

return monitoring
