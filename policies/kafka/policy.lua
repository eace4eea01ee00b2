-- Apache Kafka on KRaft. Kafka chooses its leaders; this policy decides which node may be stopped.
local neap = require("neap")
local members = require("neap.members")
local listeners = require("listeners")
local nodes = require("nodes")
local pod = require("pod")
local removal = require("removal")
local roll = require("roll")
local schema = require("schema")
local status = require("status")

local servers = members.component({
  after = { "services" },
  -- At rest, health is Pod readiness, whose changes start a pass by themselves.
  interval = 300,
  -- A Pod that is not ours has no entry, so its roles and its cluster are unknown.
  adopt = false,
  size = nodes.entries,
  member = pod.blueprint,
  observe = roll.observe,
  order = roll.order,
  can_disrupt = roll.can_disrupt,
  victim = removal.victim,
  can_leave = removal.can_leave,
  forget = removal.unregister,
})
servers.finalize = removal.brokers_first

return neap.policy({
  name = "kafka",
  parent = {
    apiVersion = "apps.neap.dev/v1",
    kind = "KafkaCluster",
    spec = schema.spec,
    validate = function(ctx)
      schema.check(ctx)
      pod.check(ctx)
    end,
    columns = {
      { name = "Controllers", type = "integer", jsonPath = ".status.healthyControllers" },
      { name = "Brokers", type = "integer", jsonPath = ".status.healthyBrokers" },
    },
  },
  owns = { "v1/ConfigMap", "v1/Service" },
  rbac = { { apiGroups = { "" }, resources = { "pods/exec" }, verbs = { "get", "create" } } },
  components = {
    services = { desired = listeners.shared_services },
    nodes = servers,
  },
  status = status,
})
