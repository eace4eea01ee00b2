-- Apache Kafka on KRaft. Kafka chooses its leaders; this policy decides which node may be stopped.
local neap = require("neap")
local members = require("neap.members")
local features = require("features")
local health = require("health")
local leaders = require("leaders")
local listeners = require("listeners")
local live = require("live")
local moves = require("moves")
local nodes = require("nodes")
local pod = require("pod")
local rack = require("rack")
local removal = require("removal")
local roll = require("roll")
local schema = require("schema")
local security = require("security")
local status = require("status")
local tls = require("security.tls")
local voters = require("voters")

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
  before_disrupt = leaders.hand_over,
  can_spare = roll.can_spare,
  available = health.available,
  victim = removal.victim,
  can_leave = removal.can_leave,
  leave = voters.dismiss,
  needed = voters.is_needed,
  forget = removal.unregister,
  successors = removal.can_have_successor,
  heal = function(ctx, set)
    rack.annotate(ctx, set)
    voters.admit(ctx, set)
    features.follow_migration(ctx, set)
  end,
})
servers.finalize = removal.brokers_first
members.disruption.follow(servers)

---A component that only talks to Kafka. It runs after `nodes`, by its name, and is not held while that is unready.
---@param ... fun(ctx: neap.Context, set: neap.Set)
---@return neap.Component
local function beside_nodes(...)
  local steps = { ... }
  local function desired(ctx)
    local set = nodes.set(ctx)
    for _, step in ipairs(set and steps or {}) do
      step(ctx, assert(set))
    end
    return {}
  end
  return { after = { "services" }, desired = desired }
end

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
    partitions = beside_nodes(moves.step, leaders.give_back),
    security = { after = { "services" }, desired = security },
    settings = beside_nodes(live.apply),
    tls = tls.component,
  },
  operations = {
    ["migrate-quorum"] = features.migrate_quorum,
    ["raise-metadata-version"] = features.raise_metadata_version,
    rebalance = moves.rebalance,
  },
  status = status,
})
