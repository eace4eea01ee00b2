-- PostgreSQL under Patroni. Patroni decides who is primary; this policy decides who may be stopped.
local neap = require("neap")
local members = require("neap.members")
local access = require("access")
local fencing = require("fencing")
local patroni = require("patroni")
local pod = require("pod")
local promote = require("promote")
local schema = require("schema")
local services = require("services")
local store = require("store")
local switchover = require("switchover")

return neap.policy({
  name = "postgres",
  parent = {
    apiVersion = "apps.neap.dev/v1",
    kind = "PostgresCluster",
    shortNames = { "pgc" },
    spec = schema.spec,
    validate = function(ctx)
      schema.check(ctx)
      pod.blueprint(ctx, nil)
    end,
    scale = { spec = ".spec.instances", status = ".status.instances", selector = ".status.selector" },
    columns = {
      { name = "Instances", type = "integer", jsonPath = ".spec.instances" },
      { name = "Healthy", type = "integer", jsonPath = ".status.healthyInstances" },
      { name = "Primary", type = "string", jsonPath = ".status.primary" },
    },
  },
  owns = {
    "v1/ConfigMap",
    "v1/Secret",
    "v1/Service",
    "v1/ServiceAccount",
    "rbac.authorization.k8s.io/v1/Role",
    "rbac.authorization.k8s.io/v1/RoleBinding",
  },
  rbac = access.granted,
  components = {
    credentials = { desired = access.credentials },
    services = { desired = services.desired },
    mesh = { desired = services.instances },
    store = { desired = store.desired },
    postgres = members.disruption.follow(members.component({
      after = { "credentials", "services", "store" },
      -- A replica that starts alone would promote itself, with whatever data it has.
      ordered = true,
      size = function(ctx)
        return ctx.spec.instances
      end,
      member = pod.blueprint,
      shared = access.objects,
      observe = patroni.observe,
      recall = store.last_primary,
      can_disrupt = switchover.replicas_caught_up,
      before_disrupt = switchover.hand_over,
      can_spare = switchover.can_spare,
      available = patroni.available,
      heal = fencing,
      successors = true,
      operations = { switchover = members.switchover, promote = promote },
    })),
  },
  status = function(ctx)
    local set = members.get(ctx.name)
    local healthy = set and set:where(function(m)
      return m.healthy
    end)
    local status = { primary = set and set.primary and set.primary.name, healthyInstances = #(healthy or {}) }
    status.instances, status.selector = members.scale(ctx.name)
    return status
  end,
})
