-- Apache Kafka on KRaft. Kafka chooses its leaders; this policy decides which node may be stopped.
local neap = require("neap")
local members = require("neap.members")
local health = require("health")
local listeners = require("listeners")
local nodes = require("nodes")
local pod = require("pod")
local removal = require("removal")
local roll = require("roll")
local schema = require("schema")
local status = require("status")

local servers = members.component({
  after = { "services" },
  -- Nothing tells Kubernetes that a replica has fallen behind, so the budget is as fresh as this.
  interval = 15,
  -- A Pod that is not ours has no entry, so its roles and its cluster are unknown.
  adopt = false,
  size = nodes.entries,
  member = pod.blueprint,
  observe = health.observe,
  order = roll.order,
  can_disrupt = roll.can_disrupt,
  can_spare = roll.can_spare,
  available = health.available,
  victim = removal.victim,
  can_leave = removal.can_leave,
  forget = removal.unregister,
  -- The controller quorum is static, so a controller keeps its id.
  successors = function(_, m)
    return not nodes.is(m, "controller")
  end,
})
servers.finalize = removal.brokers_first
members.disruption.follow(servers)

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
